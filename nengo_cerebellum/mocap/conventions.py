"""What the joint angles of common arm models mean.

Axes are OpenSim's: x forward, y up, z right, with the arm hanging and its thumb
forward. Each segment is turned from its parent by a list of (angle, axis), where an
angle is a part's name or a constant in radians. Axes within a few degrees of x, y or
z are rounded to them.
"""

from typing import NamedTuple

import numpy as np

X, Y, Z = np.eye(3)
Turns = list[tuple[str | float, np.ndarray]]


class Convention(NamedTuple):
    """One model's angles. Those not ``required`` are zero if a file lacks them."""

    name: str
    aliases: dict[str, str]  # of each part
    required: tuple[str, ...]
    collarbone: Turns
    upper_arm: Turns  # from the trunk
    supinated: float = 0.0  # rad by which zero pronation is short of thumb forward


def _own_names(names: str) -> dict[str, str]:
    return {name: name.replace("_", "").lower() for name in names.split()}


def _fixed(x: float, y: float, z: float) -> Turns:
    return [(x, X), (y, Y), (z, Z)]


def _undone(x: float, y: float, z: float) -> Turns:
    return [(-z, Z), (-y, Y), (-x, X)]


FOREARM_ALIASES = {
    "elbow_flexion": "elbowflexion elbowflex elbowangle elbow!",
    "pronation": "prosup forearmpronation pronation!",
    "wrist_flexion": "wristflexion wristflex handrflex flexion!",
    "ulnar_deviation": "ulnardeviation wristdeviation wristdev handradd deviation!",
}

_WU_COLLARBONE: Turns = [("sternoclavicular_r1", Y), ("sternoclavicular_r2", -X)]

CONVENTIONS = (
    Convention(
        "the thoracoscapular model",
        _own_names(
            "clav_prot clav_elev scapula_abduction scapula_elevation "
            "scapula_upward_rot scapula_winging plane_elv shoulder_elv axial_rot"
        ),
        ("scapula_abduction", "scapula_upward_rot", "plane_elv", "shoulder_elv"),
        [("clav_prot", Y), ("clav_elev", -X)],
        [
            (-1.07, Y),
            ("scapula_abduction", Y),
            ("scapula_elevation", -X),
            ("scapula_upward_rot", Z),
            ("scapula_winging", Y),
            *_undone(-0.5181, -1.1416, -0.2854),
            ("plane_elv", Y),
            ("shoulder_elv", -X),
            ("axial_rot", np.array([-0.0846, 0.9947, -0.0584])),
        ],
    ),
    Convention(
        "the Wu shoulder model",
        _own_names(
            "sternoclavicular_r1 sternoclavicular_r2 acromioclavicular_r1 "
            "acromioclavicular_r2 acromioclavicular_r3 shoulder_plane shoulder_ele "
            "shoulder_rotation"
        ),
        ("shoulder_plane", "shoulder_ele", "acromioclavicular_r1"),
        _WU_COLLARBONE,
        [
            *_WU_COLLARBONE,
            *_fixed(-0.52, 0.52, 0),
            ("acromioclavicular_r1", Z),
            ("acromioclavicular_r2", Y),
            ("acromioclavicular_r3", -X),
            *_undone(-0.52, 0.52, 0),
            *_fixed(0.0748, 0.5327, -0.7991),  # to the glenoid
            ("shoulder_plane", Y),
            ("shoulder_ele", Z),
            ("shoulder_rotation", Y),
        ],
    ),
    Convention(
        "the MoBL-ARMS model",
        _own_names(
            "sternoclavicular_r2 sternoclavicular_r3 "
            "elv_angle shoulder_elv shoulder_rot"
        ),
        ("elv_angle", "shoulder_elv"),
        [("sternoclavicular_r2", Y), ("sternoclavicular_r3", -X)],
        [
            ("elv_angle", Y),
            ("shoulder_elv", -X),
            ("elv_angle", -Y),
            ("shoulder_rot", Y),
        ],
    ),
    Convention(
        "OpenSim's full-body models",
        _own_names("arm_flex arm_add arm_rot"),
        ("arm_flex", "arm_add"),
        [],
        [("arm_flex", Z), ("arm_add", X), ("arm_rot", Y)],
        supinated=np.pi / 2,
    ),
    Convention(
        "flexion, abduction, then internal rotation",
        {
            "shoulder_flexion": "shoulderflexion shoulderflex",
            "shoulder_abduction": "shoulderabduction shoulderabd",
            "shoulder_adduction": "shoulderadduction shoulderadd",
            "shoulder_rotation": "shoulderinternalrotation shoulderrotation",
        },
        ("shoulder_flexion",),
        [],
        [
            ("shoulder_flexion", Z),
            ("shoulder_adduction", X),
            ("shoulder_abduction", -X),
            ("shoulder_rotation", Y),
        ],
    ),
)
