"""The Numba settings that every kernel shares."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba.extending
from numpy.typing import NDArray

from nengo_cerebellum.compiled.cache import cached_njit
from nengo_cerebellum.validation import check_instance

Array = NDArray[Any]
Kernel = Callable[..., Any]
Step = Callable[[], Any]

MAX_PARTS = 16  # of one step

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz"}

# Declares a function by the LLVM it emits. Callers leave out its first parameter.
intrinsic: Callable[[Kernel], Kernel] = numba.extending.intrinsic


class Steps(tuple[Step, ...]):
    """One step that is made of several, in order."""

    def __call__(self) -> None:
        for step in self:
            step()


class Parts(Steps):
    """Steps of which none touches what another writes, so that threads may share them.

    How work is cut into parts must not depend on the number of threads.
    """


def part_count(most: int) -> int:
    """A power of two, so that a thread meets the same cells in each operator."""
    return 1 << min(max(most, 1), MAX_PARTS).bit_length() - 1


def kernel(function: Kernel) -> Kernel:
    """Compile ``function`` on first use, and cache it on disk if it lives in a file."""
    check_instance(function, FunctionType, "function")
    return cached_njit(function, error_model="numpy", fastmath=FAST_MATH)


def lean_kernel(function: Kernel) -> Kernel:
    """A `kernel` that may not create arrays, and so counts no references to them."""
    return cached_njit(function, error_model="numpy", fastmath=FAST_MATH, _nrt=False)


def inline(function: Kernel) -> Kernel:
    """Compile ``function`` into each kernel that calls it. It may not create arrays.

    In return it counts no references to them, which would take a call for each.
    """
    return cached_njit(
        function,
        on_disk=False,
        forceinline=True,
        error_model="numpy",
        fastmath=FAST_MATH,
        _nrt=False,
    )
