"""Cuts work into parts for threads. The cuts follow the work alone, so results do too.

Work is counted in the values that a step touches.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from nengo_cerebellum.compiled.kernels import Parts, Step, Steps, part_count
from nengo_cerebellum.compiled.simd import WORDS

GRAIN = 2**14  # the least work of a part: some microseconds


def stretches(length: int, work: int, least: int = WORDS) -> list[slice]:
    """Cut ``length`` at cache lines, into pieces of ``least`` or more."""
    count = part_count(min(work // GRAIN, length // least))
    edges = [length * k // count // WORDS * WORDS for k in range(count)] + [length]
    return [slice(*ends) for ends in itertools.pairwise(edges)]


def split(
    make: Callable[[slice], Step], length: int, work: int, least: int = WORDS
) -> Step:
    """The steps that ``make`` gives for the `stretches`."""
    steps = [make(each) for each in stretches(length, work, least)]
    return Parts(steps) if len(steps) > 1 else steps[0]


def pooled(jobs: Sequence[tuple[Step, int]]) -> Step:
    """Independent steps with their work, in parts of about equal work.

    One that runs its own parts in turns stays apart.
    """
    apart: list[Step] = []
    pieces: list[Step] = []
    shares: list[float] = []
    for step, work in jobs:
        own = step if isinstance(step, Parts) else (step,)
        if len(own) == 1 and isinstance(step, Steps) and Parts in map(type, step):
            apart.append(step)
        else:
            pieces += own
            shares += [work / len(own)] * len(own)
    count = part_count(int(sum(shares)) // GRAIN)
    middles = np.cumsum(shares) - np.divide(shares, 2)
    starts = np.searchsorted(middles, np.arange(count) * sum(shares) / count)
    edges = np.unique([*starts, len(pieces)])
    parts = [Steps(pieces[a:b]) for a, b in itertools.pairwise(edges)]
    return Steps([*apart, Parts(parts) if len(parts) > 1 else Steps(parts)])
