"""Spike lists: ``spikes[0]`` cells fired in this step, and their indices follow."""

import numpy as np
from nengo.builder import Model, Signal

from nengo_cerebellum.compiled import KernelOperator, Reads, Sets, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal


def new_spike_list(model: Model, output: Signal) -> Signal:
    """An empty list that stands for the neural ``output``."""
    spikes = FilledSignal(0, (output.size + 2,), np.int32, "spike list")
    model.sig[output]["spike_list"] = spikes
    return spikes


def spike_list(model: Model, output: Signal) -> Signal:
    """The list of the neural ``output``: its cells' own, or else one made by a scan."""
    if "spike_list" not in model.sig[output]:
        spikes = new_spike_list(model, output)
        model.add_op(KernelOperator(_scan, Reads(output), Sets(spikes)))
    return model.sig[output]["spike_list"]


@kernel
def _scan(output: Array, spikes: Array) -> None:
    count = 0
    for i in range(output.size):
        if output[i] != 0:
            count += 1
            spikes[count] = i
    spikes[0] = count
