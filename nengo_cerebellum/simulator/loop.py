"""Calls any sequence of kernels from one compiled loop.

A call is laid out as a frame of 64-bit words: the kernel's address, then its
arguments as Numba passes them. A few instructions, the `_entry`, unpack a frame.
So a new model is only a new table of addresses, and no kernel is compiled for it.
"""

import functools
import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from nengo.exceptions import BuildError
from numba import types
from numba.core import cgutils
from numba.extending import is_jitted

from nengo_cerebellum.compiled.cache import cached_njit
from nengo_cerebellum.compiled.kernels import Array, intrinsic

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
    for compiled, group in itertools.groupby(steps, is_compiled):
        stretch = list(group)
        linked += [Loop(stretch)] if compiled else stretch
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
            is_float = tuple(isinstance(word, float) for word in words)
            layout = "".join("d" if floating else "q" for floating in is_float)
            self._frames.append(np.frombuffer(struct.pack(layout, *words), np.int64))
            entries.append((_entry(is_float)[0], self._frames[-1].ctypes.data))
        self._entries = np.array(entries, np.int64)
        self(0)

    def __call__(self, repeats: int = 1) -> None:
        _run(self._entries, repeats)


def _fits(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_fits, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufc" and value.dtype != np.float16
    return isinstance(value, int | float | np.int64) and not isinstance(value, bool)


def _kind(value: Any) -> types.Type:
    kind = numba.typeof(value)
    # Read-only arrays share the machine code of writable ones.
    return kind.copy(readonly=False) if isinstance(kind, types.Array) else kind


def _words(value: Any) -> Iterator[float]:
    if isinstance(value, tuple):
        for item in value:
            yield from _words(item)
    elif isinstance(value, np.ndarray):
        yield from (0, 0)  # no owner and no parent, so no reference counting
        yield from (value.size, value.itemsize, value.ctypes.data)
        yield from (*value.shape, *value.strides)
    else:
        yield value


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


@functools.cache
def _entry(is_float: tuple[bool, ...]) -> tuple[int, Any]:
    """The address of code that unpacks such a frame and calls it; and its owner."""
    word, pointer, status = ir.IntType(64), ir.PointerType(), ir.IntType(32)
    module = ir.Module()
    enter = ir.Function(module, ir.FunctionType(status, [pointer] * 3), "enter")
    result, exception, frame = enter.args
    builder = ir.IRBuilder(enter.append_basic_block())
    address, *values = (
        builder.load(
            builder.gep(frame, [word(i)], source_etype=word),
            typ=ir.DoubleType() if floating else word,
        )
        for i, floating in enumerate(is_float)
    )
    arguments = [result, exception, *values]
    prototype = ir.FunctionType(status, [argument.type for argument in arguments])
    builder.ret(
        builder.call(builder.inttoptr(address, prototype.as_pointer()), arguments)
    )
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
    return engine.get_function_address("enter"), engine


@intrinsic
def _call(_: Any, entry: Any, frame: Any) -> Any:
    """Call an `_entry` as Numba calls its own code, so that exceptions pass through."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        convention, kinds = context.call_conv, [types.voidptr]
        prototype = convention.get_function_type(types.none, kinds)
        function = builder.inttoptr(args[0], prototype.as_pointer())
        values = [builder.inttoptr(args[1], cgutils.voidptr_t)]
        status, _ = convention.call_function(
            builder, function, types.none, kinds, values
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(entry, frame), emit


@partial(cached_njit, nogil=True)
def _run(entries: Array, repeats: int) -> None:
    for _ in range(repeats):
        for i in range(len(entries)):
            _call(entries[i, 0], entries[i, 1])
