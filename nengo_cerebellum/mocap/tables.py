"""Read TRC, MOT, STO and CSV files: tables of markers, angles or one segment's pose."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from nengo_cerebellum.mocap.captures import Angles, Capture, Points, Pose
from nengo_cerebellum.mocap.units import ANGLE_UNITS, LENGTH_UNITS
from nengo_cerebellum.text import Row, cells, numbers, read_lines, split_table

_UNITS = {*LENGTH_UNITS, *ANGLE_UNITS, "s", "sec", "seconds", "ms"}
_WITH_UNIT = re.compile(r"(.*?)(?:\s*[(\[](.*)[)\]]|[_ ](\w+))")
_AXIS = re.compile(r"(?:(.*?)[\s_.:]*(?:pos(?:ition)?[\s_.:]*)?)([xyz])\d*", re.I)
_QUATERNION = re.compile(r"q(?:uat)?_?[0-4wxyz]", re.I)
_WORD = re.compile(r"(?!nan?$|n/a$|null$|none$)[^\W\d].*", re.I)
_SECTION = re.compile(
    r"\W*(trajectories|devices|joints|model outputs|segments)\W*", re.I
)
_TIME = {"time", "t", "timestamp", "seconds"}


def read_table(path: Path) -> Capture:
    """Whatever the table's column names show it to be."""
    header, lines, delimiter = split_table(_only_trajectories(read_lines(path)))
    names, units = _columns(header)

    def read(columns: list[int]) -> tuple[np.ndarray | None, np.ndarray]:
        clock = [i for i, name in enumerate(names) if name.lower() in _TIME][:1]
        values = numbers(lines, delimiter, clock + columns, len(names))
        if clock:
            per_second = 1000 if units[clock[0]] == "ms" else 1
            return values[:, 0] / per_second, values[:, 1:]
        rate = _vicon_rate(header)
        return np.arange(len(values)) / rate if rate else None, values

    triples = _triples(names)
    quaternion = [i for i, name in enumerate(names) if _QUATERNION.fullmatch(name)]
    if len(quaternion) == 4 and "" in triples:
        time, values = read(triples[""] + quaternion)
        return Pose(time, values[:, :3], values[:, 3:], units[triples[""][0]])
    if triples and 6 * len(triples) >= len(names):
        columns = [column for triple in triples.values() for column in triple]
        time, values = read(columns)
        stated = {units[column] for column in columns} & set(LENGTH_UNITS)
        if len({LENGTH_UNITS[unit] for unit in stated}) > 1:
            raise ValueError(f"it mixes {' and '.join(sorted(stated))}. Use one unit.")
        unit = stated.pop() if stated else _trc_unit(header)
        positions = np.split(values, len(triples), axis=1)
        return Points(time, dict(zip(triples, positions, strict=True)), unit)

    # Columns of words, such as a trial's label, are no angles.
    first = cells(lines[0][1], delimiter)
    words = {i for i, cell in enumerate(first) if _WORD.fullmatch(cell)}
    columns = [i for i, name in enumerate(names) if name and i not in words]
    time, values = read(columns)
    default = _opensim_unit(header)
    return Angles(
        time,
        {names[column]: values[:, i] for i, column in enumerate(columns)},
        {names[column]: units[column] or default for column in columns},
    )


def _only_trajectories(lines: list[str]) -> list[str]:
    """Blank out the other sections of a Vicon export, such as its force plates."""
    titles = {
        i: match[1]
        for i, line in enumerate(lines)
        if (match := _SECTION.fullmatch(line))
    }
    for start, stop in pairwise([*titles, len(lines)]):
        if titles[start].lower() == "trajectories":
            return [""] * start + lines[start:stop]
    return lines


def _columns(header: list[Row]) -> tuple[Row, Row]:
    """Each column's name and unit, from up to three rows: names, axes and units."""
    rows = [row for row in header if sum(map(bool, row)) > 1]
    unit_row: Row = []
    while rows:
        last = [cell.strip("()[]").lower() for cell in rows[-1]]
        if sum(cell in _UNITS or cell == "-" for cell in last) < 2:
            break
        unit_row, rows = last, rows[:-1]
    if not rows:
        raise ValueError("its columns have no names. Add a row of names above them.")
    names = rows[-1]
    axes = [i for i, name in enumerate(names) if re.fullmatch(r"[xyzXYZ]\d*", name)]
    if len(axes) > 3 and len(rows) > 1:  # each marker is named above its three axes
        above = rows[-2] + [""] * len(names)
        names = [name or above[i] for i, name in enumerate(names)]
        for k in range(0, len(axes), 3):
            first = axes[k]
            marker = max(above[first : first + 3])
            below = [names[i][:1].lower() for i in axes[k : k + 3] if above[i]]
            if below == ["z"]:
                raise ValueError(
                    f"{marker!r} stands above a Z column, so it is unclear which "
                    "columns are its own. Put each marker's name above its X."
                )
            for i in range(first, min(first + 3, len(names))):
                names[i] = marker and f"{marker}_{names[i][:1]}"
    while names and not names[-1]:
        names = names[:-1]
    units = unit_row + [""] * len(names)
    for i, name in enumerate(names):
        match = _WITH_UNIT.fullmatch(name)
        if match and (unit := (match[2] or match[3] or "").lower()) in _UNITS:
            names[i], units[i] = match[1], unit
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise ValueError(f"two columns are named {repeated[0]!r}. Rename one.")
    return names, units


def _triples(names: Row) -> dict[str, list[int]]:
    """The x, y and z columns of each point that has all three."""
    found: dict[str, dict[str, int]] = {}
    for column, name in enumerate(names):
        if match := _AXIS.fullmatch(name):
            found.setdefault(match[1], {})[match[2].lower()] = column
    return {
        name: [axes[axis] for axis in "xyz"]
        for name, axes in found.items()
        if len(axes) == 3
    }


def _trc_unit(header: list[Row]) -> str:
    for keys, values in pairwise(header):
        for key, value in zip(keys, values, strict=False):
            if key.lower() == "units":
                return value.lower()
    return ""


def _vicon_rate(header: list[Row]) -> float | None:
    for title, below in pairwise(header):
        if max(title).lower() == "trajectories":
            return float(max(below).replace(",", "."))
    return None


def _opensim_unit(header: list[Row]) -> str:
    text = "".join(cell for row in header for cell in row).lower().replace(" ", "")
    return "deg" if "indegrees=yes" in text else "rad" if "indegrees=no" in text else ""
