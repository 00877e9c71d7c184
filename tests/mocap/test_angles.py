import numpy as np
import pytest

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import read_recordings
from nengo_cerebellum.mocap.vectors import angle_between
from nengo_cerebellum.plants.chain import JOINTS, Chain


def table(columns):
    values = np.column_stack(list(columns.values()))
    return [
        ["time", *columns],
        *([str(n / 50), *map(str, v)] for n, v in enumerate(values)),
    ]


@pytest.mark.parametrize("degrees", [True, False])
@pytest.mark.parametrize("stated", ["header", "columns", "nowhere"])
def test_degrees_and_radians(reach, write, degrees, stated):
    unit = f" ({'deg' if degrees else 'rad'})" * (stated == "columns")
    angles = np.degrees(reach.postures) if degrees else reach.postures
    rows = table({joint + unit: angles[:, i] for i, joint in enumerate(JOINTS)})
    if stated == "header":
        rows[:0] = [
            ["nRows=7"],
            [f"inDegrees={'yes' if degrees else 'no'}"],
            ["endheader"],
        ]
    (recording,) = read_recordings(write(rows, "reach.mot", "\t"))
    np.testing.assert_allclose(
        recording.points, Chain().points(reach.postures), atol=1e-9
    )


def test_degrees_labelled_as_radians_are_refused(reach, write):
    rows = table(dict(zip(JOINTS, np.degrees(reach.postures).T, strict=True)))
    with pytest.raises(FileError, match="Correct the unit"):
        read_recordings(write([["inDegrees=no"], ["endheader"], *rows], "reach.sto"))


@pytest.mark.parametrize(
    ("degrees", "upper_arm", "forearm"),
    [
        ({"shoulder_flexion": 90, "elbow_flexion": 90}, [0, 1, 0], [0, 0, 1]),
        (
            {"shoulder_flexion": 0, "Shoulder Abduction": 90, "elbow": 90},
            [1, 0, 0],
            [0, 1, 0],
        ),
        (
            {"shoulder_flexion": 0, "shoulder_external_rotation": 90, "elbow": 90},
            [0, 0, -1],
            [1, 0, 0],
        ),
    ],
)
def test_the_plain_convention(write, degrees, upper_arm, forearm):
    rows = table({name: [value] * 3 for name, value in degrees.items()})
    segments = np.diff(read_recordings(write(rows))[0].points[0], axis=0)
    directions = (segments / Chain().lengths[:, None])[1:3]
    np.testing.assert_allclose(directions, [upper_arm, forearm], atol=1e-9)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["knee_angle", "elbow_flexion"], "lacks the shoulder_flexion"),
        (["arm_flex_r_moment", "elbow_flex_r_moment"], "only moments"),
    ],
)
def test_tables_without_an_arm(write, names, message):
    with pytest.raises(FileError, match=message):
        read_recordings(write(table(dict.fromkeys(names, (10, 20, 30)))))


def test_a_hip_is_not_taken_for_a_wrist(write):
    names = ["hip_flexion_r", "arm_flex_r", "arm_add_r", "elbow_flex_r"]
    (recording,) = read_recordings(write(table(dict.fromkeys(names, (10, 20, 30)))))
    assert "wrist_flexion" not in recording.parts


@pytest.mark.parametrize(
    ("degrees", "millimetres"),
    [  # upper arm and forearm, outward, forward and up, as OpenSim 4.6 poses them
        (
            {"arm_flex_l": 50, "arm_add_l": -20, "arm_rot_l": 30}
            | {"elbow_flex_l": 70, "pro_sup_l": 80},
            [[83.9, 214.2, -171.1], [-103.2, 222.8, 49.8]],
        ),
        (
            {"elv_angle": 60, "shoulder_elv": 70, "shoulder_rot": 20}
            | {"elbow_flexion": 50, "pro_sup": 30},
            [[114.2, 247.7, -100.7], [-20.9, 235.3, 103.0]],
        ),
    ],
)
def test_models_that_are_known_by_name(write, degrees, millimetres):
    rows = table({name: [value] * 3 for name, value in degrees.items()})
    segments = np.diff(read_recordings(write(rows))[0].points[0], axis=0)
    np.testing.assert_allclose(1000 * segments[1:3], millimetres, atol=0.1)


def test_opencaps_shoulder_rises_in_its_plane_and_slides(write):
    columns = {"sh_plane_elev_r": [90] * 2, "sh_elev_r": [0, 70], "sh_ty_r": [0, 0.02]}
    columns |= {"sh_axial_rot_r": [-90] * 2, "elbow_flex_r": [40] * 2}
    (arm,) = read_recordings(write(table(columns)))
    x, y, z = np.diff(arm.points[:, 1:3], axis=1)[:, 0].T
    np.testing.assert_allclose(np.diff(np.degrees(np.arctan2(y, -z))), 70, atol=0.01)
    np.testing.assert_allclose([x[0] - x[1], arm.points[1, 1, 2]], [0, 0.02], atol=1e-9)


@pytest.mark.parametrize("wrist", [0.5, np.degrees(0.5)])
def test_mobls_wrist_in_radians_among_degrees(write, wrist):
    columns = dict.fromkeys(["elv_angle", "shoulder_elv", "elbow_flexion"], (40, 40))
    rows = table(columns | {"flexion": [0, wrist]})
    (arm,) = read_recordings(write([["inDegrees=yes"], ["endheader"], *rows], "a.mot"))
    turned = angle_between(*(arm.points[:, 4] - arm.points[:, 3]))
    assert turned == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("title", "suffix"),
    [
        ("Speeds", ""),
        ("Accelerations", ""),
        ("", " (deg/s)"),
        ("", "_u"),
        ("", "/speed"),
    ],
)
def test_only_angles_are_read_as_angles(write, title, suffix):
    names = [name + suffix for name in ("arm_flex_r", "arm_add_r", "elbow_flex_r")]
    rows = [[title], ["endheader"], *table(dict.fromkeys(names, (10, 20, 30)))]
    with pytest.raises(FileError, match="lacks joint angles"):
        read_recordings(write(rows, "a.sto", "\t"))
