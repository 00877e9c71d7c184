"""Random synthetic movements, written in each format, come back as they were."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import cut_movements, read_recordings
from nengo_cerebellum.plants.chain import JOINTS, Chain, kinematics

ORDINARY = np.radians(
    [
        [-25, -5, 0, -45, -85, -30, 10, -85, -20, -55],
        [20, 25, 0, 60, 40, 110, 135, 85, 20, 55],
    ]
)
FRAMES = 25
UNITS = {"m": 1, "cm": 100, "mm": 1000}
MARKERS = [  # * is the side
    "CLAV STRN C7 T10 *SHO *ELB *MELB *WRA *WRB *FIN",
    "SJN SXS CV7 TV7 *CAJ *HLE *HME *RSP *USP *HM2",
    "IJ PX C7 T8 Acromion* LateralEpicondyle* MedialEpicondyle* RadialStyloid* "
    "UlnarStyloid* MCP3_*",
    "notch xiphoid c7 t8 *_shoulder *_lelbow *_melbow *_lwrist *_mwrist *_knuckle",
]
BONES = [
    "Hips Spine2 Neck *Shoulder *Arm *ForeArm *Hand *HandMiddle1 *HandIndex1 "
    "*HandPinky1",
    "Hip Chest Neck *Shoulder *UArm *FArm *Hand *Middle1 *Index1 *Pinky1",
    "pelvis spine4 neck_01 clavicle_* upperarm_* lowerarm_* hand_* middle_01_* "
    "index_01_* pinky_01_*",
    "Hips Chest Neck *Collar *Shoulder *Elbow *Wrist *Finger2 *Finger1 *Finger4",
]


class Take:
    """One arm reaches and the other rests, on a trunk that turns and walks."""

    def __init__(self, seed, folder):
        self.rng, self.folder = np.random.default_rng(seed), folder
        self.side, other = self.rng.permutation(["right", "left"])
        self.chain = Chain(*Chain().lengths * self.rng.uniform(0.88, 1.12, 4))
        self.rate = self.pick([30, 50, 60, 120])
        self.time = np.arange(FRAMES) / self.rate
        self.unit = self.pick(list(UNITS))
        start, end = self.rng.uniform(*ORDINARY, (2, 10))
        way = (1 - np.cos(np.linspace(0, np.pi, FRAMES)))[:, None] / 2
        self.postures = start + way * (end - start)
        self.arms = {self.side: self.postures, other: np.tile(start, (FRAMES, 1))}
        self.trunk = self.turn() * Rotation.from_rotvec(way * [0.2, -0.1, 0.5])
        self.mark = self.pick([str.title, lambda side: side[0].upper()])
        self.subject = self.pick(["", "Zoë:", "take_2_"])
        self.options = {}

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def turn(self):
        return Rotation.from_quat(self.rng.normal(size=4))

    def name(self, pattern, side):
        return self.subject + pattern.replace("*", self.mark(side))

    def in_lab(self, points):
        walked = self.trunk.apply(np.broadcast_to(points, (FRAMES, 3)).copy())
        return (walked + 1 + self.time[:, None]) * UNITS[self.unit]

    def arm(self, side, postures=None):
        """Its five points, and the four bones' frames: along, front and top."""
        postures = self.arms[side] if postures is None else postures
        poses = [kinematics(self.chain.lengths, posture) for posture in postures]
        mirror = [1 if side == "right" else -1, 1, 1]
        points, fronts = (np.stack([p[i] for p in poses], 1) * mirror for i in (0, 2))
        along = np.diff(points, axis=0) / self.chain.lengths[:, None, None]
        frames = np.stack([along, fronts, np.cross(along, fronts)], axis=-1)
        return points + np.multiply(mirror, [0.02, 0, 0]), frames

    def markers(self):
        names, markers = self.pick(MARKERS).split(), {}
        for side in self.arms:
            (notch, shoulder, elbow, wrist, hand), frames = self.arm(side)
            shift = notch * [1, 0, 0]
            medial = 0.04 * frames[1, :, :, 2] * (-1 if side == "right" else 1)
            radial = 0.03 * frames[2, :, :, 1]
            thorax = np.array([[0, 0, 0], [0, 0, -0.2], [0, -0.1, 0], [0, -0.1, -0.2]])
            limb = [shoulder, elbow - medial, elbow + medial, wrist + radial]
            limb += [wrist - radial, 2 * hand - wrist]
            places = [*thorax, *(point - shift for point in limb)]
            for name, place in zip(names, places, strict=True):
                markers[self.name(name, side)] = self.in_lab(place)
        order = self.rng.permutation(list(markers)).tolist()
        return {name: markers[name] for name in order}

    def skeleton(self):
        """Name, parent, position and rotation of joints whose frames lie any way."""
        hips, chest, neck, *limb = self.pick(BONES).split()
        still = Rotation.identity(FRAMES)
        joints = [
            (hips, None, [0, 0.03, -0.5], still),
            (chest, 0, [0, -0.05, -0.2], still),
        ]
        joints.append((neck, 1, [0, -0.05, 0.05], still))
        for side in self.arms:
            points, frames = self.arm(side)
            knuckle, thumbward = 2 * points[4] - points[3], frames[3, :, :, 1]
            places = [*points[:4], *(knuckle + k * thumbward for k in (0, 0.02, -0.04))]
            first = len(joints)
            for i, (name, place) in enumerate(zip(limb, places, strict=True)):
                parent = first + min(i - 1, 3) if i else 1
                turned = Rotation.from_matrix(frames[min(i, 3)])
                joints.append(
                    (name.replace("*", self.mark(side)), parent, place, turned)
                )
        return [
            (
                self.subject + name,
                parent,
                self.in_lab(place),
                self.trunk * turned * self.turn(),
            )
            for name, parent, place, turned in joints
        ]

    def write(self, name, header, *columns, delimiter=","):
        body = np.column_stack(columns).round(7).astype(str).tolist()
        path = self.folder / name
        rows = (delimiter.join(map(str, row)) for row in [*header, *body])
        path.write_text("\n".join(rows), "utf-8")
        return path


