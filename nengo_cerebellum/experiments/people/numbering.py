"""Numbers each person's trials from 1, through the whole experiment."""

import re

import numpy as np
import pandas as pd

from nengo_cerebellum.experiments.people.cells import place_of
from nengo_cerebellum.experiments.people.options import Rule
from nengo_cerebellum.experiments.people.roles import source_of
from nengo_cerebellum.experiments.trials import MAX_TRIALS

BASELINE = "base|align|famil|practice"
ROWS = (
    "If a row is the mean of N trials, add --set mean_of=N. If it is a channel trial "
    "that ends N trials, add --set last_of=N."
)


def numbered(table: pd.DataFrame, rules: list[Rule]) -> pd.DataFrame:
    """``table`` in order, with a row for each trial that a mean was taken over.

    Such rows have the ``cycle`` that they belong to.
    """
    _check_trials(table, rules)
    if source_of(rules, "trial") == "row":
        person = [table.group.to_numpy(), table.subject.to_numpy()]
        table["trial"] = table.trial.groupby(person).rank(method="dense").to_numpy()
    groups = [_in_cycles(_through(rows)) for _, rows in table.groupby("group")]
    table = pd.concat(groups).astype({"trial": int})
    _check_spelling(table)
    axes = {source_of(rules, role) for role in ("subject", "trial")}
    if axes == {"row", "column"} and table.subject.nunique() > table.trial.max():
        raise ValueError(
            f"that makes {table.subject.nunique()} people of {table.trial.max()} "
            "trials each. Swap subject and trial, which are `row` and `column`."
        )
    return table


def _check_spelling(table: pd.DataFrame) -> None:
    """A name that is misspelt on a few rows makes a person who fills another's gaps."""
    trials = table.groupby(["group", "subject"]).trial.agg(frozenset)
    for few, own in trials[trials.map(len) < trials.map(len).max() / 4].items():
        for many, other in trials.items():
            if len(other) > 4 * len(own) and not own & other:
                raise ValueError(
                    f"{few[1]!r} of {few[0]!r} has only trials that {many[1]!r} of "
                    f"{many[0]!r} lacks, such as {min(own)}. If they are one person, "
                    "spell them alike. If not, leave the first out with --where."
                )


def _check_trials(table: pd.DataFrame, rules: list[Rule]) -> None:
    if "trial" not in table or table.trial.isna().all():
        raise ValueError(
            "it has no trial numbers. Name their column with --column trial=HEADING, "
            "or give --column trial=row if the rows are all the trials, in order. If "
            f"it numbers cycles or probes, name that column. {ROWS}"
        )
    for role in table.columns.intersection(["trial", "mean_of", "last_of"]):
        least, values = int(role != "trial"), table[role]
        if (
            wrong := ~values.between(least, 100 * MAX_TRIALS) | (values % 1 != 0)
        ).any():
            raise ValueError(
                f"{place_of(table, wrong)} needs a whole number as its {role}."
            )
    if "mean_of" in table and "last_of" in table:
        raise ValueError("give either mean_of or last_of.")
    heading = source_of(rules, "trial")
    if re.search("cycle|bin|epoch|block|probe", heading, re.I) and not (
        "mean_of" in table or "last_of" in table or "trial" in heading.lower()
    ):
        raise ValueError(f"{heading!r} seems to count more than single trials. {ROWS}")


def _through(group: pd.DataFrame) -> pd.DataFrame:
    """With numbers that do not start again in each block."""
    trial = group.trial.to_numpy() + (group.trial.min() == 0)
    reach = ["subject", "trial"]
    for labels in (["block"], ["phase"], ["phase", "block"]):
        restart = set(labels) <= set(group) and group.duplicated(reach).any()
        if restart and not group.duplicated(reach + labels).any():
            trial = trial + _trials_before(group, labels, trial)
            break
    group = group.assign(trial=trial)
    if (repeated := group.duplicated(reach)).any():
        raise ValueError(
            f"{place_of(group, repeated)} repeats a person's trial. If it is another "
            "person's, say who is who with --column subject=HEADING (or file, sheet, "
            "row or column). If the numbers start again in each block, add --column "
            "block=HEADING. If it is a second try or a copy, remove it."
        )
    return group.sort_values(reach)


def _trials_before(
    group: pd.DataFrame, labels: list[str], trial: np.ndarray
) -> np.ndarray:
    """Blocks come in the order of their numbers, or else in that of a person's rows."""
    numbers = pd.to_numeric(group[labels[0]], errors="coerce")
    by_number = len(labels) == 1 and numbers.notna().all()
    firsts = group[labels[0]].str.lower().unique().tolist()
    if (
        not by_number
        and firsts == sorted(firsts)
        and re.search(BASELINE, " ".join(firsts[1:]))
    ):
        raise ValueError(
            f"its rows seem sorted by name, as {firsts[:8]}. Number the blocks in the "
            f"order in which they came, as in --set 'block=1 if {labels[0]}=NAME'."
        )
    names = numbers if by_number else pd.MultiIndex.from_frame(group[labels])
    block = pd.factorize(names, sort=by_number)[0]
    lengths = pd.Series(trial).groupby(block).max()
    before = np.empty(len(group))
    for rows in group.groupby("subject").indices.values():
        order = pd.unique(block[rows])
        own = lengths if by_number or len(order) < len(lengths) else lengths[order]
        before[rows] = (own.cumsum() - own)[block[rows]]
    return before


def _in_cycles(group: pd.DataFrame) -> pd.DataFrame:
    """Each row moved to its last trial, and a mean repeated for all of its trials."""
    role = "mean_of" if "mean_of" in group else "last_of"
    sizes = group.get(role, pd.Series(1, group.index)).to_numpy(int)
    people = group.subject.to_numpy()
    skipped = group.trial - group.trial.groupby(people).shift(fill_value=0).to_numpy()
    ends = (skipped * sizes).groupby(people).cumsum().to_numpy()
    if ends.max() > MAX_TRIALS:
        raise ValueError(
            f"it goes to trial {ends.max():,.0f}, and a person can have "
            f"{MAX_TRIALS:,}. Number each person's trials, or cycles, from 1."
        )
    if role == "last_of":
        return group.assign(trial=ends)
    rows = np.repeat(np.arange(len(group)), sizes)
    within = np.arange(len(rows)) - sizes.cumsum()[rows] + 1
    return group.iloc[rows].assign(trial=ends[rows] + within, cycle=ends[rows])
