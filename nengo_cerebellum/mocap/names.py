"""Find the parts of an arm among a file's marker, joint or column names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache

SIDES = ("right", "left")
OTHER_SIDE = {"right": "left", "left": "right"}
NONE = "none"  # mapped to a part, this leaves it out

_SIDE_WORDS = {"r": "right", "right": "right", "l": "left", "left": "left"}
_TWINS = {"right": "left", "left": "right", "r": "l", "l": "r"}
# With one of these words, a name means another place or another quantity.
_ELSEWHERE = re.compile(
    r"med(ial)?|lat(eral)?|inner|outer|front|back|ant(erior)?|post(erior)?|upper|lower"
    r"|foot|toe|knee|ankle|hip|head|neck|wrist|thumb|index|middle|ring|pinky|little"
    r"|finger|tip|end|twist|roll|cluster|offset|target"
    r"|u|d?dot|dt|vel\w*|speed|acc\w*|jerk|gyro?|mag|dps|rot\w*|ori\w*|euler"
    r"|moments?|forces?|torques?|powers?|reserve|activation|excitation|control|emg"
    r"|err(or)?|std|sd|score|conf\w*|angles"
)
_MOST_LISTED = 120


class MissingPartError(ValueError):
    """A file lacks part of the arm, or names it in a way that is not known."""

    def __init__(self, message: str, found: Iterable[str] = ()):
        super().__init__(message)
        self.found = list(found)  # the names of the parts that it does have


def find(
    names: Iterable[str],
    aliases: str,
    side: str | None,
    part: str = "PART",
    like: Collection[str] = (),
) -> str | None:
    """The name that best matches one of the space-separated ``aliases``.

    Case, punctuation and extra words, such as a subject's name, are ignored. First
    come names with extra words that the names in ``like`` have, and then names that
    carry this ``side``, at either end. An alias with a "*" needs its side there. One
    that ends in "!" is too vague to match a name with extra words.
    """
    spellings = _spellings(aliases, side)
    context = {word for name in like for word in _words(name)} - _SIDE_WORDS.keys()
    matches = {}
    for name in names:
        for run, rest in _runs(name):
            if run in spellings:
                sideless, rank, vague = spellings[run]
                if not (vague and rest):
                    shared = context.intersection([*rest, *_words(subject_of(name))])
                    matches[name] = (-len(shared), sideless, len(rest), rank)
    closest = min(matches.values(), default=None)
    best = [name for name, fit in matches.items() if fit == closest]
    if len(best) > 1:
        raise ValueError(
            f"both {best[0]!r} and {best[1]!r} could be the {part}. Say which, as with "
            f"--map '{part}={best[0]}' (in Python, names={{{part!r}: {best[0]!r}}})."
        )
    return best[0] if best else None


def assign(
    names: Iterable[str],
    parts: Mapping[str, str],
    side: str | None,
    chosen: Mapping[str, str],
) -> dict[str, str]:
    """A different name for each part that has one. The user's choices come first.

    A part whose name starts with "other_" is sought among names of the other side.
    """
    names = list(names)
    spelt = {name.lower(): name for name in names} | {name: name for name in names}
    given = {
        part: spelt.get(name, spelt.get(name.lower())) for part, name in chosen.items()
    }
    found: dict[str, str] = {}
    for part, aliases in parts.items():
        if part not in chosen:
            taken = {*found.values(), *given.values()}
            where = side
            if side and part.startswith("other_"):
                where, aliases = OTHER_SIDE[side], sided(aliases)
            free = (name for name in names if name not in taken)
            name = find(free, aliases, where, part, chosen.values())
        elif (name := given[part]) is None and chosen[part].lower() != NONE:
            raise lacking([f"{chosen[part]!r}, given for {part}"], names, parts)
        if name is not None:
            found[part] = name
    return found


def check_parts(
    found: Mapping[str, str], parts: Collection[str], chosen: Mapping[str, str]
) -> None:
    """Refuse choices that this kind of file has no use for, and a mix of subjects."""
    if unused := chosen.keys() - parts:
        raise MissingPartError(
            f"{min(unused)!r} is no part of such a file. Its parts are: "
            f"{', '.join(parts)}."
        )
    subjects = {subject_of(name) for name in chosen.values()} - {""}
    for part, name in found.items():
        if part not in chosen and (subject := subject_of(name)):
            subjects = subjects or {subject}
            if subject not in subjects:
                raise ValueError(
                    f"its {part} would be {name!r}, but other parts are of "
                    f"{min(subjects)!r}. Name it with --map {part}=NAME, or leave it "
                    f"out with --map {part}={NONE}."
                )


def lacking(
    missing: Iterable[str], names: Iterable[str], parts: Iterable[str], cure: str = ""
) -> MissingPartError:
    """The error that says what is missing, what was found and how to map it."""
    missing, names, parts = list(missing), list(names), list(parts)
    listed = ", ".join(names[:_MOST_LISTED]) or "nothing"
    if len(names) > _MOST_LISTED:
        listed += f" and {len(names) - _MOST_LISTED} more"
    part = missing[0] if missing[0] in parts else "PART"
    return MissingPartError(
        f"it lacks the {', '.join(missing)}.\nFound: {listed}.\n{cure}"
        f"If a part has another name, add --map {part}=NAME (in Python, "
        f"names={{'{part}': 'NAME'}}). The parts are: {', '.join(parts)}."
    )


def sided(aliases: str) -> str:
    """These aliases, but only for names that carry the side."""
    return " ".join(a if "*" in a else f"*{a} {a}*" for a in aliases.split())


def side_of(name: str, names: Iterable[str]) -> str | None:
    """A name's side: from a word in it, or a letter by which it has a twin."""
    words = _words(name.rpartition(":")[2])
    sides = {_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS}
    if not sides:
        known, name = {other.lower() for other in names}, name.lower()
        for mark in re.finditer(r"right|left|(?<![a-z])[rl]|[rl](?![a-z])", name):
            if name[: mark.start()] + _TWINS[mark[0]] + name[mark.end() :] in known:
                sides.add(_SIDE_WORDS[mark[0]])
    return sides.pop() if len(sides) == 1 else None


