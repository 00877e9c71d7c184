"""LTP and LTD, event by event. A cell's weights are touched only when it fires.

``debts[step, j]`` is the LTD that a presynaptic spike at ``step`` has earned so far
at postsynaptic cell j. It is the same for all cells that fired then, so a teaching
spike changes one column of this small ring, and no weight.

``history[i]`` has a bit for each step whose debt cell i has yet to pay. Its weights
are ``stored[i]`` less those debts, clipped. Weights only fall between two spikes of
a cell, so clipping them at the second is exact.
"""

from typing import NamedTuple

import numpy as np
from nengo.exceptions import SimulationError
from numba import uint32, uint64

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array, inline
from nengo_cerebellum.compiled.simd import (
    LANES,
    WORD,
    least,
    load,
    lowest_bit,
    most,
    prefetch,
    splat,
    store,
)

LOOK_AHEAD = 2  # spikes between asking for a row and using it


class Limits(NamedTuple):
    """The rule's constants that a presynaptic spike needs."""

    alpha: float
    low: float
    high: float
    span: int  # age in steps from which a spike's debt is final


@kernel
def transmit(
    step: Array,
    freeze: Array,
    spikes: Array,
    activity: Array,
    debts: Array,
    mask: Array,
    stored: Array,
    history: Array,
    open_debts: Array,
    owed: Array,
    total: Array,
    weighted: Array,
    limits: Limits,
) -> None:
    """Pass on this step's presynaptic spikes, and potentiate their synapses."""
    ring, width = _ring(debts), debts.shape[1]
    now = step[()] % ring
    plasticity = plasticity_under(freeze)
    alpha, low, high = (
        splat(limits.alpha * plasticity),
        splat(limits.low),
        splat(limits.high),
    )
    for j in range(0, width, LANES):
        store(total, j, splat(0))

    for k in range(1 - LOOK_AHEAD, spikes[0] + 1):
        if k + LOOK_AHEAD <= spikes[0]:
            _fetch(history, spikes[k + LOOK_AHEAD], LANES // 2)
            _fetch(stored, spikes[k + LOOK_AHEAD], LANES)
        if k < 1:
            continue
        cell = uint32(spikes[k])
        n_open = _pay_final_debts(
            cell, now, debts, stored, history, open_debts, limits.span
        )
        history[cell, now // WORD] |= (plasticity > 0) << (now % WORD)
        _sum_debts(debts, open_debts, n_open, owed)
        size, row = splat(activity[cell]), cell * width
        for j in range(0, width, LANES):
            debt = load(owed, j)
            weight = most(load(stored, row + j) - debt, low)
            sent = weight * load(mask, row + j) if mask.size else weight
            store(total, j, load(total, j) + size * sent)
            store(stored, row + j, least(weight + alpha, high) + debt)
    for j in range(weighted.size):
        weighted[j] += total[j]

    # Silent cells pay in turn, before the ring comes round to their steps again.
    turns = ring - limits.span
    turn = step[()] % turns
    for silent in range(turn * len(stored) // turns, (turn + 1) * len(stored) // turns):
        _pay_final_debts(
            uint32(silent), now, debts, stored, history, open_debts, limits.span
        )


@inline
def _ring(debts: Array) -> int:
    """The steps in the ring. One more row, of zeros, follows them."""
    return len(debts) - 1


@inline
def _pay_final_debts(
    cell: int,
    now: int,
    debts: Array,
    stored: Array,
    history: Array,
    open_debts: Array,
    span: int,
) -> int:
    """Settle the debts that grow no more; list the others' offsets and count them."""
    ring, width = _ring(debts), debts.shape[1]
    n_open = 0
    for word in range(history.shape[1]):
        bits = history[cell, uint64(word)]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            then = word * WORD + bit
            if now - then + (ring if then > now else 0) < span:
                open_debts[uint64(n_open)] = then * width
                n_open += 1
            else:
                history[cell, uint64(word)] ^= 1 << bit
                for j in range(0, width, LANES):
                    at = cell * width + j
                    store(stored, at, load(stored, at) - load(debts, then * width + j))
    return n_open


@inline
def _sum_debts(debts: Array, open_debts: Array, n_open: int, owed: Array) -> None:
    """Add up rows four at a time, with the row of zeros to fill the last four."""
    for d in range(n_open, n_open + 4):
        open_debts[uint64(d)] = _ring(debts) * owed.size
    for d in range(0, max(n_open, 1), 4):
        a, b = open_debts[uint64(d)], open_debts[uint64(d + 1)]
        c, e = open_debts[uint64(d + 2)], open_debts[uint64(d + 3)]
        for j in range(0, owed.size, LANES):
            four = (load(debts, a + j) + load(debts, b + j)) + (
                load(debts, c + j) + load(debts, e + j)
            )
            store(owed, j, load(owed, j) + four if d else four)


@inline
def _fetch(rows: Array, row: int, per_line: int) -> None:
    width = rows.shape[1]
    for j in range(0, width, per_line):
        prefetch(rows, row * width + j)


@inline
def plasticity_under(freeze: Array) -> float:
    """How far plasticity is on, from 0 to 1."""
    if np.isnan(freeze[0]):
        raise SimulationError("The freeze signal is NaN. It has to be 0 or 1.")
    return min(max(1 - freeze[0], 0.0), 1.0)


@kernel
def depress(
    step: Array,
    freeze: Array,
    teaching: Array,
    debts: Array,
    eligible: Array,
    per_hz: Array,
    unearned: Array,
    onset: int,
) -> None:
    """Charge this step's teaching spikes to the steps before.

    ``per_hz[age]`` is the LTD for a teaching signal of 1 Hz over one step, and
    ``unearned[age]`` the LTP that LTD has yet to balance. ``eligible`` says for each
    step how far plasticity has been on ever since.
    """
    ring, width = _ring(debts), debts.shape[1]
    now = step[()] % ring
    plasticity = np.float32(plasticity_under(freeze))
    for j in range(0, width, LANES):
        store(debts, now * width + j, splat(0))

    # Freezing takes back unbalanced LTP, or each pause would push the weights up.
    if plasticity < eligible[now - 1]:
        for age in range(1, per_hz.size):
            then = (now - age) % ring
            lost = max(eligible[then] - plasticity, 0)
            eligible[then] -= lost
            for j in range(teaching.size):
                debts[then, j] += lost * unearned[age]
    eligible[now] = plasticity

    if plasticity == 0:
        return
    for j in range(teaching.size):
        if teaching[j] != 0:
            if not 0 < teaching[j] < np.inf:
                raise SimulationError(
                    "The teaching signal of an LTPLTD rule is negative, infinite or "
                    "NaN. Connect spikes or rates to the rule, not a signed error."
                )
            size = np.float32(teaching[j])
            for age in range(onset, per_hz.size):
                row = uint64(now - age + (ring if age > now else 0))
                debts[row, uint64(j)] += size * per_hz[uint64(age)] * eligible[row]


@kernel
def settle(
    debts: Array, mask: Array, stored: Array, history: Array, weights: Array, low: float
) -> None:
    """Work out the true ``weights`` (post × pre), and leave the state as it is."""
    for cell in range(len(stored)):
        row = weights[:, cell]
        for j in range(row.size):
            row[j] = stored[cell, j]
        for word in range(history.shape[1]):
            bits = history[cell, word]
            while bits:
                then = word * WORD + lowest_bit(bits)
                bits &= bits - 1
                for j in range(row.size):
                    row[j] -= debts[then, j]
        for j in range(row.size):
            row[j] = max(row[j], low) * (mask[cell, j] if mask.size else 1)
