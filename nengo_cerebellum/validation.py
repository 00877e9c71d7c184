"""Checks of users' arguments."""

import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from nengo.exceptions import ValidationError
from nengo.params import NumberParam, Parameter
from nengo.utils.numpy import is_integer, is_number
from numpy.typing import ArrayLike, NDArray

MAX_SEED = 2**32 - 1


class FiniteParam(NumberParam):
    """A `nengo.params.NumberParam` that also refuses NaN and infinity."""

    def coerce(self, instance: Any, num: Any) -> Any:
        if is_number(num) and not np.isfinite(num):
            raise ValidationError(f"Must be finite (got {num})", self.name, instance)
        return super().coerce(instance, num)


class InstanceParam(Parameter):
    """An instance of ``kind``, or None."""

    equatable = True

    def __init__(self, name: str, kind: type):
        super().__init__(name, optional=True)
        self.kind = kind

    def coerce(self, instance: Any, value: Any) -> Any:
        self.check_type(instance, value, self.kind)
        return super().coerce(instance, value)


def finite_array(value: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[Any]:
    """``value`` as finite floats, repeated along missing leading axes to ``shape``."""
    try:
        array = np.broadcast_to(np.asarray(value, dtype=float), shape).copy()
    except (TypeError, ValueError):
        raise ValidationError(
            f"Must be numbers of shape {shape} (got {value!r})", name
        ) from None
    if not np.isfinite(array).all():
        raise ValidationError(f"Must be finite (got {value!r})", name)
    return array


def positive_array(value: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[Any]:
    """A `finite_array` that is above zero throughout."""
    array = finite_array(value, shape, name)
    if (array <= 0).any():
        raise ValidationError(f"Must be above 0 (got {value!r})", name)
    return array


def bounded_array(
    value: ArrayLike, shape: tuple[int, ...], name: str, low: float, high: float
) -> NDArray[Any]:
    """A `finite_array` that lies from ``low`` to ``high`` throughout."""
    array = finite_array(value, shape, name)
    if (array < low).any() or (array > high).any():
        raise ValidationError(f"Must be from {low:g} to {high:g} (got {value!r})", name)
    return array


def check_count(value: Any, name: str, low: int, high: int) -> None:
    """Refuse anything but an integer from ``low`` to ``high``."""
    if not (is_integer(value) and low <= value <= high):
        raise ValidationError(
            f"Must be an integer from {low:,} to {high:,} (got {value!r})", name
        )


def check_instance(value: Any, kind: type, name: str, source: str = "") -> None:
    """Refuse anything but a ``kind``. ``source`` names a function that gives one."""
    if not isinstance(value, kind):
        origin = f", as from `{source}`" if source else ""
        raise ValidationError(
            f"Must be of type {kind.__name__}{origin} (got {reprlib.repr(value)})", name
        )


def check_callable(value: Any, name: str) -> None:
    """Refuse anything that cannot be called."""
    if not callable(value):
        raise ValidationError(f"Must be a function (got {reprlib.repr(value)})", name)


def check_choice(value: Any, name: str, choices: Collection[str | None]) -> None:
    """Refuse anything but one of ``choices``."""
    if not (isinstance(value, str | None) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ValidationError(f"Must be one of {listed} (got {value!r})", name)


def check_flag(value: Any, name: str) -> None:
    """Refuse anything but True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValidationError(f"Must be True or False (got {value!r})", name)


def check_options(value: Any, name: str) -> None:
    """Refuse anything but None or keyword arguments."""
    if value is not None:
        check_instance(value, Mapping, name, "dict")


def check_seed(value: Any) -> None:
    """Refuse anything but None or a seed that NumPy takes."""
    if value is not None:
        check_count(value, "seed", 0, MAX_SEED)


def check_number(value: Any, name: str, low: float, high: float) -> None:
    """Refuse anything but a number from ``low`` to ``high``."""
    if not (is_number(value) and low <= value <= high):
        raise ValidationError(
            f"Must be a number from {low:g} to {high:g} (got {value!r})", name
        )
