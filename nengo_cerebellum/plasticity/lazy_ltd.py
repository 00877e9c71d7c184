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
from numba import uint64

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
    onset: int  # age in steps up to which a spike's debt is 0
    span: int  # age in steps from which its debt is final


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
    total: Array,
    weighted: Array,
    limits: Limits,
) -> None:
    """Pass on this step's presynaptic spikes, and potentiate their synapses."""
    ring, width = debts.shape
    now = step[()] % ring
    alpha = splat(limits.alpha * _plasticity(freeze))
    for j in range(0, width, LANES):
        store(total, j, splat(0))

    for k in range(1, spikes[0] + 1):
        if k + LOOK_AHEAD <= spikes[0]:
            _fetch(stored, spikes[k + LOOK_AHEAD])
            _fetch(history, spikes[k + LOOK_AHEAD])
        cell = spikes[k]
        n_open = _pay_final_debts(cell, now, debts, stored, history, open_debts, limits)
        history[cell, now // WORD] |= 1 << (now % WORD)
        size = splat(activity[cell])
        for j in range(0, width, LANES):
            owed = splat(0)
            for d in range(n_open):
                owed = owed + load(debts, open_debts[d] + j)
            at = cell * width + j
            weight = most(load(stored, at) - owed, splat(limits.low))
            sent = weight * load(mask, at) if mask.size else weight
            store(total, j, load(total, j) + size * sent)
            store(stored, at, least(weight + alpha, splat(limits.high)) + owed)
    for j in range(weighted.size):
        weighted[j] += total[j]

    # Silent cells pay in turn, before the ring comes round to their steps again.
    turns = ring - limits.span
    turn = step[()] % turns
    for cell in range(turn * len(stored) // turns, (turn + 1) * len(stored) // turns):
        _pay_final_debts(cell, now, debts, stored, history, open_debts, limits)


@inline
def _pay_final_debts(
    cell: int,
    now: int,
    debts: Array,
    stored: Array,
    history: Array,
    open_debts: Array,
    limits: Limits,
) -> int:
    """Settle the debts that grow no more; list the others' offsets and count them."""
    ring, width = debts.shape
    n_open = 0
    for word in range(history.shape[1]):
        bits = history[uint64(cell), word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            then = word * WORD + bit
            age = now - then + (ring if then > now else 0)
            if age >= limits.span:
                history[uint64(cell), word] ^= 1 << bit
                for j in range(0, width, LANES):
                    at = cell * width + j
                    store(stored, at, load(stored, at) - load(debts, then * width + j))
            else:
                open_debts[uint64(n_open)] = then * width
                n_open += age > limits.onset
    return n_open


@inline
def _fetch(rows: Array, row: int) -> None:
    width = rows.shape[1]
    for j in range(0, width, 64 // rows.itemsize):
        prefetch(rows, row * width + j)


@inline
def _plasticity(freeze: Array) -> float:
    if np.isnan(freeze[0]):
        raise SimulationError("The freeze signal is NaN. It has to be 0 or 1.")
    return min(max(1 - freeze[0], 0.0), 1.0)


@kernel
def depress(
    step: Array,
    freeze: Array,
    teaching: Array,
    debts: Array,
    per_hz: Array,
    onset: int,
) -> None:
    """Charge this step's teaching spikes to the steps before.

    ``per_hz[age]`` is the LTD for a teaching signal of 1 Hz over one step.
    """
    ring, width = debts.shape
    now = step[()] % ring
    plasticity = _plasticity(freeze)
    for j in range(0, width, LANES):
        store(debts, now * width + j, splat(0))
    for j in range(teaching.size):
        if teaching[j] != 0:
            if not 0 < teaching[j] < np.inf:
                raise SimulationError(
                    "The teaching signal of an LTPLTD rule is negative, infinite or "
                    "NaN. Connect spikes or rates to the rule, not a signed error."
                )
            size = np.float32(plasticity * teaching[j])
            for age in range(onset, per_hz.size):
                then = now - age + (ring if age > now else 0)
                debts[uint64(then), j] += size * per_hz[uint64(age)]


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


@kernel
def settle_for_probes(
    step: Array,
    debts: Array,
    mask: Array,
    stored: Array,
    history: Array,
    weights: Array,
    low: float,
    periods: Array,
) -> None:
    """`settle` the weights in the steps in which a probe samples them."""
    for period in periods:
        if step[()] % period < 1:
            settle(debts, mask, stored, history, weights, low)
            return
