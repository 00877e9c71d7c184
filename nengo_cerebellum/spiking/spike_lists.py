"""Spike lists: ``spikes[0]`` cells fired in this step, and their indices follow."""

import numpy as np
from nengo.builder import Model, Signal
from numba import uint64

from nengo_cerebellum.compiled import KernelOperator, Reads, Sets, Updates, kernel
from nengo_cerebellum.compiled.kernels import Array, inline
from nengo_cerebellum.compiled.signals import FilledSignal
from nengo_cerebellum.compiled.simd import lowest_bit


def new_spike_list(model: Model, output: Signal) -> Signal:
    """An empty list that stands for the neural ``output``."""
    spikes = FilledSignal(0, (output.size + 2,), np.int32, "spike list")
    model.sig[output]["spike_list"] = spikes
    return spikes


def spike_list(model: Model, output: Signal) -> Signal:
    """The list of the neural ``output``: its cells' own, or else one made by a scan."""
    signals = model.sig[output]
    if "spike_list" not in signals:
        signals["scanned"] = spikes = new_spike_list(model, output)
        model.add_op(KernelOperator(_scan, Reads(output), Sets(spikes)))
    return signals["spike_list"]


def has_unit_spikes(model: Model, output: Signal) -> bool:
    """Whether its cells list their spikes, which are then all 1 / dt high."""
    return "spike_list" in model.sig[output] and "scanned" not in model.sig[output]


def last_step(model: Model, output: Signal) -> Signal:
    """The neural ``output`` of the step before, with its list."""
    late = Signal(shape=output.shape, name="last spikes")
    now = Reads(spike_list(model, output)), Reads(output)
    then = Updates(new_spike_list(model, late)), Updates(late)
    model.add_op(KernelOperator(_keep, *now, *then))
    return late


@inline
def list_bits(bits: int, first: int, listed: Array, end: int) -> int:
    """Put ``first`` + the place of each set bit into ``listed`` from ``end`` on.

    Returns the new end, at which it may leave rubbish. Whether there is a bit is hard
    to predict, so the first takes no branch.
    """
    while True:
        listed[uint64(end)] = first + lowest_bit(bits)
        end += bits != 0
        bits &= bits - 1
        if not bits:
            return end


@kernel
def join(lists: Array, parts: int, spikes: Array) -> None:
    """Make one list of those that lie side by side in ``lists``."""
    count = 0
    for start in range(0, lists.size, lists.size // parts):
        for k in range(1, lists[start] + 1):
            spikes[uint64(count + k)] = lists[uint64(start + k)]
        count += lists[start]
    spikes[0] = count


@kernel
def _keep(spikes: Array, output: Array, late_spikes: Array, late: Array) -> None:
    for k in range(1, late_spikes[0] + 1):
        late[late_spikes[k]] = 0
    late_spikes[0] = spikes[0]
    for k in range(1, spikes[0] + 1):
        late_spikes[k] = spikes[k]
        late[spikes[k]] = output[spikes[k]]


@kernel
def _scan(output: Array, spikes: Array) -> None:
    count = 0
    for i in range(output.size):
        if output[i] != 0:
            count += 1
            spikes[count] = i
    spikes[0] = count
