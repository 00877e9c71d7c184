"""Eligibility kernels: how much LTD a presynaptic spike invites, by its age."""

import math
from typing import Any

import numpy as np
from nengo.exceptions import ValidationError
from nengo.params import FrozenObject

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.validation import FiniteParam, check_number

MAX_DURATION = 40.0  # s


class EligibilityKernel(FrozenObject):
    """The K of the LTD rule. A subclass gives its `duration` and its `shape`."""

    @property
    def duration(self) -> float:
        """The age in seconds from which on a spike is no longer eligible."""
        raise NotImplementedError

    def shape(self, age: Array) -> Array:
        """K at these ages in seconds, never negative, in any scale."""
        raise NotImplementedError

    def sample(self, dt: float) -> Array:
        """K at ages of 0, 1, 2, ... steps, in 1/s and scaled to an area of 1."""
        check_number(dt, "dt", 1e-6, 1)
        if not 0 < self.duration <= MAX_DURATION:
            raise ValidationError(
                f"Must be above 0 and at most {MAX_DURATION} s (got {self.duration})",
                "duration",
                self,
            )
        age = dt * np.arange(math.ceil(self.duration / dt))
        values = np.asarray(self.shape(age), dtype=float)
        if (
            values.shape != age.shape
            or not 0 < values.sum() < np.inf
            or values.min() < 0
        ):
            raise ValidationError(
                "Must give a finite value of 0 or more for each age, and not only "
                f"zeros when sampled every {dt} s",
                "shape",
                self,
            )
        return values / (values.sum() * dt)


class AlphaKernel(EligibilityKernel):
    """``x exp(1 - x)``, where x goes from 0 at ``onset`` to 1 at ``peak`` (seconds).

    Abadía et al. (2021) use an onset of 0.07 s and a peak of 0.1 s.
    """

    peak: Any = FiniteParam("peak", low=0, low_open=True)
    onset: Any = FiniteParam("onset", low=0)

    def __init__(self, peak: float, onset: float = 0.0):
        super().__init__()
        self.peak = peak
        self.onset = onset
        if onset >= peak:
            raise ValidationError(f"Must be before the peak at {peak} s", "onset", self)

    @property
    def duration(self) -> float:
        return self.onset + 16 * (self.peak - self.onset)  # all but 2e-6 of the area

    def shape(self, age: Array) -> Array:
        x = np.maximum(age - self.onset, 0) / (self.peak - self.onset)
        return x * np.exp(1 - x)


class SineKernel(EligibilityKernel):
    """The first lobe of ``exp(-x) sin(x)^20``, with its ``peak`` in seconds.

    This is the kernel of Luque et al. (2011). It widens as its peak gets later.
    """

    peak: Any = FiniteParam("peak", low=0, low_open=True)

    def __init__(self, peak: float):
        super().__init__()
        self.peak = peak

    @property
    def duration(self) -> float:
        return math.pi * self.peak / math.atan(20)

    def shape(self, age: Array) -> Array:
        x = math.pi * age / self.duration
        return np.exp(-x) * np.sin(x) ** 20
