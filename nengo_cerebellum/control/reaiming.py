"""Deliberate re-aiming. It is a rule on each trial's outcome, and has no cerebellum."""

import math

import nengo
import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port
from nengo_cerebellum.validation import check_number

NOTICED = math.radians(8)  # between cursor and hand; less goes unnoticed
MEMORY_RATE = 0.07  # share of full familiarity that a perfect trial adds
MEMORY_WIDTH = math.radians(8)  # standard deviation over which rotations seem alike
MEMORIES = 72  # rotations, all round
REPORT_GAIN = 1.5  # on the rate, of having to say where one aims


class Reaiming(nengo.Node):
    """Gives the angle from the target at which the subject means to reach.

    After a reach whose cursor missed by e, and was turned from the hand by r,

        aim ← (1 - ``forgetting``) aim - (``rate`` + F(r) (``recall`` - ``rate``)) e.

    The familiarity F of a rotation grows from 0 to 1 while aiming makes up for it, and
    is never lost: hence savings. If r has shrunk since the last reach, the aim first
    shrinks in proportion, at most to 0. An r of under 8° is not corrected for.

    Inputs: ``outcome``, which is whether there is one yet, e, and r; ``told``, which is
    whether the aim is prescribed, that aim, and whether it has to be reported; and
    ``freeze``. A prescribed aim leaves the subject's own as it was.
    """

    outcome, told, freeze = Port(0, 3), Port(3, 3), Port(6)

    def __init__(
        self,
        rate: float = 0.0,
        forgetting: float = 0.0,
        recall: float = 0.0,
        label: str = "re-aiming",
    ):
        shares = {"rate": rate, "forgetting": forgetting, "recall": recall}
        for name, share in shares.items():
            check_number(share, name, 0, 1)
        super().__init__(_Strategy(*shares.values()), label=label)


class _Strategy(KernelProcess):
    def __init__(self, *shares: float):
        super().__init__(7, 1)
        self.shares = shares

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {
            "aim": np.zeros(1),
            "last": np.zeros(2),  # whether there was an outcome, and its rotation
            "known": np.zeros(MEMORIES),
        }

    def constants(self, dt: float) -> tuple[float, ...]:
        return tuple(map(float, self.shares))

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        aim: Array,
        last: Array,
        known: Array,
        rate: float,
        forgetting: float,
        recall: float,
    ) -> None:
        miss, rotation, prescribed, reported = x[1], x[2], x[3], x[5]
        learns, last[0] = x[0] > last[0] and not prescribed and x[6] < 1, x[0]
        if learns:
            remains = min(max(rotation / last[1], 0), 1) if last[1] else 1
            aim[0] *= remains * (1 - forgetting)
            last[1] = rotation
        if learns and abs(rotation) > NOTICED:
            spacing = 2 * math.pi / MEMORIES
            rate = min(rate * REPORT_GAIN, 1) if reported else rate
            rate += known[round(rotation / spacing) % MEMORIES] * max(recall - rate, 0)
            aim[0] = min(max(aim[0] - rate * miss, -math.pi), math.pi)
            success = max(1 - abs(miss / rotation), 0)
            for i in range(MEMORIES):
                alike = (math.cos(i * spacing - rotation) - 1) / MEMORY_WIDTH**2
                known[i] += MEMORY_RATE * success * math.exp(alike) * (1 - known[i])
        out[0] = x[4] if prescribed else aim[0]
