"""Reads people's reach directions from a table, and lines them up with a protocol."""

import csv
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nengo_cerebellum.files import FileError, PathLike
from nengo_cerebellum.tasks.experiments.plan import schedule_table, unroll
from nengo_cerebellum.tasks.experiments.protocol import Protocol
from nengo_cerebellum.text import DELIMITERS, cells, number, read_lines
from nengo_cerebellum.validation import check_instance

# A column's heading counts without its case, spaces and signs.
SUMMARIES = ("total", "sum", "mean", "average", "median", "sd", "se", "sem")
HEADINGS = {
    "trial": "trial trials trialno trialnum trialnumber tn",
    "subject": "subject subjectid subj participant participantid id sn",
    "hand_deg": "handdeg hand handangle handangledeg handtheta reachdeviation "
    "reachdeviationdeg deviation",
    "group": "group",
    "block": "block phase",
    "rotation_deg": "rotationdeg rotation schedule",
    "clamp_deg": "clampdeg",
    # These are no people, and are not used.
    "cycle": "cycle target targetdeg targetangle feedback " + " ".join(SUMMARIES),
}
ROLES = {name: role for role, names in HEADINGS.items() for name in names.split()}
MAX_FILE_SIZE = 200_000_000  # bytes
MAX_GROUPS = 20
TITLE_LINES = 100


def read_human(path: PathLike, protocol: Protocol) -> pd.DataFrame:
    """People's trials of ``protocol``: ``group``, ``subject``, ``trial``, ``hand_deg``.

    The file has a row per person and trial, or a row per trial and a column per person.
    """
    check_instance(protocol, Protocol, "protocol", "read_protocol")
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise ValueError("it is over 200 MB. Keep one row per trial.")
        people = _long(_read_cells(path))
        if people.group.nunique() > MAX_GROUPS:
            raise ValueError(f"it has over {MAX_GROUPS} groups. Merge or remove some.")
        groups = [
            _aligned(_numbered(rows.reset_index(drop=True)), protocol, str(name))
            for name, rows in people.groupby("group")
        ]
        columns = ["group", "subject", "trial", "hand_deg"]
        return pd.concat(groups, ignore_index=True)[columns]
    except (ValueError, EOFError, csv.Error, zlib.error) as error:
        raise FileError(f"Cannot use {path}: {error}") from None


def counterpart(people: str, groups: Sequence[str]) -> str:
    """Of the model's ``groups``, the one named as these ``people``, or the first."""
    return next((name for name in groups if name.lower() == people.lower()), groups[0])


def _role(heading: str) -> str | None:
    return ROLES.get(re.sub(r"[\W_]", "", heading.lower()))


def _read_cells(path: Path) -> pd.DataFrame:
    """The cells below the headings as text, indexed by their line."""
    lines = read_lines(path)
    for delimiter, first in itertools.product(
        DELIMITERS, range(len(lines[:TITLE_LINES]))
    ):
        headings = cells(lines[first], delimiter)
        if len(headings) > 1 and "trial" in map(_role, headings):
            break
    else:
        raise ValueError("it needs a column headed `trial`, in a CSV file in UTF-8.")
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True)
    rows = {}
    for row in ([cell.strip() for cell in row] for row in reader):
        if any(row) and row != headings:
            rows[first + 1 + reader.line_num] = row
    # A row of totals is the only one with its label, unlike a person called SD.
    labels = Counter(row[0] for row in rows.values())
    totals = {x for x, count in labels.items() if count == 1 and x.lower() in SUMMARIES}
    rows = {line: row for line, row in rows.items() if row[0] not in totals}
    while rows and not any(rows[next(reversed(rows))][1:]):
        rows.popitem()  # a note underneath
    width = max(i for i, heading in enumerate(headings, 1) if heading)
    for line, row in rows.items():
        if len(row) < width or any(row[width:]):
            raise ValueError(
                f"line {line} has {len(row)} values under {width} headings. Mend it, "
                "or export the file again."
            )
    values = [row[:width] for row in rows.values()]
    table = pd.DataFrame(values, list(rows), headings[:width], dtype=object)
    return table.drop(columns="", errors="ignore")


