"""Plain LIF cells in single precision, 16 at a time, which list their spikes."""

import math
from typing import Any, NamedTuple

import nengo
import numpy as np
from nengo.builder import Model, Signal
from nengo.exceptions import BuildError
from numba import float32, uint32, uint64

from nengo_cerebellum.compiled import KernelOperator, Reads, Sets
from nengo_cerebellum.compiled.kernels import Array, inline, lean_kernel
from nengo_cerebellum.compiled.signals import FilledSignal
from nengo_cerebellum.compiled.simd import (
    LANES,
    WORD,
    above,
    load,
    most,
    splat,
    store,
)
from nengo_cerebellum.spiking.inputs import Inputs, single_drive
from nengo_cerebellum.spiking.parts import cut, span
from nengo_cerebellum.spiking.spike_lists import join, list_bits, new_spike_list

HELD = -1e30  # a voltage from which a step leads to the floor of 0


class Membrane(NamedTuple):
    """What one step does to a cell."""

    bias: float  # the part that all cells share
    leak: float  # share of the way to its input that the voltage moves
    tau_rc: float
    tau_ref: float
    dt: float
    part_cells: int
    floor: float = 0.0  # of the voltage; as a constant it would compile to slower code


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
    spare = inputs.current.size - size  # cells that fill the last word
    voltage = Signal(np.pad(rng.rand(size), (0, spare)).astype(np.float32))
    refractory_time = FilledSignal(0, (size,), np.float32, "refractory time")
    parts, part_cells = cut(size)
    membrane = Membrane(
        bias=inputs.bias,
        leak=-math.expm1(-dt / kind.tau_rc),
        tau_rc=float(kind.tau_rc),
        tau_ref=float(kind.tau_ref),
        dt=dt,
        part_cells=part_cells,
    )
    signals = model.sig[cells.neurons]
    signals.update(voltage=voltage[:size], refractory_time=refractory_time)
    lists = spikes = new_spike_list(model, signals["out"])
    shape = (parts * (part_cells + LANES),)
    if parts > 1:
        lists = FilledSignal(0, shape, np.int32, "spike lists")
        model.add_op(KernelOperator(join, Reads(lists), parts, Sets(spikes)))
    model.add_op(
        KernelOperator(
            step_cells,
            Reads(inputs.shared),
            Reads(single_drive(model, cells, inputs)),
            Reads(inputs.current),
            Reads(inputs.scale),
            Sets(voltage),
            Sets(refractory_time),
            Sets(signals["out"]),
            Sets(lists),
            Sets(FilledSignal(0, shape, np.int32, "resting")),
            membrane,
            tag=cells.label,
            parts=parts,
        )
    )


@lean_kernel
def step_cells(
    shared_input: Array,
    drive: Array,
    current: Array,
    scale: Array,
    voltage: Array,
    refractory_time: Array,
    output: Array,
    spikes: Array,
    resting: Array,
    membrane: Membrane,
    part: int,
) -> None:
    """Integrate a part's cells, then reset those that crossed the threshold of 1.

    The part has a list in ``spikes``, and one of its refractory cells in ``resting``.
    """
    _, leak, tau_rc, tau_ref, dt, part_cells, _ = membrane
    bias, factor = float32(membrane.bias + shared_input[0]), float32(scale[0])
    first, end = span(part, part_cells, output.size)
    head = part * (part_cells + LANES)  # where its lists start

    # The few refractory cells start from a voltage that the common step sets right.
    kept = head + 1
    for k in range(head + 1, head + 1 + resting[head]):
        cell = uint32(resting[uint64(k)])
        wait = refractory_time[cell]
        inflow = bias + factor * current[cell] + _own(drive, cell)
        missed = float32(-leak / dt / (1 - leak)) * wait * inflow
        voltage[cell] = missed if wait < float32(dt) else float32(HELD)
        refractory_time[cell] = wait = max(wait - float32(dt), float32(0))
        output[cell] = 0
        resting[uint64(kept)] = cell
        kept += int(wait > 0)

    common = head + 1, first, end, bias, factor, membrane
    if drive.size:
        listed = _integrate(True, drive, current, voltage, spikes, *common)
    else:
        listed = _integrate(False, drive, current, voltage, spikes, *common)
    spikes[head] = listed - head - 1

    # Timing each spike within its step keeps rates the same at any dt.
    for k in range(head + 1, listed):
        cell = uint32(spikes[uint64(k)])
        inflow = bias + factor * current[cell] + _own(drive, cell)
        excess = voltage[cell] - float32(1)
        since_spike = (
            float32(tau_rc) * excess / (inflow - float32(1) - excess * float32(0.5))
        )
        resting[uint64(kept)] = cell
        kept += not refractory_time[cell] > 0  # else it is listed, and J is infinite
        refractory_time[cell] = float32(tau_ref) - min(since_spike, float32(dt))
        voltage[cell] = 0
        output[cell] = 1 / dt
    resting[head] = kept - head - 1


@inline
def _integrate(
    driven: bool,
    drive: Array,
    current: Array,
    voltage: Array,
    spikes: Array,
    listed: int,
    first: int,
    end: int,
    bias: Any,
    factor: Any,
    membrane: Membrane,
) -> int:
    """The common step, compiled once with ``drive`` and once without."""
    leak, floor = membrane.leak, splat(membrane.floor)
    for word in range(first, end, WORD):
        fired = 0
        for lane in range(0, WORD, LANES):
            i = word + lane
            v = load(voltage, i) * splat(1 - leak) + splat(leak * bias)
            if driven:
                v = v + load(drive, i) * splat(leak)
            v = most(v + load(current, i) * splat(leak * factor), floor)
            store(voltage, i, v)
            fired |= above(v, splat(1)) << lane
        if end - word < WORD:
            fired &= (1 << (end - word)) - 1
        listed = list_bits(fired, word, spikes, listed)
    return listed


@inline
def _own(drive: Array, cell: int) -> Any:
    return drive[cell] if drive.size else float32(0)
