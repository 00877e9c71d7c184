"""Elementary functions without branches or calls, so that loops over them vectorise.

Each is within a few units in the last place.
"""

import math
from typing import Any

import numpy as np
from numba import types

from nengo_cerebellum.compiled.kernels import inline, intrinsic

SMALL = 1 / 16  # up to here, the short series are as exact as the long ones

# Taylor coefficients, highest power first, of expm1(x) / x and atanh(x) / x in x².
EXPM1 = tuple(1 / math.factorial(k) for k in range(13, 0, -1))
ATANH = tuple(1 / k for k in range(21, 0, -2))
EXPM1_SHORT, ATANH_SHORT = EXPM1[-8:], ATANH[-5:]

LN2 = math.log(2)
MANTISSA, BIAS = 52, 1023  # of a double
ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _reinterpret(source: Any, target: Any) -> Any:
    @intrinsic
    def cast(_: Any, value: Any) -> Any:
        return target(source), lambda context, builder, _, args: builder.bitcast(
            args[0], context.get_value_type(target)
        )

    return cast


_bits = _reinterpret(types.float64, types.int64)
_double = _reinterpret(types.int64, types.float64)


@inline
def _polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inline
def small_expm1(x: float) -> float:
    """For ``x`` within `SMALL` of 0."""
    return x * _polynomial(x, EXPM1_SHORT)


@inline
def small_log_ratio(a: float, b: float) -> float:
    """log(a / b), where that is within `SMALL` of 0."""
    s = (a - b) / (a + b)
    return 2 * s * _polynomial(s * s, ATANH_SHORT)


@inline
def exp_parts(x: float) -> tuple[float, float]:
    """A power of two and a share of it, whose sum is exp(x). It levels off at ±700."""
    x = 700.0 if x > 700 else -700.0 if x < -700 else x
    k = np.rint(x * (1 / LN2))
    r = x - k * LN2
    power = _double(np.int64(np.int32(k) + BIAS) << MANTISSA)
    return power, power * (r * _polynomial(r, EXPM1))


@inline
def exp(x: float) -> float:
    power, share = exp_parts(x)
    return power + share


@inline
def expm1(x: float) -> float:
    power, share = exp_parts(x)
    return share if power == 1 else power - 1 + share


@inline
def log(x: float) -> float:
    """For a positive, normal ``x``."""
    k = np.int32((_bits(x) - ROOT_HALF) >> 32) >> (MANTISSA - 32)
    m = _double(_bits(x) - (np.int64(k) << MANTISSA))  # from √½ to √2
    s = (m - 1) / (m + 1)
    return float(np.int32(k) * LN2 + 2 * s * _polynomial(s * s, ATANH))
