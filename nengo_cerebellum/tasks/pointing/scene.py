"""What the experimenter puts between eye and arm: glasses and a tool."""

import math

import nengo
import numpy as np
from numpy.typing import ArrayLike

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port

EYE = (0.0, 0.08, 0.2)  # m, between an adult's eyes, in the trunk's frame


def bearing(points: ArrayLike) -> tuple[Array, Array]:
    """Azimuth (counter-clockwise from ahead) and elevation, seen from the eye."""
    right, forward, up = np.moveaxis(np.subtract(points, EYE), -1, 0)
    return np.arctan2(-right, forward), np.arctan2(up, np.hypot(right, forward))


class Glasses(nengo.Node):
    """Where ``point`` appears: turned about the eye by ``prism``, then shifted."""

    point, prism, shift = Port(0, 3), Port(3), Port(4, 3)

    def __init__(self, label: str):
        super().__init__(_Optics(7, 3), label=label)


class _Optics(KernelProcess):
    @staticmethod
    @kernel
    def step(x: Array, out: Array) -> None:
        right, forward = x[0] - EYE[0], x[1] - EYE[1]
        cos, sin = math.cos(x[3]), math.sin(x[3])
        out[0] = x[4] + EYE[0] + cos * right - sin * forward
        out[1] = x[5] + EYE[1] + sin * right + cos * forward
        out[2] = x[6] + x[2]


class Tool(nengo.Node):
    """The tip of a stick of some ``length`` that continues from wrist to hand."""

    wrist_and_hand, length = Port(0, 6), Port(6)

    def __init__(self, hand_length: float):
        super().__init__(_Extension(hand_length), label="tip")


class _Extension(KernelProcess):
    def __init__(self, hand_length: float):
        super().__init__(7, 3)
        self.hand_length = hand_length

    def constants(self, dt: float) -> tuple[float]:
        return (self.hand_length,)

    @staticmethod
    @kernel
    def step(x: Array, out: Array, hand_length: float) -> None:
        for i in range(3):
            out[i] = x[3 + i] + (x[3 + i] - x[i]) * x[6] / hand_length
