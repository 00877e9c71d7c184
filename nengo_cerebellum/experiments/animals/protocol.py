"""What the protocols of all four tasks share."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from nengo.exceptions import ValidationError
from pydantic import Field, model_validator

from nengo_cerebellum.cerebellum.lesion import ALL_POPULATIONS
from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.experiments.measures import Measure
from nengo_cerebellum.experiments.protocol import apply_changes, check_distinct
from nengo_cerebellum.experiments.run import Run
from nengo_cerebellum.experiments.schema import Name, ProtocolError, Schema, check_known
from nengo_cerebellum.experiments.task import Task
from nengo_cerebellum.experiments.trials import MAX_REST, MAX_TRIALS, Lesion, Rest

Row = dict[str, Any]
Planned = tuple[Any, Row]  # a trial for the task, and what the table says of it


class Loss(Schema):
    """A random ``share`` of a ``population``."""

    population: str
    share: float = Field(1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _check_population(self) -> Self:
        check_known(self.population, ALL_POPULATIONS, "population")
        return self


class Silence(Loss):
    """Such cells in all of each trial, or in a ``window`` of s from its onset."""

    window: tuple[float, float] | None = None


class Stimulus(Silence):
    """The same, with pulses at ``rate`` Hz."""

    rate: float = Field(100.0, gt=0, le=1000)


class Session(Schema):
    """A run of ``trials``. A task adds the fields that say what they are like."""

    name: Name
    trials: int = Field(ge=1, le=MAX_TRIALS)
    groups: tuple[Name, ...] = ()
    rest: float = Field(0.0, ge=0, le=MAX_REST)
    frozen: bool = False
    lesion: Loss | None = None
    silence: Silence | None = None
    stimulate: Stimulus | None = None


class Finding(Measure):
    """A `Measure`, with what ``animals`` show."""

    column: str
    animals: str = Field("", max_length=500)


class AnimalProtocol(Schema):
    """An experiment on the in-vivo circuit, as `read_animal_protocol` gives it.

    The fields are those of its file, which docs/physiology.md lists.
    """

    CIRCUIT: ClassVar[str] = "cerebellum"
    COLUMNS: ClassVar[dict[str, str]]  # of its table, each with its label
    TRACE: ClassVar[str]  # the label of what moves
    ONSET: ClassVar[str]  # what a trial's time is counted from
    CYCLE: ClassVar[int] = 1  # trials that make one point of a learning curve

    task: str
    title: Name = "Experiment"
    about: str = Field("", max_length=2000)
    subjects: int = Field(3, ge=1, le=1000)
    groups: tuple[Name, ...] = Field(("all",), min_length=1, max_length=20)
    physiology: dict[str, Any] = Field(default_factory=dict)
    mutants: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    phases: tuple[Session, ...] = Field(min_length=1, max_length=1000)
    measures: tuple[Finding, ...] = Field((), max_length=200)

    def trials_of(self, phase: Any, rng: np.random.Generator) -> Iterator[Planned]:
        """The trials of one of its phases."""
        raise NotImplementedError

    def runner(self, trials: list[Any], physiology: Physiology, seed: int) -> Task:
        """A task that plays ``trials``, and records what `measure` needs."""
        raise NotImplementedError

    def measure(self, run: Run) -> tuple[Array, dict[str, Array]]:
        """What moved, as trials × samples, and each of its columns."""
        raise NotImplementedError

    def phases_of(self, group: str) -> list[Any]:
        """The phases that ``group`` goes through."""
        check_known(group, self.groups, "group")
        return [phase for phase in self.phases if group in (phase.groups or [group])]

    def plan(self, group: str, seed: int) -> list[tuple[Session, Any, Row]]:
        """A subject's trials, each with its phase and its row."""
        rng = np.random.default_rng(seed)
        return [
            (phase, trial, {"phase": phase.name, "catch": False} | row)
            for phase in self.phases_of(group)
            for trial, row in self.trials_of(phase, rng)
        ]

    def build(self, group: str, seed: int) -> Task:
        """The `Task` of one subject, with its lesions, rests and stimuli."""
        plan, trials = self.plan(group, seed), []
        phases = self.phases_of(group)
        firsts = np.cumsum([0] + [phase.trials for phase in phases])
        for phase, first in zip(phases, firsts, strict=False):
            if loss := phase.lesion:
                trials.append(Lesion(self.CIRCUIT, loss.population, loss.share))
            trials += [Rest(phase.rest)] if phase.rest else []  # type: ignore[list-item]
            trials += [trial for _, trial, _ in plan[first : first + phase.trials]]
        task = self.runner(trials, self.cells_of(group), seed)
        circuit = task.circuits[self.CIRCUIT]
        for phase, first in zip(phases, firsts, strict=False):
            onsets = np.array(task.onsets[first : first + phase.trials])
            if given := phase.silence:
                _treat(circuit.lesion, given, onsets, task, seed)
            if given := phase.stimulate:
                _treat(circuit.stimulate, given, onsets, task, seed, rate=given.rate)
        return task

    def cells_of(self, group: str) -> Physiology:
        """The physiology of the subjects in ``group``."""
        return Physiology.in_vivo(**self.physiology | self.mutants.get(group, {}))

    def varied(self, changes: Mapping[str, Any]) -> Self:
        """A copy with ``changes`` of its fields, its physiology or ``PHASE.FIELD``."""
        data = self.model_dump(exclude_unset=True)
        own = type(self).model_fields.keys() - AnimalProtocol.model_fields.keys()
        owners = {name: [data] for name in own}
        owners |= {name: [data.setdefault("physiology", {})] for name in _CELL_FIELDS}
        apply_changes(changes, owners, data["phases"], type(self.phases[0]))
        return self.parse(data, self.title)

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        check_distinct(self.groups, "groups")
        for group in [*self.mutants, *(g for p in self.phases for g in p.groups)]:
            check_known(group, self.groups, "group")
        for group in self.groups:
            for name in self.physiology | self.mutants.get(group, {}):
                check_known(name, _CELL_FIELDS, "field of the physiology")
            try:
                self.cells_of(group)
            except ValidationError as error:
                raise ValueError(str(error)) from None
            if not 0 < sum(p.trials for p in self.phases_of(group)) <= MAX_TRIALS:
                raise ValueError(f"{group!r} needs from 1 to {MAX_TRIALS:,} trials.")
        return self

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        check_distinct((measure.name for measure in self.measures), "measures")
        wholes = [m.name for m in self.measures if not m.share_of]
        for measure in self.measures:
            check_known(measure.phase, [p.name for p in self.phases], "phase")
            check_known(measure.column, self.COLUMNS, f"column for {self.task}")
            if measure.group:
                check_known(measure.group, self.groups, "group")
            if measure.share_of:
                check_known(measure.share_of, wholes, "measure")
            if measure.targets_deg and self.task != "reach":
                raise ValueError('A measure\'s targets_deg need task = "reach".')
        return self


_CELL_FIELDS = tuple(Physiology().values)


def _treat(
    treat: Callable[..., Any],
    given: Silence,
    onsets: Array,
    task: Task,
    seed: int,
    **options: float,
) -> None:
    first, last = task.whole_trial
    start, end = given.window or task.whole_trial
    if not first - 1e-9 <= start < end <= last + 1e-9:
        raise ProtocolError(
            f"A window has to be [from, to] within {first:g} and {last:g} s of a "
            f"trial's onset (got {[start, end]})."
        )
    times = np.maximum(onsets + start, 0)
    treat(given.population, given.share, times, seed, duration=end - start, **options)
