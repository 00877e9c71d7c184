"""What happened on each trial, where the table itself is the schedule."""

import numpy as np
import pandas as pd

from nengo_cerebellum.experiments.people.cells import place_of
from nengo_cerebellum.experiments.people.options import RESPONSES, Rule
from nengo_cerebellum.experiments.people.roles import source_of

PERTURBATIONS = ["rotation_deg", "clamp_deg", "field"]
CONDITIONS = [*PERTURBATIONS, "feedback", "channel", "frozen", "report"]
CONDITIONS += ["latency", "target_size", "instruction"]
PERSON = ["group", "subject"]
BASELINE = 8  # trials at the start which, if all have a clamp of 0, may have none
LONGEST_GAP = 10  # trials that are filled in from those beside them
MOST_PHASES = 12
BLOCKED = 0.1  # the share of trials at which a blocked schedule changes, at most


def settled(table: pd.DataFrame, rules: list[Rule]) -> pd.DataFrame:
    """``table`` with one meaning for each row. Rows that say nothing are dropped."""
    if table.columns.intersection(PERTURBATIONS).empty:
        raise ValueError(
            "it does not say what the perturbation was. Name its column, as in "
            "--column rotation_deg=HEADING (or clamp_deg, or field); or give it, as in "
            "--set 'rotation_deg=-30 if trial=41..120'; or write a protocol, and give "
            "this file as its --human."
        )
    said = table.columns.intersection([*RESPONSES, *PERTURBATIONS, "feedback"])
    table = table[table[said].notna().any(axis=1)].copy()
    for role in table.columns.intersection(["feedback", "clamp", "channel", "frozen"]):
        _check_filled(table, table[role].isna(), rules, role)
    _check_zero_clamps(table, rules)
    for role, default in {"feedback": 1, "channel": 0, "field": 0.0}.items():
        table[role] = table.get(role, default)
    table = with_clamps(table)
    seen, clamped = table.feedback == 1, table.clamp_deg.notna()
    if "rotation_deg" in {rule.role for rule in rules}:
        _check_filled(
            table, seen & ~clamped & table.rotation_deg.isna(), rules, "rotation_deg"
        )
    if (both := seen & clamped & (table.rotation_deg.fillna(0) != 0)).any():
        raise ValueError(
            f"{place_of(table, both)} has both a rotation and a clamp. Name the column "
            "that is 1 on clamp trials with --column clamp=HEADING, or mark them with "
            "--set 'clamp=1 if HEADING=VALUE'."
        )
    _check_filled(table, table.field.isna() & (table.channel == 0), rules, "field")
    table["rotation_deg"] = table.rotation_deg.where(seen, 0).fillna(0)
    table["clamp_deg"] = table.clamp_deg.where(seen)
    table["field"] = table.field.fillna(0)
    if "interval" in table:  # a person's first trial has none
        table["interval"] = table.interval.replace(0, np.nan)
    if "adaptation_index" in table:
        _check_channels(table)
    if "instruction" in table:
        table["instruction"] = table.instruction.str.lower()
        if (wrong := ~table.instruction.isin(["", "hit", "ignore"])).any():
            told = table.instruction[wrong].iloc[0]
            raise ValueError(
                f"{place_of(table, wrong)} has the instruction {told!r}. Say what it "
                f"means: --set 'instruction=hit if {source_of(rules, 'instruction')}="
                f"{told}', or =ignore if the hand was to go straight to the target. "
                "A told aim needs a protocol."
            )
    return table


def with_clamps(table: pd.DataFrame) -> pd.DataFrame:
    """Where a flag marks the clamps, only those rows have one, and no rotation."""
    rotation = table.get("rotation_deg", pd.Series(0.0, table.index))
    clamp = table.get("clamp_deg", pd.Series(np.nan, table.index))
    if "clamp" in table:
        flagged = table.clamp == 1
        size = clamp if "clamp_deg" in table else table.get("rotation_deg", clamp)
        if (unknown := flagged & size.isna()).any():
            raise ValueError(
                f"{place_of(table, unknown)} is a clamp trial with no angle. Name its "
                "column with --column clamp_deg=HEADING, or give --set clamp_deg=0. If "
                "these are force channels, map that column as `channel`."
            )
        rotation, clamp = rotation.mask(flagged, 0), size.where(flagged)
    return table.assign(rotation_deg=rotation, clamp_deg=clamp)


def _check_filled(
    table: pd.DataFrame, empty: pd.Series, rules: list[Rule], role: str
) -> None:
    if empty.any():
        rows = f"if {source_of(rules, role)}='"
        cures = (
            f"--set 'clamp_deg=0 {rows} for an error clamp, --set 'feedback=0 {rows} "
            f"for no cursor, or --set 'rotation_deg=0 {rows} for a true cursor"
            if role == "rotation_deg"
            else f"--set '{role}=VALUE {rows}"
        )
        raise ValueError(
            f"{place_of(table, empty)} has no {role}. Say what an empty cell means: "
            f"{cures}."
        )


