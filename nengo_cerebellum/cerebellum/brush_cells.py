"""Unipolar brush cells, which turn a change of the input into a sequence in time."""

import math
from typing import Any

import nengo
import numpy as np
from nengo.dists import Uniform

from nengo_cerebellum.cerebellum.mossy import TILED, preferred_values
from nengo_cerebellum.cerebellum.parameters import Parameters
from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.spiking.cells import Cells
from nengo_cerebellum.spiking.projection import Projection
from nengo_cerebellum.validation import InstanceParam

LATENCIES = 192  # ON cells per input, and as many OFF cells
SLOWEST = 2.5  # the last stage's time constant, over the first's
PEAK_RATE = 200.0  # Hz
SYNAPSE = 0.01  # s, of the mossy fibres
LEAST_CHANGE = 0.12  # that gets a full response, where the input's range is ±1
FEW_SPIKES = 10.0  # Hz of all of an input's fibres; below it they tell nothing


def brush_cells(mossy: Cells, granule: Cells, p: Parameters) -> Cells:
    """Add the cells, and give each granule cell a dendrite on one of them."""
    cascade = nengo.Node(BrushCascade(p.size_in, p.physiology), label="cascade")
    brush = Cells(cascade.size_out, bias=0.5, tau_rc=1.0, tau_ref=0, label="brush")
    nengo.Connection(mossy.neurons, cascade, synapse=SYNAPSE)
    nengo.Connection(cascade, brush.neurons, synapse=None)
    any_cell = Uniform(0, brush.n_neurons, integer=True)
    # The granule cells cannot tile both time and a space of many inputs.
    drive = p.physiology.brush_drive * min(TILED / p.size_in, 1) ** 2
    Projection(brush, granule, any_cell, 1, drive / PEAK_RATE)
    return brush


class BrushCascade(KernelProcess):
    """From the mossy fibres' rates, those of ON and OFF cells of every latency.

    For each input, the fibres' mean preferred value s₀ enters a chain of first-order
    stages, τₖ dsₖ/dt = sₖ₋₁ - sₖ, whose times add up to ``memory``. After a step of 1,
    the difference dₖ = sₖ₋₁ - sₖ peaks at τ₁ + ... + τₖ, with a height hₖ. ON cell k
    fires at

        200 Hz × min(dₖ⁺ / hₖ / max(Σ dⱼ⁺, 0.12), 1)²,

    and OFF cell k does the same with -d. So a step of any size gives the same sequence,
    and steady movement little. The chain stands for the cells' second messengers, whose
    responses last longer the later they peak (Guo et al. 2021).
    """

    physiology: Any = InstanceParam("physiology", Physiology)

    def __init__(self, size_in: int, physiology: Physiology):
        fibres = preferred_values(size_in, physiology).size
        super().__init__(size_in * fibres, size_in * 2 * LATENCIES)
        self.physiology = physiology

    @property
    def inputs(self) -> int:
        return self.default_size_out // (2 * LATENCIES)

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"stages": np.zeros((self.inputs, LATENCIES + 1))}

    def constants(self, dt: float) -> tuple[Array, Array, int, Array]:
        taus = np.linspace(1, SLOWEST, LATENCIES)
        taus *= self.physiology.memory / taus.sum()
        passes = math.ceil(3 * dt / taus[0])
        gains = np.sqrt(2 * np.pi * np.cumsum(taus * (taus - dt / passes))) / taus
        values = preferred_values(self.inputs, self.physiology)
        return values, gains, passes, dt / passes / taus

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        stages: Array,
        values: Array,
        gains: Array,
        passes: int,
        follow: Array,
    ) -> None:
        n = gains.size
        for i in range(len(stages)):
            chain, rates = stages[i], x[i * values.size :]
            on, off = out[2 * n * i :], out[2 * n * i + n :]
            total, weighted = FEW_SPIKES, 0.0
            for k in range(values.size):
                total += rates[k]
                weighted += rates[k] * values[k]
            chain[0] = weighted / total
            for _ in range(passes):
                for k in range(n):
                    on[k] = chain[k] - chain[k + 1]
                for k in range(n):
                    chain[k + 1] += follow[k] * on[k]
            rise = fall = 0.0
            for k in range(n):
                rise += max(on[k], 0)
                fall += max(-on[k], 0)
            up, down = 1 / max(rise, LEAST_CHANGE), -1 / max(fall, LEAST_CHANGE)
            for k in range(n):
                change = gains[k] * on[k]
                on[k] = PEAK_RATE * min(max(up * change, 0), 1) ** 2
                off[k] = PEAK_RATE * min(max(down * change, 0), 1) ** 2
