"""The inferior olive, which turns error into climbing fibre spikes."""

import math

import nengo
import numpy as np
from nengo.exceptions import SimulationError

from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.cerebellum.zones import Zones
from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.delay import Delay
from nengo_cerebellum.compiled.kernels import Array, inline

# Purkinje cells release the olive from the nuclei's inhibition.
RATE_TAU = 0.03  # s over which their spikes are averaged
PAIR_RELEASE = 0.2  # gain from a pair of zones' mean rate to that of its olive cells
CELL_RELEASE = 0.05  # turns that an olive cell gains per Hz of its own Purkinje cell
MEMORY = 5.0  # rounds for which a missed turn is owed


def inferior_olive(
    error: nengo.Node,
    purkinje: nengo.Ensemble,
    zones: Zones,
    output_scale: Array,
    physiology: Physiology,
    lag: float,
) -> nengo.Node:
    """Add an `Olive` that hears ``error``, and the Purkinje cells ``lag`` s before."""
    olive = nengo.Node(Olive(zones, output_scale, physiology), label="olive")
    rates = nengo.Node(size_in=purkinje.n_neurons, label="purkinje rates")
    nengo.Connection(error, olive[: error.size_out], synapse=None)
    nengo.Connection(purkinje.neurons, rates, synapse=RATE_TAU)
    late = Delay(lag - RATE_TAU) if lag > RATE_TAU else None
    nengo.Connection(rates, olive[error.size_out :], synapse=late)
    return olive


class Olive(KernelProcess):
    """One cell per Purkinje cell. The input is the error, then the Purkinje rates.

    The error sets the rate of a zone, evenly between 0 and twice the idle rate, so
    that what one zone of a pair gains in LTD the other loses. The zone's cells are
    coupled and fire in turn, which leaves their sum free of noise.

    Feedback from the Purkinje cells holds all that the error does not: the more
    active a pair of zones, the faster its olive; the more active a cell within its
    zone, the sooner its turn. So weights neither drift together nor wander apart.

    A negative Purkinje rate silences a cell.
    """

    def __init__(self, zones: Zones, output_scale: Array, physiology: Physiology):
        super().__init__(output_scale.size + zones.of_cell.size, zones.of_cell.size)
        self.zones, self.output_scale, self.physiology = zones, output_scale, physiology

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {
            "phase": np.zeros(self.zones.sizes.size),
            "turns_owed": np.zeros(self.zones.of_cell.size),
        }

    def constants(self, dt: float) -> tuple[Array | float, ...]:
        cells = self.physiology
        error_range = cells.olive_range * self.output_scale
        return self.zones.starts, error_range, cells.olive_rate, cells.purkinje_rate, dt

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        phase: Array,
        turns_owed: Array,
        starts: Array,
        error_range: Array,
        idle_rate: float,
        resting_rate: float,
        dt: float,
    ) -> None:
        purkinje = x[error_range.size :]
        for j in range(out.size):
            out[j] = 0
        for output in range(error_range.size):
            error = x[output] / error_range[output]
            if not math.isfinite(error):
                raise SimulationError(
                    "The error of a Microcomplex is NaN or infinite. Check what is "
                    "connected to its `error`."
                )
            activity = _mean(purkinje[starts[2 * output] : starts[2 * output + 2]])
            rate = idle_rate * (1 + PAIR_RELEASE * (activity / resting_rate - 1))
            for zone in (2 * output, 2 * output + 1):
                # Too little output calls for LTD in the zone that would raise it.
                drive = min(max(error if zone % 2 else -error, -1), 1)
                first, end = starts[zone], starts[zone + 1]
                phase[zone] += (end - first) * rate * (1 + drive) * dt
                while phase[zone] >= 1:
                    phase[zone] -= 1
                    cell = first + _take_turn(
                        turns_owed[first:end], purkinje[first:end]
                    )
                    if purkinje[cell] >= 0:
                        out[cell] += 1 / dt


@inline
def _mean(rates: Array) -> float:
    total = 0.0
    for j in range(rates.size):
        total += rates[j] if rates[j] > 0 else 0
    return total / rates.size


@inline
def _take_turn(turns_owed: Array, purkinje: Array) -> int:
    """Which cell of a zone fires."""
    share = 1 / turns_owed.size
    chosen, best = 0, -np.inf
    for j in range(turns_owed.size):
        turns_owed[j] += share * (1 - turns_owed[j] / MEMORY)
        claim = turns_owed[j] + CELL_RELEASE * max(purkinje[j], 0)
        if claim > best:
            chosen, best = j, claim
    turns_owed[chosen] -= 1
    return chosen
