"""Makes a wide sheet long: one with a column for each person, or for each trial."""

import re
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from nengo_cerebellum.experiments.people.cells import (
    ORIGINS,
    PLACE,
    find_heading,
    own_headings,
)
from nengo_cerebellum.experiments.people.options import RESPONSES, Options, key
from nengo_cerebellum.experiments.people.sheets import SUMMARIES

NO_PEOPLE = {"target", "cycle", *SUMMARIES}
# Words that show a heading to be of a measure, so that it cannot pass for a person's.
MEASURES = re.compile(
    "angle|theta|error|speed|veloc|cursor|rotat|pertur|clamp|target|force|feedback|"
    "reach|deviat|direct|durat|count|score|aver|cond|block|trial|cycle|session|group|"
    "^(hand|aim|mean|std|time)|(time|deg|rad|ms|mm)$|"
    "^(rt|mt|n|x|y|fb|rot|err|dev|avg|var|min|max|ci|day|age)$"
)
UNLIKE = 10  # the ratio of two columns' sizes beyond which they are not both people


def lengthen(table: pd.DataFrame, options: Options, may_be_bare: bool) -> pd.DataFrame:
    """``table`` with a row per response. Its heading ``column`` tells them apart.

    A rule whose source names several columns makes a table wide. With ``may_be_bare``,
    so does the lack of any response.
    """
    for name in table.columns[table.columns.duplicated()]:
        if key(name) in map(key, options.headings()):
            raise ValueError(f"two columns are headed {name!r}. Rename one.")
    used = [*options.headings(), *options.ignored, *(t.heading for t in options.tests)]
    taken = set(map(key, used))
    free = [name for name in own_headings(table) if key(name) not in taken | NO_PEOPLE]
    mapped = [rule for rule in options.rules if rule.kind == "column"]
    spans = {
        rule.source: _spanned(rule.source, free)
        for rule in mapped
        if not find_heading(table, rule.source) and re.search(r"\*|,|\.\.", rule.source)
    }
    if not spans:
        if any(find_heading(table, name) for name in options.headings(RESPONSES)):
            return table
        if any(rule.role in RESPONSES for rule in mapped):
            return table
        people = [x for x in free if table[[x]].map(_has_digit).any(axis=None)]
        _check_bare(table, people, options, may_be_bare)
        spans = {"hand_deg": people}

    first = next(iter(spans.values()))
    if len(set(first)) < len(first) or {len(x) for x in spans.values()} != {len(first)}:
        raise ValueError(
            f"{list(spans)} must each name as many columns, with no heading twice."
        )
    if len({tuple(_stems(columns)) for columns in spans.values()}) > 1:
        raise ValueError(f"{list(spans)} must name their columns in the same order.")
    shared = table.drop(columns=[name for names in spans.values() for name in names])
    long = shared.iloc[np.tile(np.arange(len(table)), len(first))]
    columns = {source: table[x].to_numpy().ravel("F") for source, x in spans.items()}
    return long.assign(**columns, **{ORIGINS[-1]: np.repeat(first, len(table))})


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _stems(names: list[str]) -> list[str]:
    return ["".join(re.findall(r"\d+", name)) for name in names]


def _spanned(source: str, headings: list[str]) -> list[str]:
    """The headings that ``A,B``, ``FIRST..LAST`` or a pattern with ``*`` names."""
    lower, found = [name.lower() for name in headings], []
    for part in map(str.strip, source.lower().split(",")):
        first, _, last = part.partition("..")
        if first in lower and last in lower:
            named = headings[lower.index(first) : lower.index(last) + 1]
        else:
            pattern = part.replace("[", "[[]")
            named = [x for x in headings if fnmatchcase(x.lower(), pattern)]
        if not named:
            raise ValueError(f"none of its columns {headings[:30]} is {part!r}.")
        found += named
    return found


def _check_bare(
    table: pd.DataFrame, people: list[str], options: Options, allowed: bool
) -> None:
    """Refuse to take the columns ``people`` as people, if there is any doubt."""
    long = any(find_heading(table, name) for name in options.headings(["subject"]))
    stems = [re.sub(r"\d+", "", key(name)) for name in people]
    numbered = [stem != key(name) for stem, name in zip(stems, people, strict=True)]
    series = all(numbered) and len(people) > 1 and len(set(stems)) <= len(people) / 2
    names = allowed and (all(numbered) or not any(numbered))
    if people and not long and (series or names):
        texts = table[people].map(lambda x: x.replace(",", ".").replace("−", "-"))
        sizes = texts.apply(pd.to_numeric, errors="coerce").abs().mean().dropna()
        alike = series or not sizes.max() > UNLIKE * sizes.min()
        if alike and not any(map(MEASURES.search, stems)):
            return
    place = f"{table[PLACE].iloc[0]}: " * bool(table[PLACE].iloc[0])
    raise ValueError(
        f"{place}it is not clear which of its columns {own_headings(table)[:30]} hold "
        "the response. Name the one, as in --column hand_deg=HEADING (or "
        "adaptation_index=HEADING). If each person or each trial has one, name them "
        "all, as in --column hand_deg=A,B,C or hand_deg=FIRST..LAST or 'hand_deg=p*'."
    )
