import sys
from copy import copy

import numpy as np
import pytest

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import cut_movements, find_reaches, read_recordings


def test_the_chain_and_its_angles_are_recovered(reach, write):
    recordings = read_recordings(write(reach.rows(reach.markers())))
    movements = cut_movements(recordings)
    np.testing.assert_allclose(movements.chain.lengths, reach.chain.lengths, atol=1e-4)
    assert movements.fit_error < 1e-4
    np.testing.assert_allclose(movements.postures[0, -1], reach.end, atol=0.02)
    np.testing.assert_allclose(find_reaches(recordings[0]), [(0.3, 1.0)], atol=0.07)


def left_reaches(reach):
    resting = copy(reach)
    resting.points, resting.postures = reach.points[[0] * 70], reach.postures[[0] * 70]
    return resting.markers("R") | reach.markers("L")


def test_the_arm_that_moves_is_chosen_and_a_left_one_is_mirrored(reach, write):
    path = write(reach.rows(left_reaches(reach)))
    (recording,) = read_recordings(path)
    assert recording.side == "left"
    np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)
    assert read_recordings(path, side="right")[0].side == "right"


@pytest.mark.parametrize("hidden", [np.nan, 0.0])
def test_short_gaps_are_bridged(reach, write, hidden):
    markers = reach.markers()
    markers["RFIN"][30:34] = hidden
    (recording,) = read_recordings(write(reach.rows(markers)))
    np.testing.assert_allclose(recording.hand, reach.points[:, -1], atol=0.002)


def test_long_gaps_are_not_invented(reach, write):
    markers = reach.markers()
    markers["RELB"][20:45] = np.nan
    recordings = read_recordings(write(reach.rows(markers)))
    assert np.isnan(recordings[0].hand[20:45]).all()
    with pytest.raises(FileError, match="No reach was found"):
        cut_movements(recordings)
    with pytest.raises(ValueError, match="has a gap"):
        cut_movements(recordings, [[(0.3, 1.0)]])


def test_unknown_names_are_listed_and_can_be_mapped(reach, write):
    markers = reach.markers()
    markers["M7"] = markers.pop("RELB")
    path = write(reach.rows(markers))
    with pytest.raises(FileError, match=r"(?s)lacks the elbow.*M7.*--map elbow=NAME"):
        read_recordings(path)
    (recording,) = read_recordings(path, names={"elbow": "m7"})
    np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)


def test_two_subjects_are_not_mixed_and_one_name_chooses(reach, write):
    markers = {f"A:{name}": p for name, p in reach.markers().items()}
    markers |= {f"B:{name}": 0.9 * p for name, p in reach.markers().items()}
    path = write(reach.rows(markers))
    with pytest.raises(FileError, match=r"both 'A:RSHO' and 'B:RSHO'.*--map"):
        read_recordings(path)
    (recording,) = read_recordings(path, names={"shoulder": "B:RSHO"})
    np.testing.assert_allclose(recording.points, 0.9 * reach.points, atol=1e-4)
    del markers["B:RELB"]
    with pytest.raises(FileError, match="'A:RELB', but other parts are of 'B'"):
        read_recordings(write(reach.rows(markers)), names={"shoulder": "B:RSHO"})


def test_mapped_names_do_not_mix_the_arms(reach, write):
    markers = {n.replace("ELB", "M7"): p for n, p in left_reaches(reach).items()}
    path = write(reach.rows(markers))
    (recording,) = read_recordings(path, names={"elbow": "LM7"})
    np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)
    with pytest.raises(FileError, match="elbow=LM7 of the left"):
        read_recordings(path, names={"elbow": "LM7"}, side="right")


def test_a_resting_arm_does_not_stand_in_for_the_one_that_moves(reach, write):
    markers = left_reaches(reach)
    markers["LELB"] = markers["LELB"] * np.nan
    with pytest.raises(FileError, match=r"(?s)left arm moves more.*mostly hidden"):
        read_recordings(write(reach.rows(markers)))
    markers["LELB"] = markers["C7"]
    with pytest.raises(FileError, match="right arm can be read, with --side"):
        read_recordings(write(reach.rows(markers)))
    files = [write(reach.rows(reach.markers(side))) for side in "RL"]
    with pytest.raises(FileError, match="lacks the shoulder"):
        read_recordings(files)


def test_a_centre_is_not_averaged_with_a_medial_marker(reach, write):
    markers = reach.markers()
    centre = markers["RElbow"] = markers.pop("RELB")
    markers["r_melbow"] = centre + 0.02
    path = write(reach.rows(markers))
    with pytest.raises(FileError, match="--map 'elbow=RElbow' or"):
        read_recordings(path)
    markers["r_lelbow"] = centre - 0.02
    for (recording,) in (
        read_recordings(path, names={"elbow": "RElbow"}),
        read_recordings(write(reach.rows(markers))),
    ):
        np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)


