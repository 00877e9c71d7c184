"""A reach is aimed before it starts."""

import nengo
import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port


class Aim(nengo.Node):
    """While ``go`` is 1, gives the mean of ``scores`` over the ``prepare`` before it.

    At other times it gives 0, the scores of the mean posture.
    """

    scores, prepare, go = Port(0, 3), Port(3), Port(4)

    def __init__(self) -> None:
        super().__init__(_Averaging(5, 3), label="aim")


class _Averaging(KernelProcess):
    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"mean": np.zeros(3), "count": np.zeros(1)}

    @staticmethod
    @kernel
    def step(x: Array, out: Array, mean: Array, count: Array) -> None:
        count[0] = count[0] + 1 if x[3] else 0
        for i in range(3):
            if count[0]:
                mean[i] += (x[i] - mean[i]) / count[0]
            out[i] = mean[i] * x[4]
