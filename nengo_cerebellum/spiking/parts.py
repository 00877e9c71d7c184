"""Cuts a large population into parts that threads can share.

All operators cut it alike, so that a cell's state stays in one core's cache.
"""

import math
from typing import NamedTuple

from nengo_cerebellum.compiled.kernels import Array, inline, part_count
from nengo_cerebellum.compiled.signals import padded
from nengo_cerebellum.compiled.simd import WORD, WORDS

FEWEST_CELLS = 10_000  # in a part; it takes some 5 µs


class Cut(NamedTuple):
    """So many ``parts`` of ``cells`` each, of which the last may lack some."""

    parts: int
    cells: int


def cut(size: int) -> Cut:
    """The parts of ``size`` cells. At a bit for each, no two share a cache line."""
    parts = part_count(int(size) // FEWEST_CELLS)
    return Cut(parts, padded(math.ceil(size / parts), WORD * WORDS))


@inline
def span(part: int, cells: int, size: int) -> tuple[int, int]:
    """A part's first cell, and the one past its last."""
    return part * cells, min((part + 1) * cells, size)


@inline
def within(
    listed: Array, start: int, stop: int, first: int, end: int
) -> tuple[int, int]:
    """Where the sorted ``listed[start:stop]`` holds the cells ``first`` to ``end``."""
    return _search(listed, start, stop, first), _search(listed, start, stop, end)


@inline
def _search(listed: Array, low: int, high: int, cell: int) -> int:
    if low == high or listed[low] >= cell:
        return low
    if listed[high - 1] < cell:
        return high
    count = high - low
    while count > 1:
        half = count // 2
        low += half * (listed[low + half] < cell)
        count -= half
    return low + 1
