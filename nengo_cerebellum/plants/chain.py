"""The 10-DoF shoulder girdle and right arm of Bockemühl and Dürr.

Positions are in the trunk's frame: x points right, y forward and z up, from the
inner end of the collarbone. Each segment swings away from its zero direction and
then rolls about itself. Unlike Euler angles, a swing has no gimbal lock within a
joint's range, so nearby postures have nearby angles, as PCA requires.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from nengo_cerebellum.compiled import KernelProcess, kernel

JOINTS = (
    "collarbone_protraction",
    "collarbone_elevation",
    "collarbone_roll",
    "shoulder_sweep",
    "shoulder_lift",
    "shoulder_roll",
    "elbow_flexion",
    "forearm_supination",
    "wrist_deviation",
    "wrist_extension",
)
N_JOINTS = len(JOINTS)

# For each segment, the joints that swing it forward, swing it up and roll it.
_NONE = -1
_SEGMENT_JOINTS = ((0, 1, 2), (3, 4, 5), (6, _NONE, 7), (8, 9, _NONE))
# The upper arm's zero is level and 45° forward, near the middle of its range.
_ZERO_SWEEP = (0.0, math.pi / 4, 0.0, 0.0)


@dataclass(frozen=True)
class Chain:
    """One subject's segment lengths, in metres.

    ``hand`` runs from the wrist to the end-effector, the middle of the palm.
    Postures are arrays of shape (..., 10), in radians and the order of `JOINTS`.
    """

    collarbone: float = 0.17
    upper_arm: float = 0.31
    forearm: float = 0.26
    hand: float = 0.05

    def __post_init__(self) -> None:
        for name, length in vars(self).items():
            if not 0 < length < 2:
                raise ValueError(
                    f"The {name} length is {length}; give it in metres, "
                    "above 0 and under 2."
                )

    @property
    def lengths(self) -> np.ndarray:
        """The four lengths, from the trunk outward."""
        return np.array(astuple(self), dtype=float)

    def points(self, postures: ArrayLike) -> np.ndarray:
        """Origin, shoulder, elbow, wrist and hand, of shape (..., 5, 3)."""
        return self._sweep(postures)[0]

    def position(self, postures: ArrayLike) -> np.ndarray:
        """The hand's position, of shape (..., 3)."""
        return self.points(postures)[..., -1, :]

    def jacobian(self, postures: ArrayLike) -> np.ndarray:
        """The hand's displacement per radian of each joint, of shape (..., 3, 10)."""
        return self._sweep(postures)[1]

    def _sweep(self, postures: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        angles = np.array(postures, dtype=float, order="C")
        if angles.shape[-1:] != (N_JOINTS,) or not np.isfinite(angles).all():
            raise ValueError(
                f"A posture is {N_JOINTS} finite angles along the last axis; "
                f"got an array of shape {angles.shape}."
            )
        points, jacobians = _sweep(self.lengths, angles.reshape(-1, N_JOINTS))
        batch = angles.shape[:-1]
        return points.reshape(*batch, 5, 3), jacobians.reshape(*batch, 3, N_JOINTS)


@kernel
def _turn(frame: np.ndarray, moved: int, toward: int, cos: float, sin: float) -> None:
    """Rotate a frame, whose rows are its axes, turning one axis toward another."""
    for k in range(3):
        a, b = frame[moved, k], frame[toward, k]
        frame[moved, k], frame[toward, k] = cos * a + sin * b, cos * b - sin * a


@kernel
def kinematics(
    lengths: np.ndarray, posture: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the points (5, 3), hand Jacobian (3, 10) and segment fronts (4, 3).

    A segment's front is the unit vector that shows its roll: forward on the
    collarbone at zero, and toward the thumb on the forearm and hand.
    """
    points, fronts = np.zeros((5, 3)), np.empty((4, 3))
    frame = np.eye(3)  # rows: along the segment, its front, its top
    spin = np.empty((N_JOINTS, 3))  # angular velocity per unit rate of each joint
    for segment, (sweep, lift, roll) in enumerate(_SEGMENT_JOINTS):
        forward = posture[sweep]
        up = 0.0 if lift == _NONE else posture[lift]
        swing = max(math.sqrt(forward**2 + up**2), 1e-12)
        cos, sin = 1.0, 0.0  # of the swing's heading
        if swing > 1e-12:
            cos, sin = forward / swing, up / swing
        zero = _ZERO_SWEEP[segment]
        if zero:
            _turn(frame, 0, 1, math.cos(zero), math.sin(zero))
        _turn(frame, 1, 2, cos, sin)
        cos_swing, sin_swing = math.cos(swing), math.sin(swing)
        along, across = (1 - cos_swing) / swing, sin_swing / swing
        for k in range(3):
            veer = along * frame[0, k] - across * frame[1, k]
            spin[sweep, k] = cos * frame[2, k] - sin * veer
            if lift != _NONE:
                spin[lift, k] = sin * frame[2, k] + cos * veer
        _turn(frame, 0, 1, cos_swing, sin_swing)
        _turn(frame, 1, 2, cos, -sin)
        if roll != _NONE:
            _turn(frame, 1, 2, math.cos(posture[roll]), math.sin(posture[roll]))
        for k in range(3):
            points[segment + 1, k] = points[segment, k] + lengths[segment] * frame[0, k]
            fronts[segment, k] = frame[1, k]
            if roll != _NONE:
                spin[roll, k] = frame[0, k]

    jacobian = np.empty((3, N_JOINTS))
    for segment, joints in enumerate(_SEGMENT_JOINTS):
        for joint in joints:
            if joint != _NONE:
                for k in range(3):  # spin × lever
                    i, j = (k + 1) % 3, (k + 2) % 3
                    jacobian[k, joint] = spin[joint, i] * (
                        points[4, j] - points[segment, j]
                    ) - spin[joint, j] * (points[4, i] - points[segment, i])
    return points, jacobian, fronts


@kernel
def _sweep(lengths: np.ndarray, postures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = np.empty((len(postures), 5, 3))
    jacobians = np.empty((len(postures), 3, N_JOINTS))
    for i in range(len(postures)):
        pose = kinematics(lengths, postures[i])
        points[i], jacobians[i] = pose[0], pose[1]
    return points, jacobians


class ChainProcess(KernelProcess):
    """From a posture to x, y and z of shoulder, elbow, wrist and hand."""

    def __init__(self, chain: Chain):
        super().__init__(size_in=N_JOINTS, size_out=12)
        self.chain = chain

    def constants(self, dt: float) -> tuple[np.ndarray]:
        return (self.chain.lengths,)

    @staticmethod
    @kernel
    def step(posture: np.ndarray, out: np.ndarray, lengths: np.ndarray) -> None:
        points = kinematics(lengths, posture.copy())[0]
        for i in range(len(out)):
            out[i] = points[1 + i // 3, i % 3]
