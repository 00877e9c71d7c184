"""Jointed models of an arm, as OpenSim has them, and the arm that their angles pose.

Axes are OpenSim's: x forward, y up, z right.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from nengo_cerebellum.mocap.names import assign, find, lacking
from nengo_cerebellum.mocap.recording import (
    PALM_SHARE,
    Recording,
    in_trunk_frame,
    trunk_axes,
)
from nengo_cerebellum.mocap.vectors import X, Y, Z, across, nearest_axis, unit
from nengo_cerebellum.plants.chain import Chain

Values = Mapping[str, np.ndarray]  # of the coordinates, in rad or m
Amount = Callable[[Values], ArrayLike]
Move = Callable[[Values], np.ndarray]  # a transform of shape (..., 4, 4)

BODIES = {
    "shoulder": "humerus upperarm",
    "elbow": "ulna ulnaradiushand ulnaradius forearm lowerarm radius",
    "wrist": "hand",
    "collarbone": "clavicle",
}
_TRUNK = re.compile("torso|thora|trunk|chest|stern|spine|base|ground|pelvis", re.I)
_FOREARM = re.compile("ulna|radius|arm", re.I)
_NUDGE = 0.01  # rad


class Coordinate(NamedTuple):
    """One degree of freedom."""

    default: float = 0.0
    required: bool = False  # in a table of angles
    least: float = -np.inf
    in_metres: bool = False
    via_curve: bool = False  # it turns its joint through a spline or a gain
    follows: Amount | None = None  # a constraint sets it from other coordinates


class Joint(NamedTuple):
    """How a body hangs from its ``parent``."""

    parent: str
    moves: list[Move]  # from the parent's frame to the joint's centre, and around it
    coordinates: dict[str, Coordinate]
    seat: np.ndarray = np.eye(4)  # the body's frame in the joint's


@dataclass
class Model:
    """Bodies by name, each with its joint."""

    name: str
    joints: dict[str, Joint]

    @property
    def coordinates(self) -> dict[str, Coordinate]:
        return {n: c for j in self.joints.values() for n, c in j.coordinates.items()}

    def line(self, body: str) -> list[str]:
        """A body, its parent, and so on to the ground."""
        line = [body]
        while line[-1] in self.joints and self.joints[line[-1]].parent not in line:
            line.append(self.joints[line[-1]].parent)
        return line


def transform(turn: ArrayLike = (0, 0, 0), shift: ArrayLike = (0, 0, 0)) -> np.ndarray:
    """Transforms (..., 4, 4) from rotation vectors and shifts."""
    turn, shift = np.broadcast_arrays(np.asarray(turn, float), shift)
    matrix = np.tile(np.eye(4), (*turn.shape[:-1], 1, 1))
    matrix[..., :3, :3] = Rotation.from_rotvec(turn.copy()).as_matrix()
    matrix[..., :3, 3] = shift
    return matrix


def fixed(matrix: np.ndarray) -> Move:
    return lambda _: matrix


def turn(axis: ArrayLike, amount: Amount) -> Move:
    direction = unit(np.asarray(axis, float))
    return lambda values: transform(np.multiply.outer(amount(values), direction))


def slide(axis: ArrayLike, amount: Amount) -> Move:
    direction = unit(np.asarray(axis, float))
    return lambda values: transform(shift=np.multiply.outer(amount(values), direction))


class ModelArm:
    """The bodies of one of a model's arms, from the trunk outward."""

    def __init__(self, model: Model, side: str, chosen: Mapping[str, str]):
        self.model, self.side = model, side
        self.bodies = names = assign(model.joints, BODIES, side, chosen)
        line = model.line(names.get("wrist", names.get("elbow", "")))
        if missing := [p for p in ("shoulder", "elbow") if names.get(p) not in line]:
            bodies = [f"body beyond the {part} in {model.name}" for part in missing]
            raise lacking(bodies, model.joints, BODIES)
        inward = line[line.index(names["shoulder"]) + 1 :]
        self.trunk = next(filter(_TRUNK.search, inward), inward[-1])
        self.line = line[: line.index(self.trunk)][::-1]
        beyond = self.line[self.line.index(names["elbow"]) + 1 :]
        self.carpus = [body for body in beyond if not _FOREARM.search(body)]
        girdle = model.line(names.get("collarbone", ""))
        self.girdle = (
            girdle[: girdle.index(self.trunk)][::-1] if self.trunk in girdle else []
        )

    def coordinates(self, bodies: list[str] | None = None) -> dict[str, Coordinate]:
        """Those that move these bodies, or any of the arm, and follow no other."""
        return {
            name: coordinate
            for body in (self.girdle + self.line if bodies is None else bodies)
            for name, coordinate in self.model.joints[body].coordinates.items()
            if not coordinate.follows
        }

    def pose(self, time: np.ndarray, values: Values) -> Recording:
        """The arm that these coordinates put it in. Others keep their defaults."""
        coordinates = self.model.coordinates
        defaults = {name: np.array(c.default) for name, c in coordinates.items()}
        centres, frames = self._place({**defaults, **values})
        rest_centres, rest = self._place({})
        upper, last = self.bodies["shoulder"], self.line[-1]

        def carried(body: str, vector: np.ndarray) -> np.ndarray:
            return frames[body] @ rest[body].T @ vector

        shoulder, elbow = centres[upper], centres[self.bodies["elbow"]]
        if self.carpus:
            wrist = centres[self.carpus[0]]
            forearm = rest_centres[self.carpus[0]] - rest_centres[self.bodies["elbow"]]
        else:
            forearm = rest[last] @ -Y * Chain().forearm
            wrist = elbow + carried(last, forearm)
        hand = wrist + PALM_SHARE * carried(last, forearm)

        x, y, z = rest_centres[upper]
        forward = X if abs(z) > abs(x) else -Z  # Delft's models have x to the right
        origin = np.array([x, y, 0] if abs(z) > abs(x) else [0, y, z])
        front = None
        if self.girdle:
            origin = centres[self.girdle[-1]]
            front = carried(self.girdle[-1], forward)
        hinge = self._axis(self.coordinates([self.bodies["elbow"]]), last)
        fold = unit(np.cross(hinge, forearm))
        thumb = self._thumb(fold, hinge * (-1) ** (self.side == "left"), rest[last])
        points = np.broadcast_arrays(
            origin, shoulder, elbow, wrist, hand, time[:, None]
        )
        return in_trunk_frame(
            time,
            trunk_axes(forward, Y, self.side),
            list(points[:-1]),
            front=front,
            thumb=carried(last, across(thumb, forearm)),
            fold=carried(upper, fold),
        )

    def _place(self, given: Values) -> tuple[dict[str, np.ndarray], ...]:
        """Each joint's centre and each body's rotation, in the trunk's frame."""
        coordinates = self.model.coordinates
        values = {name: given.get(name, np.array(0.0)) for name in coordinates}
        for body in self.girdle + self.line:
            for name, coordinate in self.model.joints[body].coordinates.items():
                if coordinate.follows:
                    values[name] = np.asarray(coordinate.follows(values))
        frames, centres = {self.trunk: np.eye(4)}, {}
        for body in self.girdle + self.line:
            joint = self.model.joints[body]
            moves = (move(values) for move in joint.moves)
            centre = reduce(np.matmul, moves, frames[joint.parent])
            centres[body], frames[body] = centre[..., :3, 3], centre @ joint.seat
        return centres, {body: frame[..., :3, :3] for body, frame in frames.items()}

    def _axis(self, coordinates: Iterable[str], body: str) -> np.ndarray:
        """About what the first of these coordinates turns a body at rest, or NaN."""
        nudged = {name: np.array(_NUDGE) for name in list(coordinates)[:1]}
        change = self._place(nudged)[1][body] @ self._place({})[1][body].T
        return unit(Rotation.from_matrix(change).as_rotvec().round(9))

    def _thumb(
        self, fold: np.ndarray, outward: np.ndarray, frame: np.ndarray
    ) -> np.ndarray:
        """At rest, it points outward in some models, and forward in others."""
        flexions = [n for n in self.coordinates(self.carpus) if "flex" in n.lower()]
        if flexions:
            axis = self._axis(flexions, self.line[-1])
            return axis * np.sign(axis @ (fold + outward))
        # With a stiff wrist, the forearm's range tells: it starts at the palm forward,
        # or lies about the thumb forward.
        forearm = self.coordinates()
        name = find(forearm, "prosup pronation ps psy", self.side)
        least = forearm[name].least if name else -np.inf
        if least < -2 or np.isnan(fold).any():
            return np.full(3, np.nan)
        return frame @ nearest_axis((outward if least > -0.5 else fold) @ frame)
