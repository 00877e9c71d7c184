"""The eyelid and the eye, each with one degree of freedom."""

import math

import nengo
import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.plants.plant import Plant
from nengo_cerebellum.wiring import ONE_STEP, ports, relay, wire

AIM_TAU = 0.03  # s over which the burst generator gathers its command
BURST_TAU = 0.008  # s
TOP_SPEED = math.radians(500)  # per s


class LaggingPlant(Plant):
    """Its state follows the command with the time constant ``tau``, in seconds."""

    def __init__(self, command_scale: float, tau: float, label: str):
        super().__init__(command_scale, label)
        with self:
            self.state = relay(1, "state")
            nengo.Connection(self.command, self.state, synapse=tau)


class SaccadingEye(Plant):
    """While ``go`` is 1, a burst turns the eye to the commanded angle, in radians.

    Between bursts the eye stays where it is. ``hold`` puts it straight ahead.
    """

    def __init__(self, command_scale: float):
        super().__init__(command_scale, "eye")
        with self:
            self.state = nengo.Node(_Burst(3, 1), label="burst generator")
            command, self.perturbations["go"], self.hold = ports(self.state, 1, 1, 1)
            wire(self.command, command, delay=ONE_STEP)


class _Burst(KernelProcess):
    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"aim": np.zeros(1), "angle": np.zeros(1)}

    def constants(self, dt: float) -> tuple[float]:
        return (dt,)

    @staticmethod
    @kernel
    def step(x: Array, out: Array, aim: Array, angle: Array, dt: float) -> None:
        aim[0] += (x[0] - aim[0]) * dt / AIM_TAU
        speed = min(max((aim[0] - angle[0]) / BURST_TAU, -TOP_SPEED), TOP_SPEED)
        angle[0] = (angle[0] + x[1] * speed * dt) * (1 - x[2])
        out[0] = angle[0]
