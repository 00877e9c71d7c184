"""Read the joints of an OpenSim model, in the format of version 2, 3 or 4."""

import re
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from nengo_cerebellum.mocap.models import (
    Amount,
    Coordinate,
    Joint,
    Model,
    Move,
    Values,
    fixed,
    slide,
    transform,
    turn,
)
from nengo_cerebellum.mocap.vectors import X, Y, Z
from nengo_cerebellum.text import read_lines

_TURNS = {
    "WeldJoint": [],
    "PinJoint": [Z],
    "UniversalJoint": [X, Y],
    "GimbalJoint": [X, Y, Z],
    "BallJoint": [X, Y, Z],
}
# OpenSim takes comments, and tags such as <A::B>, that XML does not.
_TOLERATED = re.compile(r"<!--.*?(-->|\Z)|::", re.DOTALL)
_CURVES = ("SimmSpline", "NaturalCubicSpline", "GCVSpline", "PiecewiseLinearFunction")


def read_osim(path: Path) -> Model:
    """Its bodies and joints. One that is not understood matters only in the arm."""
    try:
        text = _TOLERATED.sub("", "\n".join(read_lines(path)).lstrip())
        root = ElementTree.fromstring(text)
        owners = {child: parent for parent in root.iter() for child in parent}
        follows = dict(
            map(_coupling, filter(_is_on, root.iter("CoordinateCouplerConstraint")))
        )
        joints = {}
        for element in [
            *root.iterfind(".//Body/Joint/*"),
            *root.iterfind(".//JointSet/objects/*"),
        ]:
            parent, outer = _frame(element, "parent", root, owners)
            body, inner = _frame(element, "child", root, owners)
            moves = [fixed(outer), *_moves(element)]
            coordinates = _coordinates(element, follows)
            joints[body] = Joint(parent, moves, coordinates, np.linalg.inv(inner))
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise ValueError(
            f"it is damaged, or no OpenSim model ({error}). Save it again from OpenSim."
        ) from None
    if not joints:
        raise ValueError("it holds no joints. Give the .osim file of the model.")
    return Model(path.name, joints)


def _text(element: Element, *tags: str) -> str:
    """What the first of these children holds."""
    return next(filter(None, ((element.findtext(t) or "").strip() for t in tags)), "")


def _numbers(element: Element, tag: str, default: str = "0 0 0") -> np.ndarray:
    values = np.array((_text(element, tag) or default).split(), float)
    if np.isnan(values).any():
        raise ValueError(f"{tag} is NaN")
    return values


def _offset(element: Element, shift: str, orientation: str) -> np.ndarray:
    rotation = Rotation.from_euler("XYZ", _numbers(element, orientation))
    return transform(rotation.as_rotvec(), _numbers(element, shift))


def _frame(
    joint: Element, end: str, root: Element, owners: dict[Element, Element]
) -> tuple[str, np.ndarray]:
    """The body at one end of a joint, and the joint's frame in it."""
    if parent := _text(joint, "parent_body"):  # before version 4
        if end == "parent":
            return parent, _offset(joint, "location_in_parent", "orientation_in_parent")
        body = owners[owners[joint]].attrib["name"]
        return body, _offset(joint, "location", "orientation")

    def follow(holder: Element, socket: str) -> tuple[str, np.ndarray]:
        path = _text(holder, f"socket_{socket}", f"socket_{socket}_connectee_name")
        *above, name = path.split("/")
        if name == "..":
            return owners[owners[holder]].get("name", "ground"), np.eye(4)
        frames = [f for f in root.iter("PhysicalOffsetFrame") if f.get("name") == name]
        homes = [*above[-1:], joint.get("name")]
        near = [f for h in homes for f in frames if owners[owners[f]].get("name") == h]
        if not frames or above[-1:] == ["bodyset"]:
            return name, np.eye(4)
        frame = (near or frames)[0]
        body, offset = follow(frame, "parent")
        return body, offset @ _offset(frame, "translation", "orientation")

    return follow(joint, f"{end}_frame")


def _coordinates(joint: Element, follows: dict[str, Amount]) -> dict[str, Coordinate]:
    turning = {
        name: axis
        for axis in joint.iter("TransformAxis")
        if axis.get("name", "").startswith("rotation")
        for name in _text(axis, "coordinates").split()
    }
    found = {}
    for element in joint.iter("Coordinate"):
        name = element.attrib["name"]
        found[name] = Coordinate(
            _numbers(element, "default_value", "0")[0],
            required=_text(element, "locked") != "true",
            least=_numbers(element, "range", "-inf")[0],
            in_metres=joint.tag == "CustomJoint" and name not in turning,
            via_curve=name in turning and not _is_plain(turning[name]),
            follows=follows.get(name),
        )
    return found


