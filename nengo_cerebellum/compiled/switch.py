"""A choice between two signals."""

import nengo

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array


class Switch(nengo.Node):
    """Passes ``usual`` on, or ``instead`` while ``gate`` is 1."""

    def __init__(self, size: int, label: str):
        super().__init__(_Choice(2 * size + 1, size), label=label)

    @property
    def usual(self) -> nengo.base.ObjView:
        return self[: self.size_out]

    @property
    def instead(self) -> nengo.base.ObjView:
        return self[self.size_out : -1]

    @property
    def gate(self) -> nengo.base.ObjView:
        return self[-1]


class _Choice(KernelProcess):
    @staticmethod
    @kernel
    def step(x: Array, out: Array) -> None:
        first = out.size if x[-1] > 0.5 else 0
        for i in range(out.size):
            out[i] = x[first + i]
