"""Read the rows above a table: its columns' names and units, and its rate."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from nengo_cerebellum.mocap.names import distinct
from nengo_cerebellum.mocap.units import ANGLE_UNITS, LENGTH_UNITS, TIME_UNITS
from nengo_cerebellum.text import Row

_BASE = "|".join([*LENGTH_UNITS, *ANGLE_UNITS, *TIME_UNITS, "px", "pixels", "%"])
_UNIT = re.compile(rf"({_BASE}|n|n[.*· -]?mm?|w|[mµu]?v)(\s*[/.·]\s*(s|kg).*)?")
_BRACKETED = re.compile(r"(.*?)\s*[(\[\uff08](.*)[)\]\uff09](.*)")
_SUFFIXED = re.compile(rf"(.*)[_ ](?!in$)({_BASE})()", re.I)  # not "wrist_in"
_BARE_AXIS = re.compile(r"[xyz]\d*", re.I)
_MOTIVE_TYPES = {"marker", "bone", "bone marker", "rigid body", "rigid body marker"}
_RATE = re.compile(
    r"(?:^\W*(?:frequency|rate)|\bfps|\b(?<!capture )(?:data|frame|sampl(?:e|ing))"
    r"[\s_]*(?:rate|frequency))(?:\W*hz)?\W+(\d+(?:[.,]\d+)?)"
    r"|^\W*trajectories\W*\n\W*(\d+(?:[.,]\d+)?)",
    re.M,
)
_LENGTH = re.compile(rf"units?\b[\s:=]+(?:in\s+)?({'|'.join(LENGTH_UNITS)})\b(?!/)")
# The titles that OpenSim's tools give to tables with the coordinates' column names.
_NO_ANGLES = re.compile(
    r"^\W*((?:name\W*)?(?:\w+ )?\w*(?:speeds|velocities|accelerations|forces|moments"
    r"|torques|powers|controls|errors)|inverse dynamics.*?|static optimization"
    r"|moment_?(?:arm)?_\w+)\s*$",
    re.M,
)


class Header(NamedTuple):
    """A name and a unit for each column. A point's columns end in _x, _y and _z."""

    names: Row
    units: Row  # "" where none is stated
    rate: float | None  # Hz
    length_unit: str  # of the whole table, or ""
    angle_unit: str


def read_header(rows: list[Row], first: Row) -> Header:
    """From the rows above the numbers, and the ``first`` row of those."""
    text = "\n".join("\t".join(row).lower() for row in rows)
    for keys, values in pairwise(rows):  # TRC has its values under their keys
        if "datarate" in map(str.lower, keys):
            pairs = zip(keys, values, strict=False)
            text += "".join(f"\n{key}={value}".lower() for key, value in pairs)
    _check_kind(text)
    rate = _RATE.search(text)
    length = _LENGTH.search(text)
    degrees = re.search(r"indegrees[\s=:]+(yes|no)\b|angles are in (deg|rad)", text)
    angle = "" if not degrees else "deg" if degrees[0][-3:] in ("yes", "deg") else "rad"
    return Header(
        *_columns([row for row in rows if sum(map(bool, row)) > 1], first, text),
        float((rate[1] or rate[2]).replace(",", ".")) if rate else None,
        length[1] if length else "",
        angle,
    )


def _check_kind(text: str) -> None:
    above, opensim, _ = text.partition("endheader")
    if title := _NO_ANGLES.search(above if opensim else text.partition("\n")[0]):
        raise ValueError(
            f"it lacks joint angles: its title says that it holds {title[1]}. Give "
            "the result of inverse kinematics, or the markers; or correct the title."
        )
    if opensim and "center of mass" in above:
        raise ValueError(
            "it holds the bodies' centres of mass, not their joints. Give the result "
            "of inverse kinematics, or the markers."
        )
    kind = re.search(r"^\s*data_included\s+(.*\S)", text, re.M)
    if kind and kind[1] != "3d":
        raise ValueError(f"it holds {kind[1]} data. Export the markers' 3D data.")


def _columns(rows: list[Row], first: Row, text: str) -> tuple[Row, Row]:
    units: Row = []
    while rows:
        last = [cell.strip("()[]").lower() for cell in rows[-1]]
        found = sum(cell == "-" or bool(_UNIT.fullmatch(cell)) for cell in last)
        if found >= max(2, sum(map(bool, last)) / 2):
            units = last
        elif any(re.match(r"(?!nan$)[\W_]*[^\W\d]", cell) for cell in last):
            break
        rows = rows[:-1]  # the units, or a first frame in which nothing was seen
    if not rows:
        raise ValueError("its columns have no names. Add a row of names above them.")
    names = rows[-1]
    if names[0].lower() in ("marker_names", "trajectory_types"):
        names = _qualisys_names(rows, first)
    elif any(map(_is_motive, rows[:-3])):
        names = _motive_names(rows, text)
    elif len(rows) > 1 and sum(bool(_BARE_AXIS.fullmatch(cell)) for cell in names) > 3:
        names = _names_above_axes(rows)
    while names and not names[-1]:
        names = names[:-1]
    return _without_units(names, units)