def _is_plain(axis: Element) -> bool:
    line = axis.find(".//LinearFunction")
    return line is not None and abs(_numbers(line, "coefficients", "1")[0]) == 1


def _moves(joint: Element) -> list[Move]:
    amounts = [itemgetter(c.attrib["name"]) for c in joint.iter("Coordinate")]
    if _text(joint, "reverse") == "true":
        return [_unknown(f"reversed joint, {joint.get('name')}")]
    if joint.tag in _TURNS and len(amounts) == len(_TURNS[joint.tag]):
        return list(map(turn, _TURNS[joint.tag], amounts))
    if joint.tag == "CustomJoint" and joint.find("SpatialTransform") is not None:
        axes = {axis.get("name"): axis for axis in joint.iter("TransformAxis")}
        return [
            move(_numbers(axis, "axis"), _amount(axis, _text(axis, "coordinates")))
            for move, kind in [(slide, "translation"), (turn, "rotation")]
            for axis in (axes[f"{kind}{n}"] for n in "123" if f"{kind}{n}" in axes)
        ]
    if joint.tag == "EllipsoidJoint":
        return [_ellipsoid(amounts, _numbers(joint, "radii_x_y_z"))]
    if joint.tag == "ScapulothoracicJoint":
        radii = _numbers(joint, "thoracic_ellipsoid_radii_x_y_z")[[1, 0, 2]]
        pivot = np.append(_numbers(joint, "scapula_winging_axis_origin", "0 0"), 0)
        tilt = _numbers(joint, "scapula_winging_axis_direction", "0")[0]
        return [
            fixed(transform(np.pi / 2 * Z)),
            _ellipsoid(amounts[:3], radii),
            fixed(transform(-np.pi / 2 * Z) @ transform(shift=pivot)),
            turn([-np.sin(tilt), np.cos(tilt), 0], amounts[3]),
            fixed(transform(shift=-pivot)),
        ]
    return [_unknown(f"{joint.tag}, {joint.get('name')}")]


def _ellipsoid(amounts: list[Any], radii: np.ndarray) -> Move:
    """The body turns, and its z axis says where on the surface it is."""

    def move(values: Values) -> np.ndarray:
        a, b, c = (
            turn(axis, by)(values) for axis, by in zip((X, Y, Z), amounts, strict=True)
        )
        matrix = a @ b @ c
        matrix[..., :3, 3] = radii * matrix[..., :3, 2]
        return matrix

    return move


def _is_on(constraint: Element) -> bool:
    return (
        _text(constraint, "isDisabled") != "true"
        and _text(constraint, "isEnforced") != "false"
    )


def _coupling(constraint: Element) -> tuple[str, Amount]:
    amount = _amount(constraint, _text(constraint, "independent_coordinate_names"))
    scale = _numbers(constraint, "scale_factor", "1")[0]
    name = _text(constraint, "dependent_coordinate_name")
    return name, lambda values: scale * np.asarray(amount(values))


def _amount(holder: Element, coordinates: str) -> Amount:
    """The function in an axis or a constraint, applied to these coordinates."""
    names = coordinates.split()
    function = _function(holder)
    if len(names) > 1:
        return _unknown(f"function of {' and '.join(names)}")
    return lambda values: function(values[names[0]] if names else 0.0)


def _function(holder: Element) -> Callable[[Any], Any]:
    kinds = ("Function", "Spline", "Constant")
    element = next((e for e in holder.iterfind(".//*") if e.tag.endswith(kinds)), None)
    if element is None:
        return lambda _: 0.0
    if element.tag == "Constant":
        return np.poly1d(_numbers(element, "value", "0"))
    if element.tag in ("LinearFunction", "PolynomialFunction"):
        return np.poly1d(_numbers(element, "coefficients", "1 0"))
    if element.tag == "MultiplierFunction":
        inner, scale = _function(element), _numbers(element, "scale", "1")[0]
        return lambda value: scale * inner(value)
    if element.tag not in _CURVES:
        return _unknown(element.tag)
    x, y = _numbers(element, "x"), _numbers(element, "y")
    degree = min(len(x) - 1, 3 if "Spline" in element.tag else 1)

    def curve(value: Any) -> np.ndarray:
        spline, within = make_interp_spline(x, y, degree), np.clip(value, x[0], x[-1])
        return spline(within) + spline(within, 1) * (value - within)

    return curve


def _unknown(what: str) -> Callable[[Any], NoReturn]:
    def refuse(_: Any) -> NoReturn:
        raise ValueError(
            f"the model's arm has a {what}, which is not supported. Give the markers."
        )

    return refuse
