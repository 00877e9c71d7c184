"""Makes one call of many small ones: a loop over a table of their arguments.

This serves `inline` kernels whose arguments are arrays and numbers. A row holds only
addresses and sizes, so an operator on one value costs a nanosecond or two.
"""

import functools
import itertools
import struct
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from nengo_cerebellum.compiled.kernels import Array, Kernel, Step, intrinsic, kernel


def batched(steps: Iterable[Step]) -> Iterator[Step]:
    """``steps`` in the same order, with each run of like ones as one."""
    for likeness, run in itertools.groupby(steps, _likeness):
        if likeness is None:
            yield from run
            continue
        rows: list[Any] = list(run)
        words = [word for row in rows for each in row.args for word in _words(each)]
        table = np.array(words, np.int64).reshape(len(rows), -1)
        like = tuple(map(_writable_like, rows[0].args))
        batch: Any = partial(_walker(rows[0].func), table, like)
        batch.rows = rows  # own what the table points to
        yield batch


def _likeness(step: Any) -> tuple[Any, ...] | None:
    options = getattr(getattr(step, "func", None), "targetoptions", {})
    if not options.get("forceinline"):
        return None
    return step.func, *(
        (a.dtype, a.ndim, a.flags.c_contiguous) if type(a) is np.ndarray else type(a)
        for a in step.args
    )


def _writable_like(value: Any) -> Any:
    """Stands for the type of ``value``: an array is either contiguous or strided."""
    if type(value) is not np.ndarray:
        return value
    like = np.empty((4,) * value.ndim, value.dtype)
    return like if value.flags.c_contiguous else like[..., ::2]


def _words(value: Any) -> tuple[int, ...]:
    if type(value) is np.ndarray:
        strides = () if value.flags.c_contiguous else value.strides
        return value.ctypes.data, *value.shape, *strides
    if isinstance(value, float):
        return struct.unpack("q", struct.pack("d", value))
    return (value,)


@functools.cache
def _walker(body: Kernel) -> Kernel:
    def walk(table: Array, like: tuple[Any, ...]) -> None:
        for k in range(len(table)):
            body(*_row(table, k * table.shape[1], like))

    walk.__name__ = body.__name__
    return kernel(walk)


@intrinsic
def _row(_: Any, table: Any, start: Any, like: Any) -> Any:
    """Arguments of the types of ``like``, from ``table.flat[start:]``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(table)(context, builder, args[0]).data
        first = builder.gep(first, [args[1]])
        words = (
            builder.load(builder.gep(first, [cgutils.intp_t(k)]))
            for k in itertools.count()
        )
        values = [_value(context, builder, kind, words) for kind in like]
        return context.make_tuple(builder, like, values)

    return like(table, types.intp, like), emit


def _value(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if not isinstance(kind, types.Array):
        return builder.bitcast(next(words), context.get_value_type(kind))
    item = context.get_data_type(kind.dtype)
    data = builder.inttoptr(next(words), item.as_pointer())
    size = cgutils.intp_t(context.get_abi_sizeof(item))
    shape = list(itertools.islice(words, kind.ndim))
    if kind.layout == "C":
        strides = [*itertools.accumulate(shape[::-1], builder.mul, initial=size)]
        strides = strides[-2::-1]
    else:
        strides = list(itertools.islice(words, kind.ndim))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()
