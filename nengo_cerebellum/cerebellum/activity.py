"""A short look at microcomplexes' cells, where a probe would record a whole run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import nengo
import numpy as np
from nengo.exceptions import SimulatorClosed, ValidationError
from scipy.sparse import csc_array

from nengo_cerebellum.cerebellum.lesion import POPULATIONS
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.validation import check_instance

WITH_VOLTAGE = "granule", "purkinje", "nuclei"
VOLTAGE_CELLS = 2000  # per population


@dataclass(frozen=True)
class Spikes:
    """A population's spikes as events: each has a ``step`` and a ``cell``.

    ``t`` has the time of every step that was watched, and ``dt`` their spacing.
    """

    step: Array
    cell: Array
    n_cells: int
    t: Array
    dt: float

    @property
    def times(self) -> Array:
        """The time of each spike."""
        return self.t[self.step]

    @property
    def rates(self) -> Array:
        """Each cell's mean rate, in Hz."""
        return np.bincount(self.cell, minlength=self.n_cells) / (self.t.size * self.dt)

    def trains(self, cells: Array) -> Array:
        """The steps × ``cells`` that a Probe would give."""
        events = np.full(self.step.size, 1 / self.dt), (self.step, self.cell)
        return csc_array(events, (self.t.size, self.n_cells))[:, cells].toarray()


class Activity(NamedTuple):
    """By population: `Spikes`, and the first cells' voltages as steps × cells."""

    spikes: dict[str, Spikes]
    voltage: dict[str, Array]


def watch(
    sim: nengo.Simulator,
    circuits: Sequence[Microcomplex],
    t: Array,
    populations: Collection[str] = POPULATIONS,
    voltages: bool = False,
) -> list[Activity]:
    """Run on for a step at each of the times ``t``, and record each circuit's cells."""
    for circuit in circuits:
        check_instance(circuit, Microcomplex, "circuit")
        if circuit not in sim.model.params:
            raise ValidationError("Is not part of this simulator's model", "circuit")
    if sim.closed:
        raise SimulatorClosed("Look at the cells inside the Simulator's `with` block.")

    def signals(key: tuple[int, str]) -> dict[str, Any]:
        return sim.model.sig[circuits[key[0]].spikes(key[1])]

    def live(key: tuple[int, str], name: str) -> Array:
        return sim.signals[signals(key)[name]]

    keys = [(i, name) for i in range(len(circuits)) for name in populations]
    outputs: dict[Any, Any] = {key: (live(key, "out"), [], []) for key in keys}
    charged = [key for key in keys if voltages and key[1] in WITH_VOLTAGE]
    charged = [key for key in charged if "voltage" in signals(key)]
    now = {key: live(key, "voltage")[:VOLTAGE_CELLS] for key in charged}
    kept = {key: np.empty((t.size, now[key].size), np.float32) for key in charged}
    for step in range(t.size):
        sim.step()
        for output, cells, heights in outputs.values():
            cells.append((output > 0).nonzero()[0])
            heights.append(output[cells[-1]])
        for key in charged:
            kept[key][step] = now[key]

    activity = [Activity({}, {}) for _ in circuits]
    for (i, name), (output, cells, heights) in outputs.items():
        steps = np.repeat(np.arange(t.size), list(map(len, cells)))
        counts = np.rint(np.concatenate(heights) * sim.dt).astype(int)
        events = np.repeat([steps, np.concatenate(cells)], counts, 1).astype(np.int32)
        activity[i].spikes[name] = Spikes(events[0], events[1], output.size, t, sim.dt)
    for (i, name), voltage in kept.items():
        activity[i].voltage[name] = voltage
    return activity
