"""Probes that record inside the loop."""

import inspect
from functools import partial
from typing import Any

import numpy as np
from nengo.simulator import SimulationData

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.simulator.loop import is_compiled

BUFFER_BYTES = 2**20


class Samples:
    """What a probe has recorded. It stands in for the list that Nengo keeps."""

    def __init__(self, signal: Array, step: Array, period: float):
        self._period = max(period, 1.0)
        rows = max(BUFFER_BYTES // max(signal.nbytes, 1), 2)
        self._buffer = np.empty((rows, *signal.shape), signal.dtype)
        self._filled = np.zeros(1, np.int64)
        self._blocks = [self._buffer[:0]]
        source = (
            signal.reshape(1, -1)
            if signal.flags.c_contiguous
            else np.atleast_2d(signal)
        )
        flat = self._buffer.reshape(rows, *source.shape)
        self.record = partial(_record, step, source, flat, self._filled, self._period)
        if not is_compiled(self.record):
            self.record = partial(inspect.unwrap(_record), *self.record.args)

    def make_room(self) -> int:
        """Empty the buffer if it is half full, and say how many more steps fit."""
        if 2 * self._filled[0] >= len(self._buffer):
            self._empty_buffer()
        return int((len(self._buffer) - self._filled[0] - 1) * self._period) + 1

    def bytes_for(self, steps: int) -> float:
        """How much so many more steps will record."""
        return steps / self._period * self._buffer[0].nbytes

    def close(self) -> None:
        """Let go of the probed signal."""
        self.record = partial(_record)

    def _empty_buffer(self) -> None:
        if self._filled[0]:
            self._blocks.append(self._buffer[: self._filled[0]].copy())
            self._filled[0] = 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        self._empty_buffer()
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
            self._blocks[0].setflags(write=False)
        return np.array(self._blocks[0], dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return sum(map(len, self._blocks)) + int(self._filled[0])

    def __getitem__(self, index: Any) -> Array:
        return np.asarray(self)[index]

    def __delitem__(self, index: Any) -> None:
        self._blocks = [np.delete(self, index, axis=0)]

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)

    def extend(self, rows: Any) -> None:
        """Add samples at the end."""
        self._empty_buffer()
        self._blocks.append(np.reshape(rows, (-1, *self._buffer.shape[1:])))


class RecordedData(SimulationData):
    """``sim.data``, which gives `Samples` as arrays."""

    def __getitem__(self, key: Any) -> Any:
        value = self.raw[key]
        return np.asarray(value) if isinstance(value, Samples) else value


@kernel
def _record(
    step: Array, signal: Array, buffer: Array, filled: Array, period: float
) -> None:
    if period == 1 or step[()] % period < 1:
        row = buffer[filled[0]]
        for i in range(signal.shape[0]):
            for j in range(signal.shape[1]):
                row[i, j] = signal[i, j]
        filled[0] += 1