def flat(take):
    markers, (clock, per_second) = (
        take.markers(),
        take.pick(
            [("time", 1), ("Time (ms)", 1e3), ("timestamp", 1e9), ("time_us", 1e6)]
        ),
    )
    style = take.pick(["{0}_{1}", "{0}.{1}", "{0} {1} ({2})", "{1}_{0}", "{0}_pos_{1}"])
    names = [style.format(name, a, take.unit) for name in markers for a in "xyz"]
    time = per_second * (take.time + 1e6 * (clock == "timestamp"))
    return take.write("a.csv", [[clock, *names]], time, *markers.values())


def anipose(take):
    markers, take.options = take.markers(), {"rate": take.rate}
    fields = ["x", "y", "z", "error", "ncams", "score"]
    names = [f"{name}_{field}" for name in markers for field in fields]
    columns = [np.hstack([place, np.ones((FRAMES, 3))]) for place in markers.values()]
    return take.write("a.csv", [[*names, "fnum"]], *columns, np.arange(FRAMES))


def deeplabcut(take):
    markers, take.options = take.markers(), {"rate": take.rate}
    header = [
        ["scorer", *["DLC_3D"] * 4 * len(markers)],
        ["bodyparts", *np.repeat(list(markers), 4)],
        ["coords", *["x", "y", "z", "likelihood"] * len(markers)],
    ]
    columns = [np.hstack([place, np.ones((FRAMES, 1))]) for place in markers.values()]
    return take.write("a.csv", header, np.arange(FRAMES), *columns)


