"""Signals that change at set times."""

import numpy as np

from nengo_cerebellum.compiled.kernels import Array, kernel
from nengo_cerebellum.compiled.process import KernelProcess


class Playback(KernelProcess):
    """Gives each of ``rows`` from its time on. The first of ``times`` is 0."""

    def __init__(self, times: Array, rows: Array):
        super().__init__(0, rows.shape[1])
        self.times, self.rows = times, rows

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"cursor": np.zeros(2, np.int64)}  # step, row

    def constants(self, dt: float) -> tuple[Array, Array]:
        return np.round(self.times / dt).astype(np.int64), self.rows

    @staticmethod
    @kernel
    def step(x: Array, out: Array, cursor: Array, steps: Array, rows: Array) -> None:
        cursor[0] += 1
        while cursor[1] + 1 < steps.size and steps[cursor[1] + 1] <= cursor[0]:
            cursor[1] += 1
        for i in range(out.size):
            out[i] = rows[cursor[1], i]
