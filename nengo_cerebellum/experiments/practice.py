"""Makes subjects adults, whose internal models have learned their own arm.

That takes longer than many an experiment, and is the same for all subjects of one. So
it is simulated once, and each subject starts from the synapses that it left.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from nengo_cerebellum.cerebellum.saved_weights import learned_state, restore_state
from nengo_cerebellum.experiments.reaches import Reach, toward
from nengo_cerebellum.experiments.reaching import ReachingTask
from nengo_cerebellum.experiments.subject import Subject
from nengo_cerebellum.plants.planar_arm import PlanarArm
from nengo_cerebellum.plants.two_link import Body, Pair, hand_at, is_reachable
from nengo_cerebellum.simulator.simulator import Simulator

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # steps of it cover the circle evenly
POSTURES = 4  # more than these share the practice of so many


def practise(
    task: ReachingTask,
    subject: Subject,
    postures_deg: Iterable[Pair],
    distance: float,
    plant: PlanarArm | None = None,
) -> None:
    """Give ``task`` what unloaded reaches all round each of these postures teach."""
    if subject.practice and subject.internal_models:
        postures = tuple(sorted(set(postures_deg)))
        states = _learned(subject.child, postures, distance, task.loop.duration, plant)
        for name, state in states.items():
            restore_state(task.circuits[name], *state)


@lru_cache(maxsize=4)
def _learned(
    child: Subject,
    postures_deg: tuple[Pair, ...],
    distance: float,
    duration: float,
    plant: PlanarArm | None,
) -> dict[str, Any]:
    body, reaches = plant.body if plant else Body(), []
    for n in range(child.practice * min(len(postures_deg), POSTURES)):
        turn, posture = divmod(n, len(postures_deg))
        start = hand_at(body, np.radians(postures_deg[posture]))
        if is_reachable(body, target := toward(start, turn * GOLDEN_ANGLE, distance)):
            reaches.append(Reach(start, target))
    options = child.options_for(distance, duration, plant)
    del options["fading"]
    task = ReachingTask(reaches, 0, **options)
    with Simulator(task, child.dt, progress_bar=False) as sim:
        for _ in task.records(sim, 1, window=(0, 0)):
            pass
        return {name: learned_state(sim, cb) for name, cb in task.circuits.items()}
