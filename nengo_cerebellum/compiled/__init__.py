"""Steps written once in Numba, which both simulators run."""

from nengo_cerebellum.compiled.kernels import kernel
from nengo_cerebellum.compiled.operator import (
    Incs,
    KernelOperator,
    Reads,
    Sets,
    Updates,
)
from nengo_cerebellum.compiled.process import KernelProcess

__all__ = [
    "Incs",
    "KernelOperator",
    "KernelProcess",
    "Reads",
    "Sets",
    "Updates",
    "kernel",
]
