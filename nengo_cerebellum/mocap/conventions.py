"""The models whose angles are known by their names alone, each as a right arm.

The offsets and axes are those of the models' own .osim files, whose left arms are
mirror images. Models whose copies differ in their frames are not here.
"""

from operator import itemgetter
from typing import Any, NamedTuple

from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from nengo_cerebellum.mocap.models import (
    Coordinate,
    Joint,
    Model,
    Move,
    fixed,
    slide,
    transform,
    turn,
)
from nengo_cerebellum.mocap.vectors import X, Y, Z
from nengo_cerebellum.plants.chain import Chain


class Convention(NamedTuple):
    """A model, and the names that tables have for its coordinates."""

    model: Model
    required: str  # the coordinates that tell it apart; others are zero if absent

    @property
    def aliases(self) -> dict[str, str]:
        return {
            name: _ALIASES.get(name, name.replace("_", ""))
            for name in self.model.coordinates
        }


_ALIASES = {
    "elbow_flexion": "elbowflexion elbowflex elbowangle elbow!",
    "pronation": "prosup forearmpronation elbowpronation wristpronation pronation!",
    "supination": "forearmsupination elbowsupination wristsupination supination!",
    "wrist_flexion": "wristflexion wristflex flexion!",
    "ulnar_deviation": "wristulnardeviation ulnardeviation wristdeviation wristdev "
    "deviation!",
    "radial_deviation": "wristradialdeviation radialdeviation",
    "shoulder_flexion": "shoulderflexion shoulderflex",
    "shoulder_abduction": "shoulderabduction shoulderabd",
    "shoulder_adduction": "shoulderadduction shoulderadd",
    "shoulder_rotation": "shoulderinternalrotation shoulderinternalexternalrotation "
    "shoulderrotation",
}


def _joint(parent: str, offset: ArrayLike, *turns: tuple, **traits: Any) -> Joint:
    """Each turn is a coordinate, an axis, and any gains on the coordinate's powers."""

    def move(name: str, axis: ArrayLike, *gains: float) -> Move:
        return turn(axis, lambda values: polyval(values[name], [0, *(gains or [1])]))

    return Joint(
        parent,
        [fixed(transform(shift=offset)), *(move(*each) for each in turns)],
        {name: Coordinate(**traits) for name, *_ in turns},
    )


def _undone(turns: list[tuple]) -> list[tuple]:
    return [(name, axis, -gain) for name, axis, gain in reversed(turns)]


_HERE, _SHOULDER = (0, 0, 0), (0, 0, 0.17)

# Rajagopal2015.osim; the arms of OpenCap's and Pose2Sim's models are the same.
_FULL_BODY_FOREARM = {
    "ulna": _joint(
        "humerus",
        (0.013144, -0.286273, -0.009595),
        ("elbow_flexion", (0.226047, 0.022269, 0.973862)),
    ),
    "radius": _joint(
        "ulna",
        (-0.006727, -0.013007, 0.026083),
        ("pronation", (0.056398, 0.998406, 0.001952)),
    ),
    "hand": _joint(
        "radius",
        (-0.008797, -0.235841, 0.01361),
        ("wrist_flexion", Z),
        ("ulnar_deviation", X),
    ),
}
_FULL_BODY = {
    "humerus": _joint(
        "torso", _SHOULDER, ("arm_flex", Z), ("arm_add", X), ("arm_rot", Y)
    ),
}

# LaiUhlrich2022_shoulder.osim
_SLIDES = {"sh_tx": X, "sh_ty": Y, "sh_tz": Z}
_OPENCAP = {
    "scapula": Joint(
        "torso",
        [slide(axis, itemgetter(name)) for name, axis in _SLIDES.items()],
        dict.fromkeys(_SLIDES, Coordinate(in_metres=True)),
    ),
    "humerus": _joint(
        "scapula",
        _SHOULDER,
        ("sh_plane_elev", Y),
        ("sh_elev", -X),
        ("sh_axial_rot", (-0.0846, 0.9947, -0.0584)),
    ),
}

# MoBL_ARMS_J.osim. The girdle follows the elevation, and does not turn the humerus.
_CLAVICLE = [
    ("shoulder_elv", (0.0153, 0.989299, -0.1451), -0.242),
    ("shoulder_elv", (-0.994473, 0, -0.104997), 0.1025),
]
_SCAPULA = [
    ("shoulder_elv", (0.157095, 0.947269, -0.279291), -0.049),
    ("shoulder_elv", (-0.754084, 0.297594, 0.585487), 0.396),
    ("shoulder_elv", (0.6377, 0.1186, 0.7611), 0.178),
]
_LONG_AXIS = (0.0048, 0.999089, 0.0424)
_MOBL = {
    "clavicle": _joint("thorax", (0.006325, 0.00693, 0.025465), *_CLAVICLE),
    "scapula": _joint(
        "clavicle", (-0.01433, 0.02007, 0.135535), *_undone(_CLAVICLE), *_SCAPULA
    ),
    "humerus": _joint(
        "scapula",
        (-0.00955, -0.034, 0.009),
        *_undone(_SCAPULA),
        ("elv_angle", _LONG_AXIS),
        ("shoulder_elv", (-0.998261, 0.0023, 0.058898)),
        ("elv_angle", _LONG_AXIS, -1),
        ("shoulder_rot", _LONG_AXIS),
    ),
    "ulna": _joint(
        "humerus",
        (0.0061, -0.2904, -0.0123),
        ("elbow_flexion", (0.0494, 0.0366, 0.998108)),
    ),
    "radius": _joint(
        "ulna",
        (0.0004, -0.011503, 0.019999),
        ("pronation", (-0.017161, 0.992666, -0.119668)),
    ),
    "hand": _joint(
        "radius",
        (0.018, -0.242, 0.025),
        ("ulnar_deviation", (-0.819064, -0.135611, -0.557444)),
        ("wrist_flexion", (0.956427, -0.252207, 0.147104), 0.5),
        ("ulnar_deviation", (0.899136, -0.349053, -0.26404), 1.357, -0.8185),
        ("wrist_flexion", (0.997119, 0.0107, -0.075101), 0.5),
        via_curve=True,
    ),
}

# Defined here, with the arm hanging and its thumb forward at zero.
_PLAIN = {
    "humerus": _joint(
        "trunk",
        Chain().collarbone * Z,
        ("shoulder_flexion", Z),
        ("shoulder_adduction", X),
        ("shoulder_abduction", -X),
        ("shoulder_rotation", Y),
        ("shoulder_external_rotation", -Y),
    ),
    "ulna": _joint("humerus", -Chain().upper_arm * Y, ("elbow_flexion", Z)),
    "radius": _joint("ulna", _HERE, ("pronation", Y), ("supination", -Y)),
    "hand": _joint(
        "radius",
        -Chain().forearm * Y,
        ("ulnar_deviation", -Z),
        ("radial_deviation", Z),
        ("wrist_flexion", X),
        ("wrist_extension", -X),
    ),
}

CONVENTIONS = (
    Convention(Model("the MoBL-ARMS model", _MOBL), "elv_angle shoulder_elv"),
    Convention(
        Model("OpenCap's shoulder model", _OPENCAP | _FULL_BODY_FOREARM),
        "sh_plane_elev sh_elev",
    ),
    Convention(
        Model("OpenSim's full-body models", _FULL_BODY | _FULL_BODY_FOREARM),
        "arm_flex arm_add",
    ),
    Convention(
        Model("flexion, abduction, then internal rotation", _PLAIN), "shoulder_flexion"
    ),
)
