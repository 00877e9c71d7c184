"""One reach, and the standard series of them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nengo_cerebellum.arms.fields import NO_FIELD, Field, curl_field
from nengo_cerebellum.arms.two_link import HOME, Body, Pair, hand_at
from nengo_cerebellum.tasks.trials import MAX_TRIALS, Lesion, Rest, shuffled_cycles
from nengo_cerebellum.validation import check_count

DIRECTIONS = 8
DISTANCE = 0.1  # m
CURL = 13.0  # N s/m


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
    joint_field
        A field on the joints: torque per joint rate, in N m s/rad.
    channel
        Stiff walls keep the hand on the straight line to the target.
    rotation
        The cursor is turned about the start by this angle, counter-clockwise.
    clamp
        The cursor goes at this angle from the target, wherever the hand goes.
    feedback
        The cursor is shown. Only a task with `Aiming` looks at it.
    """

    start: Pair
    target: Pair
    field: Field = NO_FIELD
    payload: float = 0.0
    jump: Jump | None = None
    push: Push | None = None
    frozen: bool = False
    imagined: bool = False
    joint_field: Field = NO_FIELD
    channel: bool = False
    rotation: float = 0.0
    clamp: float | None = None
    feedback: bool = True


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
    turns = shuffled_cycles(DIRECTIONS, count, np.random.default_rng(seed))
    start = hand_at(Body(), posture)
    return [
        Reach(start, toward(start, turn * 2 * np.pi / DIRECTIONS), field, payload)
        for turn in turns
    ]


def toward(start: Pair, direction: float, distance: float = DISTANCE) -> Pair:
    """The point at a ``direction`` from ``start``, counter-clockwise from +x."""
    return (
        start[0] + distance * math.cos(direction),
        start[1] + distance * math.sin(direction),
    )
