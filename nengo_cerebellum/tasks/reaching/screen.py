"""The screen, on which a cursor may or may not show where the hand is."""

import math

import nengo

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port

JUDGED_AT = 1 / 3  # of the way to the target; from there on a reach has a direction

HAND, CUE, ANGLE, CLAMPED, SHOWN, SIZE_IN = 0, 2, 4, 5, 6, 7
FELT, SEEN, VISIBLE, UNDER_WAY, SIZE_OUT = range(5)


class Screen(nengo.Node):
    """Gives the directions of the hand and of the cursor, as angles from the target.

    Inputs: ``hand`` and ``cue``, the ways from the start to the hand and to the
    target; and ``cursor``: its angle, whether that is a clamp, and whether it shows.
    """

    hand, cue, cursor = Port(HAND, 2), Port(CUE, 2), Port(ANGLE, 3)

    def __init__(self) -> None:
        super().__init__(_Showing(SIZE_IN, SIZE_OUT), label="screen")


class _Showing(KernelProcess):
    @staticmethod
    @kernel
    def step(x: Array, out: Array) -> None:
        hand, cue = complex(x[HAND], x[HAND + 1]), complex(x[CUE], x[CUE + 1])
        turned = hand * cue.conjugate()
        out[FELT] = math.atan2(turned.imag, turned.real)
        out[SEEN] = x[ANGLE] if x[CLAMPED] else x[ANGLE] + out[FELT]
        out[VISIBLE] = x[SHOWN]
        out[UNDER_WAY] = abs(hand) >= JUDGED_AT * abs(cue) > 0
