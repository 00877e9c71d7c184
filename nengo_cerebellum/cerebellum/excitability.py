"""The nuclei answer the cortex more strongly once they have been used."""

from typing import Any

import numpy as np

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.process import Calibration
from nengo_cerebellum.validation import FiniteParam

SMOOTHING = 0.02  # s, of the cortex's output
IN_USE = 0.12  # of output_scale; the cortex's noise stays below it
GROWTH = 20.0  # s of use in which the gain goes 63 % of its way


class Excitability(Calibration):
    """From the cortex's output c and the plasticity gate, the nuclei's extra drive g c.

    While c is in use, g grows from 0 toward ``most``, and it never falls. It stands for
    the excitability of the nuclear cells. Extinction in the cortex leaves it, so
    relearning is faster. Medina et al. (2001) found such a trace, probably in the
    nuclei; that it is a gain is this model's hypothesis.
    """

    kept = ("gain",)
    most: Any = FiniteParam("most", low=0)

    def __init__(self, size: int, most: float):
        super().__init__(size + 1, size)
        self.most = most

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"gain": np.zeros(size_in - 1), "recent": np.zeros(size_in - 1)}

    def constants(self, dt: float) -> tuple[float, float]:
        return self.most, dt

    @staticmethod
    @kernel
    def step(
        x: Array, out: Array, gain: Array, recent: Array, most: float, dt: float
    ) -> None:
        growth = max(1 - x[-1], 0) * dt / GROWTH
        for j in range(out.size):
            recent[j] += (x[j] - recent[j]) * dt / SMOOTHING
            if abs(recent[j]) > IN_USE:
                gain[j] += growth * (most - gain[j])
            out[j] = gain[j] * x[j]
