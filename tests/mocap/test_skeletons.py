import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import cut_movements, read_recordings

# A T-pose in centimetres, with y up and facing z, so that the right is -x.
OFFSETS = np.array(
    [[0, 90, 0], [0, 30, 0], [-2, 20, 5], [-16, 0, 0], [-30, 0, 0], [-25, 0, 0]]
)
STYLES = [
    "Hips Spine RightShoulder RightArm RightForeArm RightHand",
    "Hip Chest RClavicle RShoulder RForearm RHand",
    "rig:pelvis rig:spine_03 rig:clavicle_r rig:upperarm_r rig:lowerarm_r rig:hand_r",
]
FRAMES = 8


def motion(seed):
    """Each joint's own rotation, its rotation in the world, and its position."""
    turns = np.random.default_rng(seed).normal(0, 0.15, (len(OFFSETS), FRAMES, 3))
    turns[4, :, 1] += 0.7  # the elbow bends forward
    local = [Rotation.from_rotvec(turn) for turn in turns]
    world, positions = local[:1], [np.tile(OFFSETS[0], (FRAMES, 1))]
    for rotation, offset in zip(local[1:], OFFSETS[1:], strict=True):
        positions.append(positions[-1] + world[-1].apply(offset))
        world.append(world[-1] * rotation)
    return local, world, positions


def assert_is_the_motion(paths, seed):
    _, world, positions = motion(seed)
    local = np.stack([world[1].inv().apply(p - positions[2]) for p in positions[2:]], 1)
    (recording,) = read_recordings(paths)
    expected = local[..., [0, 2, 1]] * [-0.01, 0.01, 0.01]
    np.testing.assert_allclose(recording.points[:, :4], expected, atol=1e-6)


def bvh(seed, style=STYLES[0], order="ZXY", all_move=False, declared=FRAMES, turn=None):
    """``turn`` is how the frames of the arm's joints lie at rest."""
    lines, columns = ["HIERARCHY"], []
    still = Rotation.identity()
    rests = [still] * 3 + [still if turn is None else turn] * 4
    offsets = [
        r.inv().apply(v) for r, v in zip(rests, [*OFFSETS, [-9, 0, 0]], strict=True)
    ]
    for i, (name, local) in enumerate(zip(style.split(), motion(seed)[0], strict=True)):
        rotation = rests[i].inv() * local * rests[i + 1]
        channels = [f"{axis}rotation" for axis in order]
        if all_move or not i:
            channels[:0] = ["Xposition", "Yposition", "Zposition"]
            columns.append(np.tile(offsets[i], (FRAMES, 1)))
        columns.append(rotation.as_euler(order, degrees=True))
        lines += [
            f"{'JOINT' if i else 'ROOT'} {name}",
            "{",
            "OFFSET {:.9g} {:.9g} {:.9g}".format(*offsets[i]),
        ]
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
    lines += ["End Site", "{", "OFFSET {} {} {}".format(*offsets[-1]), *"}" * 7]
    lines += ["MOTION", f"Frames: {declared}", "Frame Time: 0.04"]
    return [[line] for line in lines] + np.hstack(columns).astype(str).tolist()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    style=st.sampled_from(STYLES),
    order=st.sampled_from(["ZXY", "XYZ", "ZYX", "YXZ"]),
    all_move=st.booleans(),
    declared=st.sampled_from([0, FRAMES - 1, FRAMES, 10**9]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_bvh(write, seed, style, order, all_move, declared, newline):
    rows = bvh(seed, style, order, all_move, declared)
    assert_is_the_motion(write(rows, "Reach.BVH", " ", newline), seed)


def test_bvh_that_is_cut_off(write):
    rows = bvh(0)
    for cut in [*rows[:-1], rows[-1][:5]], rows[:12]:
        with pytest.raises(FileError, match="cut off"):
            read_recordings(write(cut, "reach.bvh", " "))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("ROOT Hips", "JOINT Hips"),
        ("JOINT Spine", "ROOT Spine"),
        ("OFFSET 0 30 0", ""),
        ("OFFSET 0 30 0", "OFFSET 0 30"),
        ("End Site", ""),
        ("}", ""),
        ("CHANNELS 3 Zrotation Xrotation Yrotation", "CHANNELS 3 a b c"),
    ],
)
def test_bvh_with_a_malformed_hierarchy(write, right, wrong):
    rows = bvh(0)
    rows[rows.index([right])] = [wrong]
    with pytest.raises(FileError, match="hierarchy is malformed"):
        read_recordings(write(rows, "reach.bvh", " "))


def test_a_frame_time_that_cannot_be_needs_a_rate(write):
    rows = bvh(0)
    rows[rows.index(["Frame Time: 0.04"])] = ["Frame Time: 1"]
    path = write(rows, "reach.bvh", " ")
    with pytest.raises(FileError, match="Give --rate"):
        read_recordings(path)
    assert read_recordings(path, rate=25)[0].time[1] == 0.04


def test_bvh_without_a_hand(write):
    rows = bvh(0, STYLES[0].replace("RightHand", "Bone7"))
    with pytest.raises(FileError, match=r"(?s)lacks the wrist.*Bone7"):
        read_recordings(write(rows, "reach.bvh", " "))


def test_without_fingers_a_turn_of_all_the_arms_frames_changes_nothing(write):
    turn = Rotation.from_rotvec([2, -1, 0.5])
    plain, turned = (
        cut_movements(read_recordings(write(rows, "a.bvh", " ")), [[(0, 0.28)]])
        for rows in (bvh(1), bvh(1, turn=turn))
    )
    np.testing.assert_allclose(turned.postures, plain.postures, atol=1e-4)
    assert np.ptp(plain.postures[..., 7]) > 0.1


def test_a_mapped_joint_must_be_in_the_arm(write):
    with pytest.raises(FileError, match="'Hips', does not hang from its shoulder"):
        read_recordings(write(bvh(0), "a.bvh", " "), names={"elbow": "Hips"})


def test_positions_of_joints_that_are_named_for_bones(write):
    names = [f"{name}.{axis}" for name in STYLES[0].split() for axis in "XYZ"]
    rows = np.hstack(motion(0)[2]).astype(str).tolist()
    (recording,) = read_recordings(write([names, *rows]), rate=25)
    assert recording.parts["shoulder"] == "RightArm"
    np.testing.assert_allclose(recording.lengths[:3], [0.16, 0.3, 0.25])
