"""Probes that record inside the loop."""

from collections.abc import Callable, Iterator, MutableSequence
from functools import partial
from typing import Any

import nengo
import numpy as np
from nengo.simulator import SimulationData
from numba import types

from nengo_cerebellum.compiled.kernels import Array, inline, intrinsic
from nengo_cerebellum.simulator.frames import fits

# A probe's blocks double in size. NumPy gives large ones huge pages, which fill faster.
FIRST_BLOCK, LARGEST_BLOCK = 2**16, 2**24  # bytes


class Recorder:
    """`step` writes a probe's rows in a block; `flush` hands them to ``samples``."""

    def __init__(self, signal: Array, step: Array, period: float):
        self.samples: Any = []
        self._period, self._bytes = min(max(period, 1.0), 1e18), max(signal.nbytes, 1)
        self._block = np.empty((0, *signal.shape), signal.dtype)
        self._cursor = np.zeros(
            3, np.int64
        )  # the block's address, rows filled and rows
        self._flushed = 0
        whole = signal.flags.c_contiguous
        source = signal.reshape(1, -1) if whole else np.atleast_2d(signal)
        if not fits(source):  # its bits can be copied all the same
            source = source.view(f"u{signal.itemsize}")
        self.step = partial(_record, step, source, self._cursor, self._period)

    def new_samples(self) -> "Samples":
        return Samples(self._block[:0].copy(), self.flush)

    def flush(self) -> None:
        first, self._flushed = self._flushed, int(self._cursor[1])
        if first < self._flushed:
            self.samples.extend(self._block[first : self._flushed])

    def make_room(self) -> int:
        """Begin a new block if this one is full, and say how many more steps fit."""
        if self._cursor[1] == len(self._block):
            self.flush()
            size = min(max(2 * self._block.nbytes, FIRST_BLOCK), LARGEST_BLOCK)
            shape = max(size // self._bytes, 1), *self._block.shape[1:]
            self._block, self._flushed = np.empty(shape, self._block.dtype), 0
            self._cursor[:] = self._block.ctypes.data, 0, shape[0]
        return int((len(self._block) - self._cursor[1] - 1) * self._period) + 1

    def bytes_for(self, steps: int) -> float:
        """How much so many more steps will record."""
        return steps / self._period * self._bytes

    def close(self) -> None:
        """Let go of the probed signal."""
        self.flush()
        del self.step


class Samples(MutableSequence[Any]):
    """What a probe has recorded, in blocks. It stands in for Nengo's list of rows."""

    def __init__(self, rows: Array, flush: Callable[[], None]):
        self._flush = flush
        self._set(rows)

    def _set(self, rows: Array) -> None:
        rows.setflags(write=False)
        self._blocks, self._length = [rows], len(rows)

    def _block(self, rows: Any) -> Array:
        first = self._blocks[0]
        rows = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows))
        rows = rows.astype(first.dtype, copy=False).reshape(len(rows), *first.shape[1:])
        rows.setflags(write=False)
        return rows

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        self._flush()
        if len(self._blocks) > 1:
            self._set(np.concatenate(self._blocks))
        return np.array(self._blocks[0], dtype=dtype, copy=copy)

    def __len__(self) -> int:
        self._flush()
        return self._length

    def __iter__(self) -> Iterator[Array]:
        return iter(np.asarray(self))

    def __getitem__(self, index: Any) -> Any:
        """Looks from the end, so that the latest rows cost the same in a long run."""
        wanted = range(len(self))[index]
        if isinstance(wanted, range):
            if wanted.step != 1:
                return list(np.asarray(self)[index])
            first, last = wanted.start, wanted.stop
        else:
            first, last = wanted, wanted + 1
        parts, end = [], self._length
        for block in reversed(self._blocks):
            if end <= first:
                break
            end -= len(block)
            parts.append(block[max(first - end, 0) : max(last - end, 0)])
        rows = [row for part in reversed(parts) for row in part]
        return rows if isinstance(wanted, range) else rows[0]

    def __setitem__(self, index: Any, value: Any) -> None:
        rows = list(self)
        rows[index] = value
        self._set(self._block(rows))

    def __delitem__(self, index: Any) -> None:
        self._set(np.delete(self, index, axis=0))

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)

    def insert(self, index: int, value: Any) -> None:
        self[index:index] = [value]

    def append(self, value: Any) -> None:
        self.extend([value])

    def extend(self, values: Any) -> None:
        self._flush()
        self._blocks.append(self._block(values))
        self._length += len(self._blocks[-1])

    def clear(self) -> None:
        del self[:]

    def copy(self) -> list[Array]:
        return list(self)


class RawData(dict[Any, Any]):
    """``sim.data.raw``. A probe goes on recording into whatever is put in its place.

    `Samples` fetch their rows when read; the recorders in ``eager`` must be flushed.
    """

    def __init__(self, params: dict[Any, Any]):
        super().__init__(params)
        self.recorders: dict[nengo.Probe, Recorder] = {}
        self.eager: set[Recorder] = set()

    def __setitem__(self, key: Any, value: Any) -> None:
        if recorder := self.recorders.get(key):
            recorder.flush()
            recorder.samples = value
            self.eager.discard(recorder)
            if not isinstance(value, Samples):
                self.eager.add(recorder)
        super().__setitem__(key, value)

    def update(self, *others: Any, **named: Any) -> None:
        for key, value in dict(*others, **named).items():
            self[key] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


class RecordedData(SimulationData):
    """``sim.data``, which gives a probe's samples as an array."""

    def __getitem__(self, key: Any) -> Any:
        value = self.raw[key]
        if isinstance(value, list):
            value = np.array(value)
            value.setflags(write=False)
        return np.asarray(value) if isinstance(value, Samples) else value


@intrinsic
def _pointer(_: Any, address: Any, like: Any) -> Any:
    """``address``, as a pointer to such values as ``like`` holds."""
    kind = types.CPointer(like.dtype)
    return kind(types.intp, like), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(kind)
    )


@inline
def _record(step: Array, signal: Array, cursor: Array, period: float) -> None:
    if (period == 1 or step[()] % period < 1) and cursor[1] < cursor[2]:
        rows, columns = signal.shape
        block, start = _pointer(cursor[0], signal), cursor[1] * signal.size
        for i in range(rows):
            for j in range(columns):
                block[start + i * columns + j] = signal[i, j]
        cursor[1] += 1