def row_per_marker(take):
    markers = take.markers()
    rows = [
        [frame, time, name, *place[frame]]
        for frame, time in enumerate(take.time)
        for name, place in markers.items()
    ]
    return take.write("a.csv", [["frame", "timestamp", "keypoint", *"xyz"], *rows], [])


def trc(take):
    markers, spacing = take.markers(), take.pick([[], ["", ""]])
    header = [
        ["PathFileType", 4, "(X/Y/Z)", "a.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [take.rate, take.rate, FRAMES, len(markers), take.unit],
        ["Frame#", "Time", *(cell for name in markers for cell in [name, *spacing])],
        [
            *take.pick([[], ["", ""]]),
            *(f"{a}{n + 1}" for n in range(len(markers)) for a in "XYZ"),
        ],
    ]
    time = take.time.round(take.pick([2, 6]))
    return take.write(
        "a.trc", header, np.arange(FRAMES), time, *markers.values(), delimiter="\t"
    )


def vicon(take):
    markers = take.markers()
    header = [
        ["Trajectories"],
        [take.rate],
        ["", "", *(cell for name in markers for cell in [name, *[""] * 5])],
        ["Frame", "Sub Frame", *["X", "Y", "Z", "X'", "Y'", "Z'"] * len(markers)],
        ["", "", *[*[take.unit] * 3, *["mm/s"] * 3] * len(markers)],
    ]
    columns = [np.hstack([place, -place]) for place in markers.values()]
    return take.write("a.csv", header, np.arange(FRAMES) + 7, 0 * take.time, *columns)


def qualisys(take):
    take.unit = "mm"
    markers, timed = take.markers(), take.pick([0, 2])
    header = [
        ["NO_OF_FRAMES", FRAMES],
        ["ANALOG_FREQUENCY", 1000],
        ["FREQUENCY", take.rate],
        ["TIME_STAMP", "2024-04-15, 10:39:38.777", 406646.661],
        ["DATA_INCLUDED", "3D"],
        ["MARKER_NAMES", *markers],
        ["TRAJECTORY_TYPES", *["Measured"] * len(markers)],
    ]
    names = [*["Frame", "Time"][:timed], *(f"{n} {a}" for n in markers for a in "XYZ")]
    header += take.pick([[], [names]])
    clock = [np.arange(FRAMES) + 1, take.time][:timed]
    return take.write("a.tsv", header, *clock, *markers.values(), delimiter="\t")


def motive(take, bones=False):
    series = []
    if bones:
        for name, _, place, turned in take.skeleton():
            series += [("Bone", name, "Rotation", turned.as_quat())]
            series += [("Bone", name, "Position", place)]
    for name, place in take.markers().items():
        series += [("Bone Marker", name, "Position", place + take.rng.normal(size=3))]
        series += [("Marker", name, "Position", place)]
    columns = [
        (kind, name, n, quantity, axis)
        for n, (kind, name, quantity, values) in enumerate(series)
        for axis in "XYZW"[: values.shape[1]]
    ]
    unit = {"m": "Meters", "cm": "Centimeters", "mm": "Millimeters"}[take.unit]
    rates = ["Capture Frame Rate", 240, "Export Frame Rate", take.rate]
    left = [("", "", "", "", "Frame"), ("Type", "Name", "ID", "", "Time (Seconds)")]
    header = [["Format Version", 1.23, *rates, "Length Units", unit], []]
    header += zip(*left, *columns, strict=True)
    return take.write(
        "a.csv", header, np.arange(FRAMES), take.time, *(s[-1] for s in series)
    )


def motive_bones(take):
    return motive(take, bones=True)


def c3d(take):
    file = pytest.importorskip("ezc3d").c3d()
    markers = {f"*{n}": np.ones((FRAMES, 3)) for n in range(take.pick([0, 250]))}
    markers |= take.markers()
    stated = {"RATE": [take.rate], "UNITS": [take.unit], "LABELS": list(markers)}
    for name, value in stated.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.transpose(list(markers.values()), (2, 0, 1))
    file.write(str(take.folder / "a.c3d"))
    return take.folder / "a.c3d"


def bvh(take):
    take.postures[:, 2] = np.linspace(0, 0.3, FRAMES)  # a skeleton shows this roll
    joints, lines, columns = take.skeleton(), [["HIERARCHY"]], []

    def add(index):
        name, parent, place, turned = joints[index]
        order = "".join(take.rng.permutation(list("XYZ")))
        channels = [f"{axis}rotation" for axis in order]
        if parent is not None:
            inverse = joints[parent][3].inv()
            place, turned = inverse.apply(place - joints[parent][2]), inverse * turned
        if parent is None or take.pick([True, False]):
            channels[:0] = ["Xposition", "Yposition", "Zposition"]
            columns.append(place)
        columns.append(turned.as_euler(order, degrees=True))
        lines.extend(
            [["JOINT" if index else "ROOT", name], ["{"], ["OFFSET", *place[0]]]
        )
        lines.append(["CHANNELS", len(channels), *channels])
        for child in (i for i, joint in enumerate(joints) if joint[1] == index):
            add(child)
        lines.append(["}"])

    add(0)
    lines += [["MOTION"], ["Frames:", FRAMES], ["Frame Time:", 1 / take.rate]]
    return take.write("a.bvh", lines, *columns, delimiter=" ")


def file_per_segment(take):
    take.subject, scalar_first = "", take.pick([True, False])
    names = take.pick([["q0", "q1", "q2", "q3"], ["qx", "qy", "qz", "qw"]])
    names = sorted(names) if scalar_first else names
    return [
        take.write(
            f"{name}.csv",
            [["t", *"xyz", *names]],
            take.time,
            place,
            turned.as_quat(scalar_first=scalar_first),
        )
        for name, _, place, turned in take.skeleton()
    ]


def own_angles(take):
    unit, scale = take.pick([("deg", 180 / np.pi), ("rad", 1)])
    names = [f"{joint}_{side[0]} ({unit})" for side in take.arms for joint in JOINTS]
    angles = [scale * postures for postures in take.arms.values()]
    return take.write("a.csv", [["time", *names]], take.time, *angles)


def opensim(take):
    """A model whose zero is the chain's, with frames that lie any way in the bodies."""
    version, degrees = take.pick([3, 4]), take.pick([True, False])
    bodies = ["torso", "clavicle_*", "humerus_*", "ulna_*", "radius_*", "hand_*"]
    joints, values = [], {}
    for side, postures in take.arms.items():
        rest, zero = take.arm(side, np.zeros((1, 10)))
        moved = take.arm(side)[1]
        unrolled = take.arm(side, postures * (np.arange(10) != 7))[1][2]
        moved = [np.eye(3), *moved[:2], unrolled, *moved[2:]]
        zero = [np.eye(3), *zero[[0, 1, 2, 2, 3], 0]]
        origins = [np.zeros(3), *rest[[0, 1, 2, 2, 3], 0]]
        frames = [Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])]
        frames += [take.turn() for _ in range(5)]
        turned = [
            Rotation.from_matrix(m @ z.T) for m, z in zip(moved, zero, strict=True)
        ]
        for i, order in enumerate(["XYZ", "ZYX", "ZXY", "XYZ", "YZX"], 1):
            joint = Rotation.from_matrix(zero[i])
            turn = joint.inv() * turned[i - 1].inv() * turned[i] * joint
            names = [f"{'wrist_flex' if i == 5 else i}{a}_{side[0]}" for a in "abc"]
            values |= zip(names, turn.as_euler(order).T, strict=True)
            ends = [
                (
                    bodies[k].replace("*", side[0]),
                    frames[k].inv().apply(origins[i] - origins[k]),
                    (frames[k].inv() * joint).as_euler("XYZ"),
                )
                for k in (i - 1, i)
            ]
            joints.append(joint_xml(version, ends, names, order))
    sets = "BodySet" if version == 3 else "JointSet"
    take.options = {"model": take.folder / "a.osim"}
    take.options["model"].write_text(
        tag("OpenSimDocument", tag("Model", tag(sets, tag("objects", *joints))))
    )
    column = "{}" if degrees else "/jointset/joint/{}/value"
    header = [
        ["Coordinates"],
        [f"inDegrees={'yes' if degrees else 'no'}"],
        ["endheader"],
    ]
    header.append(["time", *map(column.format, values)])
    angles = np.transpose(list(values.values())) * (180 / np.pi if degrees else 1)
    return take.write("a.mot", header, take.time, angles, delimiter="\t")