def _without_units(names: Row, unit_row: Row) -> tuple[Row, Row]:
    """Move the units out of names such as "time (ms)"."""
    units = [unit if _UNIT.fullmatch(unit) else "" for unit in unit_row]
    units += [""] * len(names)
    for i, name in enumerate(names):
        match = _BRACKETED.fullmatch(name) or _SUFFIXED.fullmatch(name)
        if match and _UNIT.fullmatch(unit := match[2].strip().lower()):
            names[i], units[i] = match[1] + match[3], unit
    for i, unit in enumerate(units[: len(names)]):
        if "/" in unit and names.count(names[i]) > 1:  # a speed, named as its angle
            names[i] = f"column {i}"
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise ValueError(f"two columns are named {repeated[0]!r}. Rename one.")
    return names, units


def _names_above_axes(rows: list[Row]) -> Row:
    """TRC, Vicon and DeepLabCut name each marker in the row above its x, y and z."""
    above, axes = rows[-2:]
    if above[0].lower().startswith("frame") and _BARE_AXIS.fullmatch(axes[0]):
        axes = ["", "", *axes]  # a TRC file without its leading tabs
    above = above + [""] * len(axes)
    if len(rows) > 2 and rows[-3][0].lower() == "individuals":
        above = [f"{who}:{name}" for who, name in zip(rows[-3], above, strict=False)]
    columns = [i for i, cell in enumerate(axes) if _BARE_AXIS.fullmatch(cell)]
    groups = [columns[k : k + 3] for k in range(0, len(columns), 3)]
    if any({axes[i][0].lower() for i in group} != set("xyz") for group in groups):
        raise ValueError("its markers lack an x, y or z. Give positions in 3D.")
    over = [{above[i] for i in group} - {""} for group in groups]
    listed = [name for name in above[columns[0] :] if name]
    if any(len(names) > 1 for names in over):  # names in a plain list
        if len(listed) != len(groups):
            raise ValueError(
                f"it has {len(listed)} names for {len(groups)} markers. Put each "
                "marker's name above its X."
            )
        markers = listed
    else:
        markers = [min(names, default="") for names in over]
        if not any(markers):
            raise ValueError("its markers have no names. Put each above its X.")
        for marker, group in zip(markers, groups, strict=True):
            if [axes[i][0].lower() for i in group if above[i]] == ["z"]:
                raise ValueError(
                    f"{marker!r} stands above a Z column, so it is unclear which "
                    "columns are its own. Put each marker's name above its X."
                )
    # Between the markers, other columns are velocities, scores and the like.
    names = [
        cell or above[i] if not columns[0] < i < columns[-1] else f"column {i}"
        for i, cell in enumerate(axes)
    ]
    for marker, name, group in zip(markers, distinct(markers), groups, strict=True):
        for i in group:
            names[i] = f"{name}_{axes[i][0]}" if marker else f"column {i}"
    return names


def _qualisys_names(rows: list[Row], first: Row) -> Row:
    """Without a row of column names, QTM lists only the markers."""
    listed = [row[1:] for row in rows if row[0].lower() == "marker_names"]
    markers = distinct([name for row in listed for name in row if name])
    width = len(first) - (not first[-1])
    for lead in ([], ["frame", "time"]):
        for fields in (["x", "y", "z"], ["x", "y", "z", "type"]):
            if len(lead) + len(fields) * len(markers) in (width, len(first)):
                return lead + [f"{name}_{each}" for name in markers for each in fields]
    raise ValueError(
        f"it names {len(markers)} markers, but its rows have {width} values. Export "
        "it again, with the column header."
    )


def _motive_names(rows: list[Row], text: str) -> Row:
    """Motive's rows hold each column's type, name, ID, quantity and axis."""
    kinds, labels = next(pair for pair in pairwise(rows) if _is_motive(pair[0]))
    if len(labels) < len(kinds):
        raise ValueError("its row of names is cut off. Export it again.")
    columns = [
        (kind.lower(), label, quantity.lower(), axis)
        for kind, label, quantity, axis in zip(kinds, labels, *rows[-2:], strict=False)
    ]
    present = {column[:2] for column in columns}
    # Bones in their parents' frames have no position of their own.
    local = re.search(r"coordinate space\s+local", text)
    names = list(rows[-1])
    by_axis = defaultdict[str, dict[int, str]](dict)
    for i, (kind, label, quantity, axis) in enumerate(columns):
        if kind not in _MOTIVE_TYPES:
            continue
        names[i] = f"column {i}"
        solved = kind.endswith(" marker") and ("marker", label) in present
        if kind == "bone" and not local:
            by_axis[axis if quantity == "position" else f"q{axis}"][i] = label
        elif kind != "bone" and quantity == "position" and not solved:
            by_axis[axis][i] = label + " marker" * (("bone", label) in present)
    for axis, found in by_axis.items():
        for i, label in zip(found, distinct(list(found.values())), strict=True):
            names[i] = f"{label}_{axis}"
    return names


def _is_motive(row: Row) -> bool:
    return sum(cell.lower() in _MOTIVE_TYPES for cell in row) >= 3
