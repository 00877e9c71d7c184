"""One arm's recorded motion, in the same form whatever file it came from."""

from dataclasses import dataclass, field

import numpy as np

# Of the forearm's length: how far the middle of the palm lies beyond the wrist.
PALM_SHARE = 0.2


@dataclass
class Recording:
    """An arm in the trunk's frame, in metres. A left arm is mirrored into a right.

    Frames in a gap hold NaN, and so do ``fronts`` that the file does not show.
    """

    time: np.ndarray  # (frames,), s
    points: np.ndarray  # (frames, 5, 3): origin, shoulder, elbow, wrist, hand
    fronts: np.ndarray  # (frames, 2, 3): collarbone's front, toward the thumb
    notes: list[str] = field(default_factory=list)  # what had to be assumed
    name: str = ""
    side: str = "right"

    @property
    def hand(self) -> np.ndarray:
        """The middle of the palm, of shape (frames, 3)."""
        return self.points[:, -1]

    @property
    def lengths(self) -> np.ndarray:
        """The median lengths of collarbone, upper arm, forearm and hand."""
        return np.nanmedian(
            np.linalg.norm(np.diff(self.points, axis=1), axis=2), axis=0
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors scaled to length 1, or NaN if they have none."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 0, length, np.nan)


def trunk_axes(forward: np.ndarray, up: np.ndarray, side: str) -> np.ndarray:
    """Rows that point outward on this ``side``, forward and exactly ``up``."""
    up = unit(up)
    right = unit(np.cross(forward, up))
    outward = right if side == "right" else -right
    return np.stack([outward, np.cross(up, right), up], axis=-2)


def in_trunk_frame(
    time: np.ndarray,
    axes: np.ndarray,
    points: list[np.ndarray],
    fronts: list[np.ndarray | None],
) -> Recording:
    """Express five ``points`` and two ``fronts`` along ``axes``, from the first."""
    unseen = np.full_like(points[0], np.nan)
    directions = np.stack([unseen if f is None else unit(f) for f in fronts], axis=1)
    turn = np.swapaxes(axes, -1, -2)
    relative = np.stack(points, axis=1) - points[0][:, None]
    return Recording(time, relative @ turn, directions @ turn)
