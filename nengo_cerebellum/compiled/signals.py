"""Signals for large arrays that kernels sweep."""

import math

import numpy as np
from nengo.builder import Signal
from numpy.typing import ArrayLike, DTypeLike

from nengo_cerebellum.compiled.kernels import Array

CACHE_LINE = 64  # bytes


class FilledSignal(Signal):
    """A signal that starts as ``fill`` repeated, without a second copy in memory."""

    sparse = False

    def __init__(
        self, fill: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike, name: str
    ):
        self._shape = shape
        super().__init__(np.atleast_1d(np.asarray(fill, dtype)), name=name)

    @property
    def initial_value(self) -> Array:
        return np.broadcast_to(self._initial_value, self._shape)


def padded(size: int, multiple: int) -> int:
    """``size`` rounded up, so that a vector loop needs no remainder."""
    return math.ceil(size / multiple) * multiple


def aligned_copy(array: Array) -> Array:
    """A contiguous copy that starts on a cache line."""
    memory = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
