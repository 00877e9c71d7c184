"""The planner's corrections to a movement under way."""

import math

import nengo
import numpy as np

from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port

GAIN = (55.0, 3.8)  # at the shoulder: N m/rad and N m s/rad
FULL_GAIN_HORIZON = 0.1  # s
# The light forearm answers fastest, and would be the first to oscillate.
JOINT_SHARES = np.array([[1.0, 0.24], [0.24, 0.33]])
STRONGEST = 4.0  # N m
TRUSTED_ERROR = 0.2  # share of the naive error up to which trust is full
LEAST_TRUST = 0.25
MEMORY = 5.0  # s of errors on which trust rests

DEVIATION, ERROR, NAIVE_ERROR, PAUSE, SIZE_IN = 0, 4, 6, 8, 9


def default_gain(horizon: float) -> tuple[float, float]:
    """`GAIN`, for a loop that is slowed to suit a longer ``horizon`` of prediction."""
    pace = min(FULL_GAIN_HORIZON / horizon, 1)
    return GAIN[0] * pace**2, GAIN[1] * pace**2


class Steering(nengo.Node):
    """A torque against the ``deviation`` of the estimated joints from the plan.

    Steering turns wrong estimates into wrong torques. So the gain is scaled by trust,
    which grows as the forward model's recent ``error`` in the angles shrinks against
    the ``naive_error`` of constant velocity. 1 into ``pause`` keeps trust as it is.
    Unless the estimate ``predicts``, the gain is used in full.
    """

    deviation, error = Port(DEVIATION, 4), Port(ERROR, 2)
    naive_error, pause = Port(NAIVE_ERROR, 2), Port(PAUSE)

    def __init__(self, gain: Array, predicts: bool):
        impedance = np.kron(gain, JOINT_SHARES)
        super().__init__(
            _Correction(impedance, LEAST_TRUST if predicts else 1.0), label="steering"
        )


class _Correction(KernelProcess):
    def __init__(self, impedance: Array, least_trust: float):
        super().__init__(SIZE_IN, 2)
        self.impedance, self.least_trust = impedance, least_trust

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"means": np.zeros(2)}

    def constants(self, dt: float) -> tuple[Array, float, float]:
        return self.impedance, self.least_trust, dt / MEMORY

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        means: Array,
        impedance: Array,
        least_trust: float,
        rate: float,
    ) -> None:
        if x[PAUSE] < 0.5:
            for i, first in enumerate((ERROR, NAIVE_ERROR)):
                means[i] += rate * (math.hypot(x[first], x[first + 1]) - means[i])
        relative_error = (means[0] + 1e-9) / (means[1] + 1e-9)
        trust = min(max(TRUSTED_ERROR / relative_error, least_trust), 1)
        for joint in range(2):
            torque = 0.0
            for k in range(4):
                torque -= trust * impedance[joint, k] * x[DEVIATION + k]
            out[joint] = min(max(torque, -STRONGEST), STRONGEST)
