"""What the experimenter does: reaches, rests and lesions, in order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nengo_cerebellum.arms.fields import NO_FIELD, Field, curl_field
from nengo_cerebellum.arms.two_link import HOME, Body, Pair, hand_at
from nengo_cerebellum.validation import check_count

DIRECTIONS = 8
DISTANCE = 0.1  # m
CURL = 13.0  # N s/m
MAX_TRIALS = 20_000


@dataclass(frozen=True)
class Jump:
    """The target moves to ``target`` (m), ``time`` seconds after movement onset."""

    time: float
    target: Pair


@dataclass(frozen=True)
class Push:
    """A ``force`` (N) on the hand, from ``time`` seconds after movement onset."""

    time: float
    force: Pair
    duration: float = 0.05


@dataclass(frozen=True)
class Reach:
    """The hand is placed at ``start``, let go, and sent to ``target`` (m).

    Attributes
    ----------
    frozen
        Plasticity is off.
    imagined
        The arm rests, and the inverse model rehearses against the forward model.
    """

    start: Pair
    target: Pair
    field: Field = NO_FIELD
    payload: float = 0.0
    jump: Jump | None = None
    push: Push | None = None
    frozen: bool = False
    imagined: bool = False


@dataclass(frozen=True)
class Rest:
    """The arm is left alone for ``seconds``, with plasticity on."""

    seconds: float


@dataclass(frozen=True)
class Lesion:
    """From here on, ``share`` of a population of one internal model is silent."""

    model: str
    population: str = "nuclei"
    share: float = 1.0


Trial = Reach | Rest | Lesion


def centre_out(
    count: int,
    seed: int | None = None,
    field: Field = curl_field(CURL),
    payload: float = 0.0,
    posture: ArrayLike = HOME,
) -> list[Reach]:
    """The standard task: 10 cm reaches in 8 directions, in shuffled cycles."""
    check_count(count, "trials", 1, MAX_TRIALS)
    rng = np.random.default_rng(seed)
    cycles = [rng.permutation(DIRECTIONS) for _ in range(0, count, DIRECTIONS)]
    angles = np.concatenate(cycles)[:count] * 2 * np.pi / DIRECTIONS
    x, y = hand_at(Body(), posture)
    targets = zip(
        x + DISTANCE * np.cos(angles), y + DISTANCE * np.sin(angles), strict=True
    )
    return [Reach((x, y), target, field, payload) for target in targets]