def _long(table: pd.DataFrame) -> pd.DataFrame:
    """One row per reach, with its numbers read."""
    headings = list(table.columns)
    # A column that has its role's own name wins: `hand` may then be left or right.
    exact = {heading.lower() for heading in headings} & HEADINGS.keys()
    rivals = [_role(x) in exact and x.lower() not in exact for x in headings]
    table = table.loc[:, np.logical_not(rivals)]
    table = table.rename(columns=lambda heading: _role(heading) or heading)
    table = table.drop(columns="cycle", errors="ignore")
    for name, count in Counter(table.columns).items():
        if count > 1:
            raise ValueError(f"{count} columns stand for {name!r}. Keep only one.")
    if "hand_deg" not in table:
        shared = [name for name in table if name in HEADINGS]
        people = [
            name
            for name in table.columns.drop(shared)
            if table[name].str.contains(r"\d").any()
        ]
        if "subject" in table or not people:
            raise ValueError(
                f"none of its columns {headings[:20]} is the reach direction. Head "
                "that one `hand_deg`."
            )
        table = table.melt(
            shared,
            people,
            var_name="subject",
            value_name="hand_deg",
            ignore_index=False,
        )
    angles = table.columns.intersection(["hand_deg", "rotation_deg", "clamp_deg"])
    for name in ("trial", *angles):
        table[name] = [number(cell, line) for line, cell in table[name].items()]
    for name in ("group", "subject"):
        table[name] = _labels(table[name]) if name in table else "people"
    if not table.hand_deg.notna().any():
        raise ValueError("it holds no reach direction.")
    for line in table.index[~(table.trial >= 0) | (table.trial % 1 != 0)]:
        raise ValueError(f"line {line} needs a whole number as its trial.")
    for line in table.index[(table[angles].abs() > 360).any(axis=1)]:
        raise ValueError(f"line {line} has over 360°. Give directions in degrees.")
    table[angles] -= 360 * (table[angles] / 360).round()
    return table.reset_index(names="line")


def _labels(column: pd.Series) -> pd.Series:
    """Names as first spelled. An empty cell continues the one above, as if merged."""
    names = column.str.replace(r"[\x00-\x1f\x7f-\x9f]", "", regex=True).str[:80]
    names = names.mask(names == "").ffill().fillna("people")
    return names.groupby(names.str.lower().to_numpy()).transform("first")


def _numbered(people: pd.DataFrame) -> pd.DataFrame:
    """One group, with trials that count from 1 through the whole experiment."""
    reach = ["subject", "trial"]
    if "block" in people and people.duplicated(reach).any():
        labels = _labels(people.block)
        order = pd.to_numeric(labels, errors="coerce")
        blocks = order if order.notna().all() else pd.Series(pd.factorize(labels)[0])
        within = people.trial + (people.trial.min() == 0)
        lengths = within.groupby(blocks).max()
        people["trial"] = within + blocks.map(lengths.cumsum() - lengths)
    for line in people.line[people.duplicated(reach)]:
        raise ValueError(
            f"line {line} repeats a person's trial. Number the trials through the "
            "whole experiment, or add a column `subject` or `block`."
        )
    people["trial"] += people.trial.min() == 0
    return people.sort_values(reach)


def _aligned(people: pd.DataFrame, protocol: Protocol, group: str) -> pd.DataFrame:
    """Checked against the protocol's length, and mirrored where the turn was."""
    plan = unroll(protocol, counterpart(group, protocol.groups), 0)
    schedule = schedule_table(plan)[[trial.phase.recorded for trial in plan]]
    if people.trial.max() > len(schedule):
        raise ValueError(
            f"it goes to trial {people.trial.max():.0f}, and the protocol records "
            f"{len(schedule)}. Run the protocol that these people did."
        )
    people = people.astype({"trial": int})
    ours = _turns(schedule[["rotation_deg", "clamp_deg"]]).dropna()
    theirs = _turns(people.reindex(columns=["rotation_deg", "clamp_deg"]))
    first = theirs.groupby(people.subject).transform("first")
    if ours.empty or not (mirrored := first * ours.iloc[0] < 0).any():
        return people
    people.loc[mirrored, "hand_deg"] *= -1
    if people.hand_deg[mirrored & (theirs == first)].mean() * ours.iloc[0] > 0:
        raise ValueError(
            "its hands turn with the rotation, not against it. If the directions are "
            "already signed so that adaptation is positive, remove the column of "
            "rotations."
        )
    return people


def _turns(columns: pd.DataFrame) -> pd.Series:
    """Per row, the first of the columns that turns the cursor; NaN if none does."""
    return columns.replace(0, np.nan).bfill(axis=1).iloc[:, 0]
