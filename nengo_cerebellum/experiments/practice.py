"""Makes subjects adults, whose internal models have learned their own arm.

That takes longer than many an experiment, and is the same for all subjects of one. So
it is simulated once, and each subject starts from the synapses that it left.
"""

import math
import warnings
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
JUDGED, CLUMSY = 24, math.radians(4)  # the last reaches, and a miss to warn of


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
        duration = task.loop.duration
        states, miss = _learned(subject.child, postures, distance, duration, plant)
        if miss > CLUMSY:
            warnings.warn(
                f"After practice, subjects still set out {math.degrees(miss):.1f}° RMS "
                "off their aim. A longer duration, more practice or the default rule "
                "may help.",
                stacklevel=2,
            )
        for name, state in states.items():
            restore_state(task.circuits[name], *state)


@lru_cache(maxsize=4)
def _learned(
    child: Subject,
    postures_deg: tuple[Pair, ...],
    distance: float,
    duration: float,
    plant: PlanarArm | None,
) -> tuple[dict[str, Any], float]:
    """Each circuit's state, and the RMS angle by which the last reaches missed."""
    body, reaches = plant.body if plant else Body(), []
    for n in range(child.practice * min(len(postures_deg), POSTURES)):
        turn, posture = divmod(n, len(postures_deg))
        start = hand_at(body, np.radians(postures_deg[posture]))
        if is_reachable(body, target := toward(start, turn * GOLDEN_ANGLE, distance)):
            reaches.append(Reach(start, target))
    options = child.options_for(distance, duration, plant)
    del options["fading"]
    task, angles = ReachingTask(reaches, 0, **options), np.empty(0)
    with Simulator(task, child.dt, progress_bar=False) as sim:
        for reached in task.batches(sim, JUDGED):
            angles = np.append(angles, reached.hand_angle)[-JUDGED:]
        states = {name: learned_state(sim, cb) for name, cb in task.circuits.items()}
    return states, math.sqrt(np.mean(angles**2))
