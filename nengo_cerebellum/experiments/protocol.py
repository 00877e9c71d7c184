"""The description of a whole experiment."""

import itertools
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nengo_cerebellum.control.aiming import JUDGED_AT
from nengo_cerebellum.control.planner import DURATIONS
from nengo_cerebellum.experiments.measures import COLUMNS, Measure
from nengo_cerebellum.experiments.phases import (
    ONLY_FOR,
    Angles,
    Conditions,
    Interval,
    Latency,
    Layout,
    Phase,
    Posture,
    Size,
)
from nengo_cerebellum.experiments.reaches import DISTANCE
from nengo_cerebellum.experiments.schema import (
    Name,
    ProtocolError,
    Schema,
    check_known,
)
from nengo_cerebellum.experiments.shipped import ANIMALS, SHIPPED
from nengo_cerebellum.experiments.subject import Subject
from nengo_cerebellum.experiments.trials import MAX_TRIALS
from nengo_cerebellum.files import PathLike
from nengo_cerebellum.validation import check_instance

POINTING_MODEL = "aiming"  # what a lesion calls the synergy arm's microcomplex
AZIMUTHS = -15, 0, 15  # of the synergy arm's default targets
ENDS, END_TRIALS = ("first", "last"), 8
MAX_FILE_SIZE = 5_000_000  # bytes
SETTING = "targets_deg", "posture_deg", "target_size", "interval", "latency"
OF_CURSOR = "latency", "target_size"

Share = Annotated[float, Field(ge=0.05, le=1)]


class Protocol(Layout):
    """An experiment: ``phases`` of trials that each of ``groups`` goes through.

    The fields are those of a protocol file, which docs/protocols.md lists.
    """

    title: Name = "Experiment"
    about: str = Field("", max_length=2000)
    arm: Literal["planar", "synergy"] = "planar"
    subject: Subject = Subject()
    groups: tuple[Name, ...] = Field(("all",), min_length=1, max_length=20)
    targets_deg: Angles = (0, 45, 90, 135, 180, 225, 270, 315)
    posture_deg: Posture = (45, 90)
    target_size: Size = 0.006
    interval: Interval = 4.0
    latency: Latency = 0.0
    measured_at: Share | Literal["peak_speed"] = JUDGED_AT
    distance: float = Field(DISTANCE, ge=0.01, le=0.5)
    duration: float = Field(0.5, ge=DURATIONS[0], le=DURATIONS[1])
    phases: tuple[Phase, ...] = Field(min_length=1, max_length=MAX_TRIALS)
    measures: tuple[Measure, ...] = Field((), max_length=200)

    def phases_of(self, group: str) -> list[Phase]:
        """The phases that ``group`` goes through."""
        check_known(group, self.groups, "group")
        return [phase for phase in self.phases if group in (phase.groups or [group])]

    @property
    def figures(self) -> list[Measure]:
        """Its ``measures`` or, if it lists none, how each phase begins and ends."""
        if self.measures:
            return list(self.measures)
        figures: dict[str, dict[str, Any]] = {}
        for group in self.groups:
            for phase in (p for p in self.phases_of(group) if p.recorded):
                whose = f"{group}, " * (len(self.groups) > 1) + phase.name
                for column, end in itertools.product(("hand_deg", "error_mm"), ENDS):
                    name = f"{whose}: {column}, {end} {END_TRIALS}"
                    fields = {"name": name, "phase": phase.name, "group": group}
                    figures[name] = fields | {"column": column, end: END_TRIALS}
        return [Measure.model_construct(**fields) for fields in figures.values()]

    @property
    def unused(self) -> dict[str, str]:
        """The parameters that no trial depends on, each with the reason."""
        unused = self.subject.unused if self.arm == "planar" else {}
        for name in (*SETTING, "instruction"):
            if all(getattr(phase, name) is not None for phase in self.phases):
                unused[name] = f"every phase has its own, as PHASE.{name}"
        by_name: dict[str, dict[str, str]] = {}
        for phase in self.phases:
            idle = self._unused_in(phase)
            so_far = by_name.get(phase.name, idle)
            by_name[phase.name] = {f: why for f, why in idle.items() if f in so_far}
        return unused | {
            f"{name}.{field}": why
            for name, idle in by_name.items()
            for field, why in idle.items()
        }

    def _unused_in(self, phase: Phase) -> dict[str, str]:
        unused, usual, subject = {}, phase.usual, self.subject
        catch = [phase.catch] if phase.catch else []
        if not any(each.curl or each.field for each in usual):
            unused["joint_space_from_deg"] = "the phase has no field"
        if not any(each.feedback for each in usual):
            names = ["rotation_deg", *(() if catch else OF_CURSOR)]
            unused |= dict.fromkeys(names, "the phase has no cursor")
        for name in Conditions.model_fields:
            owners = [*phase.schedule, *(catch if name in Layout.model_fields else [])]
            if phase.schedule and all(name in x.model_fields_set for x in owners):
                unused[name] = "every entry of the schedule has its own"
        if self.arm == "planar" and not (subject.aiming or subject.reaiming):
            blind = "without aiming and reaiming, nothing learns from the cursor"
            others = "clamp_deg", "instruction", "report"
            unused |= dict.fromkeys([*OF_CURSOR, *others], blind)
            if not subject.circuits:
                unused["frozen"] = "the subject learns nothing"
        if self.arm == "planar" and not subject.circuits:
            unused["lesion"] = "the subject has no cerebellum"
        return unused

    def varied(self, changes: Mapping[str, Any]) -> Self:
        """A copy with ``changes``: fields of it, of its subject, or ``PHASE.FIELD``."""
        check_instance(changes, Mapping, "changes", "dict")
        copy = self._changed(changes)
        _check_used(changes, [copy, self])
        return copy

    def variants(self, points: Sequence[Mapping[str, Any]]) -> list[Self]:
        """A copy `varied` by each of ``points``. A parameter has to matter in one."""
        copies = [self._changed(point) for point in points]
        _check_used({name for point in points for name in point}, copies)
        return copies

    def _changed(self, changes: Mapping[str, Any]) -> Self:
        data = self.model_dump(exclude_unset=True)
        owners: dict[str, list[dict[str, Any]]] = {
            name: [data]
            for name in ("distance", "duration", "measured_at", "instruction", *SETTING)
        }
        if self.arm == "planar":
            subject = data.setdefault("subject", {})
            owners |= {name: [subject] for name in Subject.model_fields}
        apply_changes(changes, owners, data["phases"], Phase)
        return self.parse(data, self.title)

    @model_validator(mode="before")
    @classmethod
    def _default_to_targets_in_reach(cls, data: Any) -> Any:
        pointing = isinstance(data, Mapping) and data.get("arm") == "synergy"
        return {"targets_deg": AZIMUTHS, **data} if pointing else data

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        check_distinct(self.groups, "groups")
        circuits = self.subject.circuits if self.arm == "planar" else [POINTING_MODEL]
        for phase in self.phases:
            for group in phase.groups:
                check_known(group, self.groups, "group")
            for model in phase.lesion.models if phase.lesion else ():
                check_known(model, circuits, "model")
        for group in self.groups:
            phases = self.phases_of(group)
            if not any(phase.recorded for phase in phases):
                raise ValueError(f"The group {group!r} needs a recorded phase.")
            if (total := sum(phase.trials for phase in phases)) > MAX_TRIALS:
                raise ValueError(
                    f"A subject can do {MAX_TRIALS:,} trials at most, and the phases "
                    f"add up to {total:,}."
                )
        return self

    @model_validator(mode="after")
    def _check_arm(self) -> Self:
        other = "synergy" if self.arm == "planar" else "planar"
        catches = [phase.catch for phase in self.phases if phase.catch]
        entries = [entry for phase in self.phases for entry in phase.schedule]
        parts: list[Schema] = [self, *self.phases, *catches, *entries]
        for part in parts:
            for name in ONLY_FOR[other] & part.model_fields_set:
                if getattr(part, name) != type(part).model_fields[name].default:
                    raise ValueError(f'{name} needs arm = "{other}".')
        return self

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        check_distinct((measure.name for measure in self.measures), "measures")
        columns = COLUMNS[self.arm]
        recorded = {phase.name for phase in self.phases if phase.recorded}
        for measure in self.measures:
            check_known(measure.phase, recorded, "recorded phase")
            check_known(measure.column, columns, f"column for the {self.arm} arm")
            if measure.group:
                check_known(measure.group, self.groups, "group")
            if measure.share_of:
                wholes = [m.name for m in self.measures if not m.share_of]
                check_known(measure.share_of, wholes, "measure")
        return self


