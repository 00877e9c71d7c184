"""Plain LIF cells in single precision, 16 at a time, which list their spikes."""

import math
from typing import NamedTuple

import nengo
import numpy as np
from nengo.builder import Model, Signal
from nengo.exceptions import BuildError
from numba import uint32

from nengo_cerebellum.compiled import KernelOperator, Reads, Sets, Updates, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.simd import (
    LANES,
    WORD,
    above,
    load,
    lowest_bit,
    most,
    splat,
    store,
)
from nengo_cerebellum.spiking.inputs import TINY, Inputs, single_drive
from nengo_cerebellum.spiking.spike_lists import new_spike_list


class Membrane(NamedTuple):
    """What one step does to a cell."""

    bias: float  # the part that all cells share
    leak: float  # share of the way to its input that the voltage moves
    decay: float  # share of the synaptic current that remains
    tau_rc: float
    tau_ref: float
    dt: float


def is_plain_lif(kind: nengo.neurons.NeuronType) -> bool:
    """Whether ``kind`` is `nengo.LIF` with no settings but its time constants."""
    return type(kind) is nengo.LIF and kind == nengo.LIF(kind.tau_rc, kind.tau_ref)


def build_lif(
    model: Model, cells: nengo.Ensemble, inputs: Inputs, rng: np.random.RandomState
) -> None:
    """Add the step of ``cells``, which start at random voltages."""
    size, kind, dt = cells.n_neurons, cells.neuron_type, model.dt
    if dt > kind.tau_rc / 2:
        raise BuildError(
            f"A dt of {dt} s is too long for {cells}. Use at most "
            f"{kind.tau_rc / 2} s; the default of 0.001 s is best."
        )
    # Spare cells fill the last word. They stay refractory for ever.
    spare = inputs.current.size - size
    voltage = Signal(np.pad(rng.rand(size), (0, spare)).astype(np.float32))
    refractory = np.pad(np.zeros(size, np.float32), (0, spare), constant_values=np.inf)
    refractory_time = Signal(refractory)
    membrane = Membrane(
        bias=inputs.bias,
        leak=-math.expm1(-dt / kind.tau_rc),
        decay=inputs.decay,
        tau_rc=float(kind.tau_rc),
        tau_ref=float(kind.tau_ref),
        dt=dt,
    )
    signals = model.sig[cells.neurons]
    signals.update(voltage=voltage[:size], refractory_time=refractory_time[:size])
    model.add_op(
        KernelOperator(
            step_cells,
            Reads(inputs.shared),
            Reads(single_drive(model, cells, inputs)),
            Updates(inputs.current),
            Sets(voltage),
            Sets(refractory_time),
            Sets(signals["out"]),
            Sets(new_spike_list(model, signals["out"])),
            membrane,
            tag=cells.label,
        )
    )


@kernel
def step_cells(
    shared_input: Array,
    drive: Array,
    current: Array,
    voltage: Array,
    refractory_time: Array,
    output: Array,
    spikes: Array,
    membrane: Membrane,
) -> None:
    """Integrate all cells, then reset those that crossed the threshold of 1."""
    bias, leak, decay, tau_rc, tau_ref, dt = membrane
    bias += shared_input[0]
    for k in range(1, spikes[0] + 1):
        output[uint32(spikes[k])] = 0

    count = 0
    zero = splat(0)
    for first in range(0, voltage.size, WORD):
        fired = 0
        for lane in range(0, WORD, LANES):
            i = first + lane
            synaptic, v, wait = (
                load(current, i),
                load(voltage, i),
                load(refractory_time, i),
            )
            total = synaptic + splat(bias)
            if drive.size:
                total = total + load(drive, i)
            share = most(splat(leak) - splat(leak / dt) * wait, zero)
            v = most(v + share * (total - v), zero)
            store(voltage, i, v)
            store(refractory_time, i, most(wait - splat(dt), zero))
            store(current, i, synaptic * splat(decay) + splat(TINY))
            fired |= above(v, splat(1)) << lane
        # Whether a word holds a spike is hard to predict, so the first has no branch.
        while True:
            spikes[uint32(count + 1)] = first + lowest_bit(fired)
            count += fired != 0
            fired &= fired - 1
            if not fired:
                break
    spikes[0] = count

    # Timing each spike within its step keeps rates the same at any dt.
    for k in range(1, count + 1):
        cell = uint32(spikes[k])
        inflow = bias + current[cell] / decay + (drive[cell] if drive.size else 0)
        since_spike = tau_rc * (voltage[cell] - 1) / (inflow - (voltage[cell] + 1) / 2)
        refractory_time[cell] = tau_ref - min(since_spike, dt)
        voltage[cell] = 0
        output[cell] = 1 / dt
