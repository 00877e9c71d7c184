"""Runs model subjects through a protocol."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import nengo
import pandas as pd
from nengo.exceptions import SimulationError

from nengo_cerebellum.simulator.simulator import Simulator
from nengo_cerebellum.tasks.experiments.measures import check_measures
from nengo_cerebellum.tasks.experiments.parallel import completed
from nengo_cerebellum.tasks.experiments.plan import opposing, schedule_table, unroll
from nengo_cerebellum.tasks.experiments.protocol import Protocol
from nengo_cerebellum.validation import (
    check_callable,
    check_choice,
    check_count,
    check_instance,
)

SIMULATORS = {"compiled": Simulator, "nengo": nengo.Simulator}
MAX_SUBJECTS, MAX_SEED = 1000, 2**31 - 2000
FIRST_COLUMNS = ["subject", "trial", "phase", "target_deg", "hand_deg", "group", "seed"]


class Participant(NamedTuple):
    """One model subject in one protocol."""

    protocol: Protocol
    group: str
    seed: int
    number: int = 1
    simulator: str = "compiled"

    def run(self) -> pd.DataFrame:
        """A row per recorded trial."""
        arm, plan = (
            _arm(self.protocol),
            unroll(self.protocol, self.group, self.seed),
        )
        task = arm.task(self.protocol, plan, self.seed)
        with SIMULATORS[self.simulator](task, progress_bar=False) as sim:
            try:
                table = schedule_table(plan).join(arm.perform(task, sim, plan))
            except SimulationError as error:
                who = f"Seed {self.seed} of the group {self.group!r}"
                raise SimulationError(f"{who}, at {sim.time:.0f} s: {error}") from error
        table["hand_deg"] *= opposing(plan)
        table = table[[trial.phase.recorded for trial in plan]].assign(
            subject=self.number,
            trial=lambda rows: range(1, len(rows) + 1),
            group=self.group,
            seed=self.seed,
        )
        return table[FIRST_COLUMNS + table.columns.drop(FIRST_COLUMNS).tolist()]


def run_experiment(
    protocol: Protocol,
    subjects: int = 20,
    seed: int = 0,
    *,
    simulator: str = "compiled",
    cores: int | None = None,
    on_subject: Callable[[], Any] = lambda: None,
) -> pd.DataFrame:
    """Run ``subjects`` in each group, on all cores; returns a row per recorded trial.

    A group's subjects have the seeds from ``seed`` on. The columns are those of
    ``trials.csv`` and, for the planar arm, ``path``: the hand's way from the start.
    """
    check_count(subjects, "subjects", 1, MAX_SUBJECTS)
    check_count(seed, "seed", 0, MAX_SEED)
    check_runnable(protocol)
    check_choice(simulator, "simulator", SIMULATORS)
    check_callable(on_subject, "on_subject")
    participants = [
        Participant(protocol, group, seed + i, g * subjects + i + 1, simulator)
        for g, group in enumerate(protocol.groups)
        for i in range(subjects)
    ]
    tables = {}
    for index, table in completed(Participant.run, participants, cores):
        tables[index] = table
        on_subject()
    return pd.concat([tables[index] for index in sorted(tables)], ignore_index=True)


def check_runnable(protocol: Protocol) -> None:
    """Refuse now what only a subject's trials would show, as a target out of reach."""
    check_instance(protocol, Protocol, "protocol", "read_protocol")
    tables = []
    for group in protocol.groups:
        plan = unroll(protocol, group, 0)
        _arm(protocol).task(protocol, plan, 0)
        tables.append(schedule_table(plan).assign(group=group, subject=group))
    check_measures(protocol.measures, pd.concat(tables))


def _arm(protocol: Protocol) -> ModuleType:
    """The module `planar` or `synergy`. Only one is loaded, for a quick start."""
    return importlib.import_module(f"{__package__}.{protocol.arm}")
