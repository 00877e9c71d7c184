"""The planner's corrections to a movement under way."""

import nengo
import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port

GAIN = (36.0, 4.0)  # at the shoulder: N m/rad and N m s/rad
FULL_GAIN_HORIZON = 0.1  # s
# The light forearm answers fastest, and would be the first to oscillate.
JOINT_SHARES = np.array([[1.0, 0.24], [0.24, 0.24]])
STRONGEST = 4.0  # N m
LEAST_TRUST = 0.33
MEMORY = 3.0  # s of errors on which trust rests

DEVIATION, ERROR, NAIVE_ERROR, PAUSE, SIZE_IN = 0, 4, 6, 8, 9


def default_gain(horizon: float) -> tuple[float, float]:
    """`GAIN`, for a loop that is slowed to suit a longer ``horizon`` of prediction."""
    pace = min(FULL_GAIN_HORIZON / horizon, 1)
    return GAIN[0] * pace**2, GAIN[1] * pace**2


class Steering(nengo.Node):
    """A torque against the ``deviation`` of the estimated joints from the plan.

    The gain would be unstable on stale or wrong estimates. So it is scaled by trust:
    the share of the ``naive_error`` in the joints' rates that the forward model's
    ``error`` has lately been free of. 1 into ``pause`` keeps trust as it is.
    """

    deviation, error = Port(DEVIATION, 4), Port(ERROR, 2)
    naive_error, pause = Port(NAIVE_ERROR, 2), Port(PAUSE)

    def __init__(self, gain: Array):
        impedance = np.kron(gain, JOINT_SHARES)
        super().__init__(_Correction(impedance), label="steering")


class _Correction(KernelProcess):
    def __init__(self, impedance: Array):
        super().__init__(SIZE_IN, 2)
        self.impedance = impedance

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"mean_squares": np.zeros(2)}

    def constants(self, dt: float) -> tuple[Array, float]:
        return self.impedance, dt / MEMORY

    @staticmethod
    @kernel
    def step(
        x: Array, out: Array, mean_squares: Array, impedance: Array, rate: float
    ) -> None:
        if x[PAUSE] < 0.5:
            for i, first in enumerate((ERROR, NAIVE_ERROR)):
                mean_squares[i] += rate * (
                    x[first] ** 2 + x[first + 1] ** 2 - mean_squares[i]
                )
        skill = max(1 - mean_squares[0] / max(mean_squares[1], 1e-12), 0)
        trust = LEAST_TRUST + (1 - LEAST_TRUST) * skill
        for joint in range(2):
            torque = 0.0
            for k in range(4):
                torque -= trust * impedance[joint, k] * x[DEVIATION + k]
            out[joint] = min(max(torque, -STRONGEST), STRONGEST)