def tag(kind, *content, name="any"):
    return f'<{kind} name="{name}">{" ".join(map(str, content))}</{kind}>'


def joint_xml(version, ends, names, order):
    line = tag("LinearFunction", tag("coefficients", 1, 0))
    axes = [
        tag(
            "TransformAxis",
            tag("coordinates", name),
            tag("axis", *np.eye(3)["XYZ".index(axis)]),
            line if version == 4 else tag("function", line),
            name=f"rotation{n}",
        )
        for n, (name, axis) in enumerate(zip(names, order, strict=True), 1)
    ]
    parts = [
        tag("SpatialTransform", *axes),
        *(tag("Coordinate", name=n) for n in names),
    ]
    for end, (body, shift, turn) in zip(["parent", "child"], ends, strict=True):
        if version == 3:
            suffix = "_in_parent" * (end == "parent")
            parts += [
                tag(f"location{suffix}", *shift),
                tag(f"orientation{suffix}", *turn),
            ]
        else:
            offset = [tag("translation", *shift), tag("orientation", *turn)]
            offset.append(tag("socket_parent", f"/bodyset/{body}"))
            frame = tag("PhysicalOffsetFrame", *offset, name=f"{body}_offset")
            parts += [
                tag(f"socket_{end}_frame", f"{body}_offset"),
                tag("frames", frame),
            ]
    if version == 4:
        return tag("CustomJoint", *parts, name=names[0])
    joint = tag("CustomJoint", tag("parent_body", ends[0][0]), *parts)
    return tag("Body", tag("Joint", joint), name=ends[1][0])


