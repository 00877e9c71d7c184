"""Calls any sequence of kernels from one compiled loop.

A call is laid out as a frame of 64-bit words: the kernel's address, then its
arguments as Numba holds them in memory. `_enter` unpacks a frame. It is compiled
once for each list of argument types, and `_run` only once, so a new model is a new
table of addresses and compiles nothing.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numba
import numpy as np
from nengo.exceptions import BuildError
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from nengo_cerebellum.compiled.kernels import Array

Step = Callable[[], Any]


def is_compiled(step: Step) -> bool:
    """Whether ``step`` is a kernel with arguments that fit in a frame."""
    return (
        isinstance(step, partial)
        and is_jitted(step.func)
        and not step.keywords
        and _fits(step.args)
    )


def link(steps: Sequence[Step]) -> list[Callable[..., Any]]:
    """``steps``, with each stretch of compiled ones joined into one `Loop`."""
    linked: list[Callable[..., Any]] = []
    for compiled, stretch in itertools.groupby(steps, is_compiled):
        linked += [Loop(list(stretch))] if compiled else stretch
    return linked


class Loop:
    """Runs ``steps``, each of which `is_compiled`, without returning to Python."""

    def __init__(self, steps: Sequence[Any]):
        self._steps = steps  # the frames point into their arrays
        self._frames = []
        entries = []
        for step in steps:
            kinds = tuple(map(_kind, step.args))
            words = [_address(step.func, kinds), *_words(step.args)]
            self._frames.append(np.array(words, np.int64))
            frame = types.CPointer(types.Tuple((types.intp, *kinds)))
            entries.append((_address(_enter, (frame,)), self._frames[-1].ctypes.data))
        self._entries = np.array(entries, np.int64)
        self(0)

    def __call__(self, repeats: int = 1) -> None:
        _run(self._entries, repeats)


def _fits(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_fits, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufc"
    return isinstance(value, int | float | np.int64) and not isinstance(value, bool)


def _kind(value: Any) -> types.Type:
    kind = numba.typeof(value)
    # Read-only arrays share the machine code of writable ones.
    return kind.copy(readonly=False) if isinstance(kind, types.Array) else kind


def _words(value: Any) -> Iterator[int]:
    if isinstance(value, tuple):
        for item in value:
            yield from _words(item)
    elif isinstance(value, np.ndarray):
        yield from (0, 0)  # no owner and no parent, so no reference counting
        yield from (value.size, value.itemsize, value.ctypes.data)
        yield from (*value.shape, *value.strides)
    else:
        yield np.float64(value).view(np.int64) if isinstance(value, float) else value


def _address(function: Any, kinds: tuple[types.Type, ...]) -> int:
    if kinds not in function.overloads:
        function.compile(kinds)
    result = function.overloads[kinds]
    if result.signature.return_type != types.none:
        raise BuildError(
            f"The kernel {function.__name__} returns a value. Write it into the "
            "output array instead."
        )
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def _emit_call(
    context: Any, builder: Any, address: Any, kinds: Sequence[Any], values: Sequence[Any]
) -> None:
    """Call compiled code at ``address``, and pass on any exception it raises."""
    convention = context.call_conv
    prototype = convention.get_function_type(types.none, kinds)
    function = builder.inttoptr(address, prototype.as_pointer())
    status, _ = convention.call_function(builder, function, types.none, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)


@intrinsic
def _call_frame(_: Any, frame: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, *values = cgutils.unpack_tuple(builder, builder.load(args[0]))
        _emit_call(context, builder, address, list(frame.dtype)[1:], values)

    return types.none(frame), emit


@intrinsic
def _call_entry(_: Any, entry: Any, frame: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = builder.inttoptr(args[1], cgutils.voidptr_t)
        _emit_call(context, builder, args[0], [types.voidptr], [pointer])

    return types.none(entry, frame), emit


@numba.njit(cache=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _enter(frame: Any) -> None:
    _call_frame(frame)


@numba.njit(cache=True, nogil=True)
def _run(entries: Array, repeats: int) -> None:
    for _ in range(repeats):
        for i in range(len(entries)):
            _call_entry(entries[i, 0], entries[i, 1])
