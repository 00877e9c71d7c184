"""What the trials of either arm share: rests, lesions and the order of targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import nengo
import numpy as np
from nengo.exceptions import ValidationError

from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.validation import check_choice, check_instance, check_number

MAX_TRIALS = 20_000
MAX_REST = 86_400  # s
POINTING_MODEL = "aiming"  # what a `Lesion` calls the synergy arm's microcomplex


@dataclass(frozen=True)
class Rest:
    """The arm is left alone for ``seconds``, with plasticity on."""

    seconds: float

    def __post_init__(self) -> None:
        check_number(self.seconds, "seconds", 0.001, MAX_REST)


@dataclass(frozen=True)
class Lesion:
    """From here on, ``share`` of a population of one internal model is silent."""

    model: str
    population: str = "nuclei"
    share: float = 1.0


def add_lesions(
    trials: Sequence[object],
    onsets: Sequence[float],
    circuits: Mapping[str, Microcomplex],
    seed: int | None,
) -> None:
    """Make each `Lesion` among ``trials`` happen to its circuit, at its onset."""
    for i, (trial, onset) in enumerate(zip(trials, onsets, strict=True)):
        if isinstance(trial, Lesion):
            check_choice(trial.model, "model", circuits)
            circuit = circuits[trial.model]
            circuit.lesion(trial.population, trial.share, onset, (seed or 0) + i)


def check_fresh(sim: nengo.Simulator) -> None:
    """Refuse a simulator that is past the first trial's start."""
    check_instance(sim, nengo.Simulator, "sim")
    if sim.n_steps:
        raise ValidationError("Has already run. Call its `reset` first", "sim")


def shuffled_cycles(size: int, count: int, rng: np.random.Generator) -> list[int]:
    """``count`` indices below ``size``; each comes once before any comes again."""
    cycles = (rng.permutation(size).tolist() for _ in range(0, count, size))
    return [index for cycle in cycles for index in cycle][:count]