FORMATS = [flat, anipose, deeplabcut, row_per_marker, trc, vicon, qualisys, motive, c3d]
FORMATS += [bvh, motive_bones, file_per_segment, own_angles, opensim]


def worst_error(write, seed, folder):
    """In degrees, over all joints and steps."""
    take = Take([seed, FORMATS.index(write)], folder)
    (recording,) = read_recordings(write(take), **take.options)
    assert recording.side == take.side
    np.testing.assert_allclose(recording.time, take.time, atol=1e-6)
    if write is not own_angles:
        np.testing.assert_allclose(recording.lengths[:3], take.chain.lengths[:3], 1e-4)
    postures = cut_movements([recording], [[recording.time[[0, -1]]]]).postures[0]
    return np.degrees(np.abs(postures - take.postures).max())


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 40), marks=pytest.mark.slow)]
)
def test_postures_come_back_within_two_degrees(write, seeds, tmp_path_factory):
    errors = [worst_error(write, seed, tmp_path_factory.mktemp("a")) for seed in seeds]
    assert max(errors) < 2


@pytest.mark.parametrize("write", [trc, bvh])
def test_a_mirror_image_is_refused_until_it_is_declared(write, tmp_path):
    take = Take(0, tmp_path)
    other = {"right": "left", "left": "right"}
    take.mark = lambda side: other[side].title()
    path = write(take)
    with pytest.raises(FileError, match="add --left-handed"):
        read_recordings(path)
    (arm,) = read_recordings(path, left_handed=True)
    np.testing.assert_allclose(arm.points, take.chain.points(take.postures), atol=1e-5)
