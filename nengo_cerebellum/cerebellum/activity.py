"""A short look at a microcomplex's cells, where a probe would record a whole run."""

from typing import NamedTuple

import nengo
import numpy as np
from nengo.exceptions import SimulatorClosed, ValidationError

from nengo_cerebellum.cerebellum.lesion import POPULATIONS
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.validation import check_instance

WATCHED_CELLS = 2000  # per population


class Activity(NamedTuple):
    """Steps × cells, by population."""

    spikes: dict[str, Array]
    voltage: dict[str, Array]


def watch(sim: nengo.Simulator, circuit: Microcomplex, steps: int) -> Activity:
    """Run on for ``steps``, and record the first cells of each population."""
    check_instance(circuit, Microcomplex, "circuit")
    if circuit not in sim.model.params:
        raise ValidationError("Is not part of this simulator's model", "circuit")
    if sim.closed:
        raise SimulatorClosed("Look at the cells inside the Simulator's `with` block.")

    def signal(population: str, name: str) -> Array:
        cells = getattr(circuit, population)
        values = sim.signals[sim.model.sig[getattr(cells, "neurons", cells)][name]]
        return values[:WATCHED_CELLS]

    live = Activity(
        {name: signal(name, "out") for name in POPULATIONS},
        {name: signal(name, "voltage") for name in ("granule", "purkinje", "nuclei")},
    )
    kept = Activity({}, {})
    for step in range(steps):
        sim.step()
        for now, record in zip(live, kept, strict=True):
            for name, values in now.items():
                if step == 0:
                    record[name] = np.empty((steps, values.size), np.float32)
                record[name][step] = values
    return kept
