"""Shares the parts of a step among threads.

The caller's thread leads. It posts a ticket for each section, and all threads claim
its parts, each beginning with its own. The leader waits only for parts under way, so
a helper that comes late, or never, holds nothing up.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np
from nengo.exceptions import ValidationError
from numba import types

from nengo_cerebellum.compiled.cache import cached_njit
from nengo_cerebellum.compiled.kernels import Array, inline, intrinsic
from nengo_cerebellum.compiled.signals import aligned_copy
from nengo_cerebellum.compiled.simd import WORDS
from nengo_cerebellum.simulator.frames import attempt, throw

RETRY = 32  # runs after which the slower way, with or without helpers, is timed again
WAKING = 2e-4  # s; a shorter run is over before a helper has woken

# The board has a cache line for the leader, then one for each part.
TICKET, SHIFT = 0, 1
CLAIMED, DONE, ERROR = WORDS, WORDS + 1, WORDS + 2


def default_threads() -> int:
    """The cores of this process; joblib and Dask tell their workers of theirs."""
    cores: int = vars(numba.config)["NUMBA_NUM_THREADS"]
    setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if setting and not setting.isdecimal():
        raise ValidationError(f"Must be a number (got {setting!r})", "OMP_NUM_THREADS")
    return min(cores, int(setting or 0) or cores)


class Team:
    """Runs a loop's ``entries`` with helpers, or without while that is faster.

    ``parts`` and ``sections`` say where each starts, in ``entries`` and in ``parts``.
    """

    def __init__(self, threads: int, entries: Array, parts: Array, sections: Array):
        self._board = aligned_copy(np.zeros(WORDS * len(parts), np.int64))
        self._plan: Any = entries, parts, sections, self._board, threads
        self._helpers = range(1, threads)
        self._pool = ThreadPoolExecutor(threads - 1, "nengo_cerebellum")
        self._pace, self._runs = {False: 0.0, True: 0.0}, 0  # s a step, by help
        _lead(*self._plan, 0)
        _help(*self._plan, 1, -1)

    def __call__(self, repeats: int) -> None:
        self._runs += 1
        helped = (self._pace[True] < self._pace[False]) != (self._runs % RETRY == 0)
        helped &= repeats * self._pace[False] > WAKING
        start = time.perf_counter()
        try:
            for thread in self._helpers if helped else ():
                shift = int(self._board[SHIFT])
                with suppress(RuntimeError):  # no new work once Python is exiting
                    self._pool.submit(partial(_help, *self._plan, thread, shift))
            _lead(*self._plan, repeats)
        finally:
            self._board[SHIFT] += 1  # sends the helpers home
        self._pace[helped] = (time.perf_counter() - start) / repeats


def _atomic(operation: Any) -> Any:
    """An intrinsic ``(board, index, value)`` that all threads see in order."""

    @intrinsic
    def apply(_: Any, board: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            data = context.make_array(board)(context, builder, args[0]).data
            return operation(builder, builder.gep(data, [args[1]]), args[2])

        return types.int64(board, types.intp, types.int64), emit

    return apply


_read = _atomic(lambda ir, at, _: ir.load_atomic(at, "acquire", 8))
_raise_to = _atomic(lambda ir, at, value: ir.atomic_rmw("max", at, value, "acq_rel"))


@inline
def _run_part(entries: Array, parts: Array, part: int) -> int:
    for i in range(parts[part], parts[part + 1]):
        error: int = attempt(entries[i, 0], entries[i, 1])
        if error:
            return error
    return 0


@inline
def _claim(
    entries: Array,
    parts: Array,
    sections: Array,
    board: Array,
    threads: int,
    thread: int,
    ticket: int,
) -> None:
    """Run the free parts of a ticket's section: one's own, then others' last ones."""
    section = ticket % len(sections)
    first, count = sections[section], sections[section + 1] - sections[section]
    start, stop = count * thread // threads, count * (thread + 1) // threads
    back = ticket // len(sections) % 2  # as in `Loop`
    for k in range(count):
        forward = k < stop - start and not back
        part = first + (start + k if forward else stop - 1 - k) % count
        line = WORDS * part
        if (
            _read(board, line + CLAIMED, 0) < ticket
            and _raise_to(board, line + CLAIMED, ticket) < ticket
        ):
            board[line + ERROR] = _run_part(entries, parts, part)
            _raise_to(board, line + DONE, ticket)


@partial(cached_njit, nogil=True)
def _lead(
    entries: Array,
    parts: Array,
    sections: Array,
    board: Array,
    threads: int,
    repeats: int,
) -> None:
    for _ in range(repeats):
        step = board[TICKET] // len(sections) + 1
        for section in range(len(sections) - 1):
            first, last = sections[section], sections[section + 1]
            if last - first == 1:
                throw(_run_part(entries, parts, first))
                continue
            ticket = step * len(sections) + section
            _raise_to(board, TICKET, ticket)
            _claim(entries, parts, sections, board, threads, 0, ticket)
            for part in range(first, last):
                while _read(board, WORDS * part + DONE, 0) != ticket:
                    pass
            for part in range(first, last):
                throw(board[WORDS * part + ERROR])


@partial(cached_njit, nogil=True)
def _help(
    entries: Array,
    parts: Array,
    sections: Array,
    board: Array,
    threads: int,
    thread: int,
    shift: int,
) -> None:
    seen = 0
    while _read(board, SHIFT, 0) == shift:
        ticket = _read(board, TICKET, 0)
        if ticket != seen:
            seen = ticket
            _claim(entries, parts, sections, board, threads, thread, ticket)