@pytest.mark.parametrize(
    ("swapped", "message"),
    [
        (("RELB", "RSHO"), "no right arm can move so"),
        (("RELB", "RFIN"), "no right arm can move so"),
        (("CLAV", "C7"), "no right arm can move so"),
        (("CLAV", "STRN"), "no right arm can move so"),
        (("RWRA", "RWRB"), "forearm_supination is about"),
    ],
)
def test_swapped_markers_make_no_arm(reach, write, swapped, message):
    markers = reach.markers()
    markers |= zip(swapped, [markers[name] for name in swapped[::-1]], strict=True)
    with pytest.raises(FileError, match=message):
        read_recordings(write(reach.rows(markers)))


def test_a_stray_marker_is_a_gap_or_can_be_left_out(reach, write):
    markers = reach.markers()
    markers["RFIN"][30:33] += 1
    (recording,) = read_recordings(write(reach.rows(markers)))
    np.testing.assert_allclose(recording.points, reach.points, atol=0.002)
    markers["RFIN"] += 1
    path = write(reach.rows(markers))
    with pytest.raises(FileError, match=r"(?s)hand is.*knuckle=RFIN.*PART=none"):
        read_recordings(path)
    (recording,) = read_recordings(path, names={"knuckle": "none"})
    np.testing.assert_allclose(recording.points[:, :4], reach.points[:, :4], atol=1e-4)


def test_a_marker_that_is_always_zero_is_hidden_or_the_origin(reach, write):
    markers = reach.markers()
    relative = {name: p - markers["CLAV"] for name, p in markers.items()}
    for each in markers | {"RMELB": 0 * markers["RELB"]}, relative:
        (recording,) = read_recordings(write(reach.rows(each)))
        np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)


def test_a_mapped_part_is_never_ignored(reach, write):
    with pytest.raises(FileError, match="its pelvis would go unused"):
        read_recordings(write(reach.rows(reach.markers())), names={"pelvis": "M1"})
    with pytest.raises(FileError, match="'arm_flex' is no part of such a file"):
        read_recordings(write(reach.rows(reach.markers())), names={"arm_flex": "C7"})


def test_an_arm_without_a_trunk(reach, write):
    arm = dict(
        zip(
            ["shoulder", "elbow", "wrist"],
            reach.points.swapaxes(0, 1)[1:4],
            strict=True,
        )
    )
    (recording,) = read_recordings(write(reach.rows(arm)))
    assert "Too few trunk markers" in recording.notes[0]
    heights = recording.points[:, 3, 2] - recording.points[:, 1, 2]
    np.testing.assert_allclose(
        heights, (arm["wrist"] - arm["shoulder"])[:, 2], atol=1e-4
    )


def test_a_trunk_from_shoulders_and_hips(reach, write):
    points = reach.chain.points(reach.postures * (np.arange(10) > 2))  # a still girdle
    names = ["right_shoulder", "right_elbow", "right_wrist"]
    markers = dict(zip(names, points.swapaxes(0, 1)[1:4], strict=True))
    markers["left_shoulder"] = -points[:, 1]
    for side, x in ("right", 0.1), ("left", -0.1):
        markers[f"{side}_hip"] = np.tile([x, 0, -0.5], (len(points), 1))
    markers["mid_hip"] = markers["left_hip"] + [0.1, 0, 0]
    y_up = {name: p[:, [1, 2, 0]] for name, p in markers.items()}
    (recording,) = read_recordings(write(reach.rows(y_up)))
    np.testing.assert_allclose(recording.points[:, :4], points[:, :4], atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"rate": 0}, {"rate": np.nan}, {"side": "both"}, {"names": {"knee": "M1"}}],
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=r"rate|side|parts are"):
        read_recordings("reach.csv", **options)


def test_c3d_whole_and_cut_off(reach, tmp_path):
    file = pytest.importorskip("ezc3d").c3d()
    markers = reach.markers()
    for name, value in {"RATE": [50], "UNITS": ["mm"], "LABELS": list(markers)}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = 1000 * np.transpose(list(markers.values()), (2, 0, 1))
    file.write(str(path := tmp_path / "reach.c3d"))
    np.testing.assert_allclose(read_recordings(path)[0].points, reach.points, atol=1e-4)
    whole = path.read_bytes()
    for size in 600, len(whole) // 2:
        path.write_bytes(whole[:size])
        with pytest.raises(FileError, match="cut off"):
            read_recordings(path)


def test_c3d_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    (path := tmp_path / "reach.c3d").touch()
    with pytest.raises(FileError, match="pip install ezc3d"):
        read_recordings(path)


def test_names_without_a_side_get_it_from_the_trunk(reach, write):
    markers = {name.removeprefix("L"): p for name, p in reach.markers("L").items()}
    (recording,) = read_recordings(write(reach.rows(markers)))
    assert recording.side == "left"
    np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)
