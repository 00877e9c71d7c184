"""What a file holds, before anything is known about its arm."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation


@dataclass
class Points:
    """Markers, or the joints of a skeleton: positions of shape (frames, 3), by name."""

    time: np.ndarray | None  # s; None if the file has no clock
    positions: dict[str, np.ndarray]  # NaN where a marker was hidden
    unit: str = ""  # of length, as the file states it
    rotations: dict[str, Rotation] = field(default_factory=dict)  # skeletons only
    parents: dict[str, str] = field(default_factory=dict)  # where the file tells


@dataclass
class Angles:
    """Columns of joint angles, by name."""

    time: np.ndarray | None
    columns: dict[str, np.ndarray]
    units: dict[str, str]  # of each column as the file states it, or ""


@dataclass
class Pose:
    """One segment's position and quaternion; several files make a skeleton."""

    time: np.ndarray | None
    position: np.ndarray
    quaternion: np.ndarray  # its four columns, in the file's order
    unit: str


Capture = Points | Angles | Pose