def subject_of(name: str) -> str:
    """The prefix of a name such as "Anna:RSHO"."""
    return name.rpartition(":")[0]


def distinct(names: list[str]) -> list[str]:
    """Number the names that repeat, so that none of them hides another."""
    counts, seen, result = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        result.append(f"{name} #{seen[name]}" if counts[name] > 1 else name)
    return result


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=Left|Right)", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())[:12]


@lru_cache(maxsize=4096)
def _runs(name: str) -> list[tuple[str, list[str]]]:
    """Each run of a name's words, joined, and the rest, if that changes no meaning."""
    words, runs = _words(name.rpartition(":")[2]), []
    for start in range(len(words)):
        for stop in range(start + 1, len(words) + 1):
            rest = words[:start] + words[stop:]
            if not any(w in _SIDE_WORDS or _ELSEWHERE.fullmatch(w) for w in rest):
                runs.append(("".join(words[start:stop]), rest))
    return runs


@cache
def _spellings(aliases: str, side: str | None) -> dict[str, tuple[bool, int, bool]]:
    """For each way to write an alias: whether it lacks a side, its rank, if vague."""
    spellings = {}
    for rank, alias in enumerate(aliases.split()):
        vague, alias = alias.endswith("!"), alias.rstrip("!")
        if "*" not in alias:
            spellings[alias] = (True, rank, vague)
        for form in [alias] if "*" in alias else ["*" + alias, alias + "*"]:
            for mark in (side, side[0]) if side else ():
                spellings[form.replace("*", mark)] = (False, rank, vague)
    return spellings
