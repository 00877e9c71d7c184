"""The circuit's parameters."""

import dataclasses
from dataclasses import dataclass
from numbers import Integral, Real

from nengo.exceptions import ValidationError

DENDRITES = 4  # mossy fibres per granule cell


@dataclass(frozen=True)
class Physiology:
    """How a `Microcomplex` codes its signals. Rates are in Hz.

    The defaults are tuned together, to learn smooth functions with little noise.

    Attributes
    ----------
    tuning_width
        Standard deviation of a fibre's tuning, where the input's range is ±1.
    mossy_rate
        A fibre's rate at its preferred value.
    mossy_lead
        Seconds by which fibres anticipate their input, against the circuit's lag.
    inputs_per_granule
        How many inputs a cell's four fibres come from. Fewer generalise further.
    granule_rate
        The mean rate at which Golgi inhibition holds the granule cells.
    purkinje_rate
        The rate of a Purkinje cell that has learned nothing.
    nuclear_rate
        The rate of the nuclear cells at an output of 0.
    olive_rate
        An olive cell's rate at an error of 0. It ranges from 0 to twice this.
    olive_range
        The error at which the olive saturates, as a share of ``output_scale``.
    """

    fibres_per_input: int = 50
    tuning_width: float = 0.35
    mossy_rate: float = 200.0
    mossy_lead: float = 0.03
    inputs_per_granule: int = DENDRITES
    granule_rate: float = 5.0
    purkinje_rate: float = 90.0
    nuclear_rate: float = 110.0
    olive_rate: float = 2.0
    olive_range: float = 0.15

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            kind, name = (
                (Integral, "an integer") if field.type is int else (Real, "a number")
            )
            limit = _LIMITS[field.name]
            if not (isinstance(value, kind) and 0 < float(value) <= limit):
                raise ValidationError(
                    f"Must be {name} above 0 and at most {limit} (got {value!r})",
                    field.name,
                    self,
                )
            object.__setattr__(self, field.name, field.type(value))  # type: ignore[operator]


_LIMITS = {
    "fibres_per_input": 10_000,
    "tuning_width": 2,
    "mossy_rate": 500,
    "mossy_lead": 1,
    "inputs_per_granule": DENDRITES,
    "granule_rate": 100,
    "purkinje_rate": 200,
    "nuclear_rate": 200,
    "olive_rate": 50,
    "olive_range": 100,
}
