"""Calls any sequence of steps from one compiled loop."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from nengo_cerebellum.compiled.cache import cached_njit
from nengo_cerebellum.compiled.kernels import Array, Parts, Step, Steps
from nengo_cerebellum.simulator.batches import batched
from nengo_cerebellum.simulator.frames import Frame, attempt, throw
from nengo_cerebellum.simulator.threads import Team

# The frames of each of its parts. Sections follow each other; parts may run at once.
Section = list[list[Frame]]


def lower(step: Step) -> list[Section]:
    """The sections that make up ``step``."""
    sections: list[Section] = []
    for shared, group in itertools.groupby(_unnested(step), lambda s: type(s) is Parts):
        run: list[Any] = list(group)
        if not shared:
            sections.append([_frames(run)])
        for parts in run if shared else ():
            section = [_frames(_unnested(part, keep_parts=False)) for part in parts]
            frames = [frame for part in section for frame in part]
            in_python = any(frame.callbacks for frame in frames)
            sections.append([frames] if in_python else section)
    return sections


def _unnested(step: Step, keep_parts: bool = True) -> Iterator[Step]:
    if isinstance(step, Steps) and not (keep_parts and type(step) is Parts):
        for each in step:
            yield from _unnested(each, keep_parts)
    else:
        yield step


def _frames(steps: Iterable[Step]) -> list[Frame]:
    return [Frame(step) for step in batched(steps)]


def side_by_side(strands: Sequence[list[Section]]) -> list[Section]:
    """Independent ``strands`` as the parts of one section, unless they have parts."""
    sections = [section for strand in strands for section in strand]
    if needs_python(sections) or any(len(section) > 1 for section in sections):
        return sections
    return [[[frame for [part] in strand for frame in part] for strand in strands]]


def needs_python(sections: Iterable[Section]) -> bool:
    frames = (frame for section in sections for part in section for frame in part)
    return any(callback.when[0] for frame in frames for callback in frame.callbacks)


class Loop:
    """``run(n)`` goes n times through ``sections``, on up to ``threads`` threads.

    Every other step takes a section's parts in reverse, and so begins with the data
    that are still in the cache.
    """

    def __init__(self, sections: Sequence[Section], threads: int):
        self._sections, self.needs_python = sections, needs_python(sections)
        parts = [part for section in sections for part in section]
        threads = min(threads, max(map(len, sections)))
        if threads > 1:
            starts = [np.cumsum([0, *map(len, each)]) for each in (parts, sections)]
            self.run: Callable[[int], None] = Team(threads, _entries(parts), *starts)
        else:
            reverse = [part for section in sections for part in section[::-1]]
            tables = np.stack([_entries(parts), _entries(reverse)])
            run = _run_locked if self.needs_python else _run_unlocked
            self.run = partial(run, tables, np.zeros(1, np.int64))
            self.run(0)
        if self.needs_python:  # as in Nengo
            self.run = np.errstate(invalid="raise", divide="ignore")(self.run)


def _entries(parts: Iterable[list[Frame]]) -> Array:
    return np.array([frame.entry for part in parts for frame in part], np.int64)


def _run(tables: Array, turn: Array, repeats: int) -> None:
    for _ in range(repeats):
        k = turn[0] = 1 - turn[0]
        for i in range(tables.shape[1]):
            throw(attempt(tables[k, i, 0], tables[k, i, 1]))


# A loop that calls Python would wait for the interpreter's lock if it let go of it.
_run_locked, _run_unlocked = cached_njit(_run), cached_njit(_run, nogil=True)
