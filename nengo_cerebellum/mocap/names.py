"""Find the parts of an arm among a file's marker, joint or column names."""

import re
from collections.abc import Iterable, Mapping

SIDES = ("right", "left")
_SIDE_WORDS = {"r", "l", "right", "left"}
_MOST_LISTED = 120


def find(names: Iterable[str], aliases: str, side: str | None) -> str | None:
    """The name that best matches one of the space-separated ``aliases``.

    Case, punctuation and extra words, such as a subject's name, are ignored. Names
    that carry this ``side`` come before names that carry none. An alias that ends in
    "!" is too vague to match a name that has extra words.
    """
    ranks: dict[str, tuple[bool, int]] = {}
    vague = [alias.endswith("!") for alias in aliases.split()]
    for rank, alias in enumerate(aliases.replace("!", "").split()):
        ranks[alias] = (True, rank)
        for mark in (side, side[0]) if side else ():
            ranks[mark + alias] = ranks[alias + mark] = (False, rank)
    matches = []
    for name in names:
        words = re.findall(r"[^\W_]+", name.rpartition(":")[2].lower())[:12]
        for start in range(len(words)):
            for stop in range(start + 1, len(words) + 1):
                rest = words[:start] + words[stop:]
                found = ranks.get("".join(words[start:stop]))
                if not found or (rest and vague[found[1]]):
                    continue
                if not _SIDE_WORDS.intersection(rest):
                    matches.append(((found[0], len(rest), found[1]), name))
    matches.sort()
    if len(matches) > 1 and matches[0][0] == matches[1][0]:
        raise ValueError(
            f"both {matches[0][1]!r} and {matches[1][1]!r} could be the same part. "
            "Say which with --map PART=NAME (in Python, names={PART: NAME})."
        )
    return matches[0][1] if matches else None


def assign(
    names: Iterable[str],
    parts: Mapping[str, str],
    side: str | None,
    chosen: Mapping[str, str],
) -> dict[str, str]:
    """A different name for each part that has one. The user's choices come first."""
    free = list(names)
    by_lower_case = {name.lower(): name for name in free}
    found = {}
    for part in parts.keys() & chosen.keys():
        if chosen[part].lower() not in by_lower_case:
            raise lacking([f"{chosen[part]!r}, given for {part}"], free, parts)
        found[part] = by_lower_case[chosen[part].lower()]
    for part, aliases in parts.items():
        free = [name for name in free if name not in found.values()]
        if part not in found and (name := find(free, aliases, side)):
            found[part] = name
    return found


class MissingPartError(ValueError):
    """A file lacks part of the arm, or names it in a way that is not known."""


def lacking(
    missing: Iterable[str], names: Iterable[str], parts: Iterable[str]
) -> MissingPartError:
    """The error that says what is missing, what was found and how to map it."""
    missing, names, parts = list(missing), list(names), list(parts)
    listed = ", ".join(names[:_MOST_LISTED]) or "nothing"
    if len(names) > _MOST_LISTED:
        listed += f" and {len(names) - _MOST_LISTED} more"
    part = missing[0] if missing[0] in parts else "PART"
    return MissingPartError(
        f"it lacks the {', '.join(missing)}.\nFound: {listed}.\n"
        f"If a part has another name, add --map {part}=NAME (in Python, "
        f"names={{'{part}': 'NAME'}}). The parts are: {', '.join(parts)}."
    )