def _check_zero_clamps(table: pd.DataFrame, rules: list[Rule]) -> None:
    """In a column that is never empty, 0 may be a clamp at the target or no clamp."""
    if "clamp" in table or [r.tests for r in rules if r.role == "clamp_deg"] != [()]:
        return
    first = table.groupby(PERSON).head(BASELINE)
    if table.clamp_deg.notna().all() and (first.clamp_deg == 0).all():
        raise ValueError(
            "its clamp_deg is 0 at the start, which may be a true cursor or a clamp at "
            f"the target. For a true cursor, add --set 'clamp_deg= if "
            f"{source_of(rules, 'clamp_deg')}=0', and `and trial=FIRST..LAST` if not "
            "all zeros are one. If every trial is clamped, add --set clamp=1."
        )


def _check_channels(table: pd.DataFrame) -> None:
    if table.adaptation_index.notna().any() and not table.channel.any():
        raise ValueError(
            "it has an adaptation_index and no channel trials. Name their column with "
            "--column channel=HEADING, or mark them with --set 'channel=1 if "
            "HEADING=VALUE'; --set channel=1 if it lists no others."
        )


def filled(group: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A group with a row for every trial. Those that were missing have no response.

    A missing trial is as it was for the people with the same schedule or, in a long
    block, as the trials on both sides. Between listed channels the field is on.
    """
    columns = group.columns.intersection(CONDITIONS).to_list()
    group = group.reset_index(drop=True)
    code = group.groupby(columns, dropna=False, sort=False).ngroup()
    kinds = group[columns].groupby(code).head(1).set_axis(code.drop_duplicates())
    codes = code.set_axis(
        pd.MultiIndex.from_frame(group[["subject", "trial"]])
    ).unstack()
    codes = codes.reindex(columns=pd.RangeIndex(1, group.trial.max() + 1, name="trial"))
    ends, given = group.groupby("subject").trial.max(), codes.to_numpy(float)
    probes = bool(group.channel.all())

    rows = {}
    for person, own in zip(codes.index, given, strict=True):
        whole = pd.Series(own, codes.columns)
        if np.isnan(own).any():
            alike = given[~(np.abs(given - own) > 0).any(axis=1)]
            low, high = np.fmin.reduce(alike), np.fmax.reduce(alike)
            whole[:] = np.where(low == high, low, np.nan)
            whole = whole[~(whole.isna() & (whole.index > ends[person])).cummax()]
            whole = whole.bfill() if probes else _from_neighbours(whole, person)
        rows[person] = whole.astype(int)
    code = pd.concat(rows, names=["subject", "trial"])
    table = kinds.loc[code].set_axis(code.index)
    table = table.join(group.drop(columns=columns).set_index(["subject", "trial"]))
    missing = table.group.isna()
    if probes:
        table["channel"] = table.channel.where(~missing, 0)
    if missing.any():
        how = "as reaches in the next probe's field" if probes else "from the schedule"
        name = group.group.iloc[0]
        notes.append(
            f"In {name!r}, {missing.sum():,} absent trials were filled in {how}."
        )
    labels = table.columns.intersection(["group", "phase", "mirrored"])
    table[labels] = table[labels].groupby("subject").bfill().groupby("subject").ffill()
    return table.reset_index()


def _from_neighbours(codes: pd.Series, person: str) -> pd.Series:
    before, after = (codes.ffill(limit=LONGEST_GAP), codes.bfill(limit=LONGEST_GAP))
    before = before.where(codes.ffill().notna(), after)
    blocked = (codes.dropna().diff().abs() > 0).mean() <= BLOCKED
    codes = codes.fillna(before.where((before == after) & blocked))
    for trial in codes.index[codes.isna()]:
        raise ValueError(
            f"{person!r} has no trial {trial}, and nothing tells what it was like. Add "
            "the missing rows, with no response. If no trial is missing, and only the "
            "numbers jump, give --column trial=row."
        )
    return codes


def phases(person: pd.DataFrame) -> pd.Series:
    """Names for the stretches of one person's trials that are alike."""
    turn = person.rotation_deg + person.field
    kinds = {
        "no cursor": ~person.feedback.astype(bool),
        "channel": person.channel.astype(bool),
        "zero clamp": person.clamp_deg == 0,
        "clamp": person.clamp_deg.notna(),
        "reversed": turn > 0,
        "rotation": person.rotation_deg < 0,
        "field": person.field < 0,
    }
    names = pd.Series(np.select([*kinds.values()], [*kinds], "aligned"), person.index)
    if (starts := names != names.shift()).sum() <= MOST_PHASES:
        count = starts.groupby(names).cumsum()
        return names.where(count == 1, names + " " + count.astype(str))
    on = (turn != 0) | (person.clamp_deg.fillna(0) != 0)
    names[:] = "perturbed"
    return names.where(on.cummax(), "before").where(on[::-1].cummax(), "after")