def _check_used(names: Iterable[str], protocols: Sequence[Protocol]) -> None:
    for name in names:
        if all(name in protocol.unused for protocol in protocols):
            why = protocols[0].unused[name]
            raise ProtocolError(f"{name} has no effect: {why}. Do not vary it.")


def apply_changes(
    changes: Mapping[str, Any],
    owners: dict[str, list[dict[str, Any]]],
    phases: Iterable[dict[str, Any]],
    kind: type[Schema],
) -> None:
    """Set each change in the tables that own its name, or as ``PHASE.FIELD``."""
    for phase in phases:
        for field in kind.model_fields:
            owners.setdefault(f"{phase['name']}.{field}", []).append(phase)
    for name, value in changes.items():
        check_known(name, owners, "parameter")
        for owner in owners[name]:
            owner[name.rpartition(".")[2]] = value


def check_distinct(names: Iterable[str], kind: str) -> None:
    """Refuse a name that comes twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"Two {kind} are named {name!r}. Rename one.")


def read_tables(source: PathLike) -> dict[str, Any]:
    """What a shipped protocol or a file says, with its name as the default title."""
    shipped = SHIPPED | ANIMALS
    path = shipped.get(str(source).lower(), Path(source))
    if not path.suffix and not path.is_file():
        check_known(str(source), shipped, "experiment")
    if path.stat().st_size > MAX_FILE_SIZE:
        raise ProtocolError(
            f"{source} is over {MAX_FILE_SIZE:,} bytes: no protocol is."
        )
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ProtocolError(f"{source} is not UTF-8 text. Save it as that.") from None
    except tomllib.TOMLDecodeError as error:
        raise ProtocolError(f"{source} is not valid TOML: {error}") from None
    return {"title": path.stem[:80], **data}


def read_protocol(source: PathLike) -> Protocol:
    """The shipped experiment of this name, or the one in this TOML file."""
    if "task" in (data := read_tables(source)):
        raise ProtocolError(
            f"{source} names a task, so it is an animal experiment. Run it with "
            "`nengo-cerebellum experiment`, or read it with `read_animal_protocol`."
        )
    protocol = Protocol.parse(data, str(source))
    given = {*protocol.model_fields_set, *protocol.subject.model_fields_set}
    given |= {f"{p.name}.{f}" for p in protocol.phases for f in p.model_fields_set}
    for name, why in protocol.unused.items():
        if name in given:  # no refusal, since a sweep may yet make it matter
            warnings.warn(f"In {source}, {name} has no effect: {why}.", stacklevel=2)
    return protocol
