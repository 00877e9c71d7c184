import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import find_reaches, read_recordings, reading

quick = settings(max_examples=40, deadline=None, derandomize=True)


def assert_is_the_reach(path, reach, **options):
    (recording,) = read_recordings(path, **options)
    np.testing.assert_allclose(recording.points, reach.points, atol=1e-4)
    np.testing.assert_allclose(recording.time, reach.time, atol=1e-9)
    return recording


def marker_layout(reach, above, below, index):
    """Millimetres under a row of names and a row of axes, as TRC and Vicon have it."""
    markers = reach.markers()
    names = [cell for name in markers for cell in (f"Subject:{name}", "", "")]
    body = [[str(n), *row] for n, row in enumerate(reach.rows(markers, 1000)[1:], 1)]
    return [
        *above,
        [*index[0], *names],
        [*index[1], *"XYZ" * len(markers)],
        *below,
        *body,
    ]


@quick
@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " ."]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str, str.lower, str.upper]),
    scale=st.sampled_from([1, 100, 1000, 1 / 0.0254]),
    title=st.booleans(),
    empty_rows=st.sets(st.integers(0, 70), max_size=3),
)
def test_tables_as_people_save_them(
    reach, write, marks, newline, case, scale, title, empty_rows
):
    names, *body = reach.rows(reach.markers(), scale)
    rows = [list(map(case, names))]
    rows += [[cell.replace(".", marks[1]) for cell in row] for row in body]
    for row in empty_rows:
        rows.insert(row, [""] * len(names))
    rows[:0] = [["\ufeffCatching, session 2"]] * title
    assert_is_the_reach(write(rows, delimiter=marks[0], newline=newline), reach)


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_trc_with_a_wrong_frame_count(reach, write, delimiter):
    above = [
        ["PathFileType", "4", "(X/Y/Z)", "reach.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        ["50", "50", "999", "8", "mm"],
    ]
    rows = marker_layout(reach, above, [[""]], [["Frame#", "Time"], ["", ""]])
    assert (
        len(assert_is_the_reach(write(rows, "reach.trc", delimiter), reach).notes) == 1
    )  # on the elbow


def test_vicon_csv(reach, write):
    above, units = [["Trajectories"], ["50"]], [["", "", *["mm"] * 24]]
    rows = marker_layout(reach, above, units, [["", ""], ["Frame", "Sub Frame"]])
    forces = [["Devices"], ["1000"], ["Frame", "Fx"], ["1", "0.5"], ["2", "0.6"]]
    rows = [*forces, *rows, [""], ["Joints"], *forces[1:]]
    assert len(assert_is_the_reach(write(rows), reach).notes) == 1  # on the elbow


def test_vicon_csv_with_its_columns_reversed(reach, write):
    above = [["Trajectories", *[""] * 25], ["50", *[""] * 25]]
    units = [["", "", *["mm"] * 24]]
    rows = marker_layout(reach, above, units, [["", ""], ["Frame", "Sub Frame"]])
    assert (
        len(assert_is_the_reach(write([row[::-1] for row in rows]), reach).notes) == 1
    )  # on the elbow
    rows[2].append("")  # Vicon ends its names with a comma, which now shifts them
    with pytest.raises(FileError, match="above its X"):
        read_recordings(write([row[::-1] for row in rows]))


def test_millimetres_labelled_as_metres_are_not_believed(reach, write):
    names, *body = reach.rows(reach.markers(), 1000)
    rows = [["time (s)", *(f"{name} (m)" for name in names[1:])], *body]
    assert "millimetres" in assert_is_the_reach(write(rows), reach).notes[-1]


def test_a_table_without_time_takes_a_rate(reach, write):
    path = write([row[1:] for row in reach.rows(reach.markers())])
    assert_is_the_reach(path, reach, rate=50)
    assert "No time column" in read_recordings(path)[0].notes[0]


@quick
@given(st.integers(1, 24))
def test_a_row_that_is_cut_off(reach, write, kept):
    rows = reach.rows(reach.markers())
    with pytest.raises(FileError, match=rf"line 71 has {kept} values.*cut off"):
        read_recordings(write([*rows[:-1], rows[-1][:kept]]))


@pytest.mark.parametrize(
    ("cell", "message"), [("1.234,5", "line 11 has '1.234,5'"), ("0", "time must rise")]
)
def test_a_bad_cell(reach, write, cell, message):
    rows = reach.rows(reach.markers())
    rows[10][0] = cell
    with pytest.raises(FileError, match=message):
        read_recordings(write(rows, delimiter=";"))


@quick
@given(
    st.text('01.,;\t\n"-xyzq_ ', max_size=200) | st.text(max_size=50),
    st.sampled_from(["csv", "bvh", "c3d"]),
)
def test_anything_else_gets_a_message(write, text, suffix):
    with pytest.raises(FileError, match="Cannot use"):
        read_recordings(write([[text]], f"noise.{suffix}"))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "long.trc").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(FileError, match="limit is 100 MB"):
        read_recordings(path)


def timed(reach, write, heading, time, title=()):
    names, *body = reach.rows(reach.markers())
    body = [[str(t), *row[1:]] for t, row in zip(time, body, strict=True)]
    return write([*title, [heading, *names[1:]], *body])


@pytest.mark.parametrize(
    ("heading", "time", "title", "rate"),
    [
        ("timestamp", 1.7e12 + 20 * np.arange(70), [], None),
        ("timestamp", 3e9 * np.arange(70), [], 50),
        ("time", [f"10:03:{n / 50:06.3f}" for n in range(70)], [], None),
        ("time", np.arange(70), [], 50),
        ("Time [min]", np.arange(70) / 3000, [], None),
        ("Time (since start)", np.arange(70) / 50, [], None),
        ("time", np.zeros(70), [["Sampling rate (Hz): 50"]], None),
        ("frame", np.arange(70) + 9, [["fps", "50"]], 50),
        ("time", np.arange(70) / 100, [["fps=50"]], 50),
    ],
)
def test_clocks(reach, write, heading, time, title, rate):
    assert_is_the_reach(timed(reach, write, heading, time, title), reach, rate=rate)


@pytest.mark.parametrize(
    ("time", "title", "rate", "message"),
    [
        (np.arange(70), [], None, "Give --rate"),
        (np.arange(70) / 50, [], 60, "50 Hz, not 60. Leave out --rate"),
        (np.arange(70) / 100, [["fps=50"]], None, "which is right with --rate"),
    ],
)
def test_clocks_that_are_unclear(reach, write, time, title, rate, message):
    with pytest.raises(FileError, match=message):
        read_recordings(timed(reach, write, "time", time, title), rate=rate)


def test_a_word_in_the_first_row_does_not_hide_its_column(reach, write):
    with pytest.raises(FileError, match="line 2 has 'about 0'"):
        read_recordings(timed(reach, write, "time", ["about 0", *reach.time[1:]]))


def test_lost_rows_are_a_gap(reach, write):
    rows = reach.rows(reach.markers())
    (recording,) = read_recordings(write(rows[:20] + rows[45:]))
    assert not find_reaches(recording)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("_z", "_score", "lack an x, y or z"), ("_x", "_x (mm/s)", "no positions")],
)
def test_columns_that_are_no_positions_in_space(reach, write, old, new, message):
    names, *body = reach.rows(reach.markers())
    with pytest.raises(FileError, match=message):
        read_recordings(write([[name.replace(old, new) for name in names], *body]))
