"""Find an arm and its trunk in a skeleton, whose segments have orientations."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from nengo_cerebellum.mocap.captures import Points, Pose
from nengo_cerebellum.mocap.names import assign, lacking
from nengo_cerebellum.mocap.recording import (
    PALM_SHARE,
    Recording,
    in_trunk_frame,
    trunk_axes,
)

# "Shoulder" is the upper arm in some skeletons and the collarbone in others, so the
# order matters: the collarbone takes that name only if the upper arm has left it.
ARM = {
    "wrist": "wrist hand",
    "elbow": "forearm farm lowerarm lowarm elbow radius",
    "shoulder": "upperarm uarm uparm arm humerus shldr shoulder",
    "collarbone": "clavicle collar collarbone shoulder",
    "knuckle": "handmiddle1 middle1 middle01 mid1 finger2 handindex1 index1 finger1",
}
TRUNK = {"trunk": "chest thorax trunk torso spine"}


def arm_from_skeleton(
    skeleton: Points, time: np.ndarray, side: str, chosen: Mapping[str, str]
) -> Recording:
    """The arm on this side, in the file's unit of length."""
    at, turned = skeleton.positions, skeleton.rotations
    names = assign(at, ARM, side, chosen)
    carrier = skeleton.parents.get(names.get("collarbone", names.get("shoulder", "")))
    given = {"trunk": carrier, **chosen} if carrier else chosen
    names |= assign(at, TRUNK, None, given)
    if missing := [
        p for p in ("trunk", "shoulder", "elbow", "wrist") if p not in names
    ]:
        raise lacking(missing, at, ARM | TRUNK)
    trunk = names["trunk"]
    collarbone = names.get("collarbone", trunk)
    shoulder, elbow, wrist = (at[names[p]] for p in ("shoulder", "elbow", "wrist"))

    # Skeletons are built along their axes: take those nearest to outward and up.
    into_trunk = turned[trunk].inv()
    base = at[next(iter(at)) if skeleton.parents else trunk]
    span = np.nanmean(into_trunk.apply(shoulder - at[collarbone]), axis=0)
    rise = np.nanmean(into_trunk.apply(shoulder - base), axis=0)
    up = _nearest_axis(rise * (1 - np.abs(_nearest_axis(span))))
    right = _nearest_axis(span if side == "right" else -span)
    forward = np.cross(up, right)
    axes = trunk_axes(turned[trunk].apply(forward), turned[trunk].apply(up), side)

    # At rest the arm is straight, with its thumb forward.
    hand_turn = turned[names["wrist"]]
    if "knuckle" in names:
        hand = (wrist + at[names["knuckle"]]) / 2
    else:
        forearm = turned[names["elbow"]].inv().apply(wrist - elbow)
        hand = wrist + PALM_SHARE * hand_turn.apply(forearm)
    return in_trunk_frame(
        time,
        axes,
        [at[collarbone], shoulder, elbow, wrist, hand],
        [turned[collarbone].apply(forward), hand_turn.apply(forward)],
    )


def join_poses(poses: Mapping[str, Pose]) -> Points:
    """One skeleton from a file per segment.

    Files seldom say where a quaternion's scalar is. The right order is the one in
    which each segment holds some other segment's origin still.
    """
    first = next(iter(poses.values()))
    if any(len(pose.position) != len(first.position) for pose in poses.values()):
        raise ValueError("its segments' files differ in length. Export them together.")
    seen = np.logical_and.reduce(
        [np.linalg.norm(pose.quaternion, axis=1) > 0 for pose in poses.values()]
    )
    if seen.sum() < 2:
        raise ValueError("its segments are never all seen at once.")
    frames = np.arange(len(seen))
    nearest_seen = frames[seen][
        np.searchsorted(frames[seen], frames).clip(max=seen.sum() - 1)
    ]
    at = {n: np.where(seen[:, None], p.position, np.nan) for n, p in poses.items()}

    def rotations(scalar_first: bool) -> dict[str, Rotation]:
        return {
            name: Rotation.from_quat(
                p.quaternion[nearest_seen], scalar_first=scalar_first
            )
            for name, p in poses.items()
        }

    def wobble(turned: dict[str, Rotation]) -> float:
        def of(a: str, b: str) -> float:
            return np.nanstd(turned[a].inv().apply(at[b] - at[a]), axis=0).sum()

        return sum(min((of(a, b) for b in at if b != a), default=0) for a in at)

    turned = min(rotations(False), rotations(True), key=wobble)
    return Points(first.time, at, first.unit, turned)


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    axis = np.abs(vector).argmax()
    return np.eye(3)[axis] * np.copysign(1, vector[axis])
