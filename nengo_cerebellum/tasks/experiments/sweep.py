"""A grid of parameters and seeds, whose finished runs are kept as they come."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from nengo_cerebellum.files import PathLike, atomic_write
from nengo_cerebellum.tasks.experiments.description import ProtocolError
from nengo_cerebellum.tasks.experiments.measures import check_measures, take_all
from nengo_cerebellum.tasks.experiments.parallel import completed
from nengo_cerebellum.tasks.experiments.protocol import Protocol
from nengo_cerebellum.tasks.experiments.runner import (
    MAX_SEED,
    MAX_SUBJECTS,
    Participant,
    check_runnable,
)
from nengo_cerebellum.validation import check_count, check_instance

MAX_RUNS = 100_000
DIGITS = 6

Result = dict[str, float] | str  # the measures, or what went wrong


class Sweep:
    """``protocol`` at each point of ``grid``, with ``seeds`` seeds from ``seed`` on.

    ``grid`` gives the values of each parameter, named as for `Protocol.varied`. A run
    is one subject in each group.
    """

    def __init__(
        self,
        protocol: Protocol,
        grid: Mapping[str, Sequence[Any]],
        seeds: int = 5,
        seed: int = 0,
    ):
        check_count(seeds, "seeds", 1, MAX_SUBJECTS)
        check_count(seed, "seed", 0, MAX_SEED)
        check_runnable(protocol)
        check_instance(grid, Mapping, "grid", "dict")
        for name, values in grid.items():
            if not isinstance(values, list | tuple) or not values:
                raise ProtocolError(f"Give {name} a list of values (got {values!r}).")
            if len(set(map(str, values))) < len(values):
                raise ProtocolError(f"{name} has a value twice. Give each once.")
        check_count(seeds * math.prod(map(len, grid.values())), "runs", 1, MAX_RUNS)
        self.protocol, self.grid = protocol, dict(grid)
        self.seeds = range(seed, seed + seeds)
        self.points = [
            dict(zip(grid, values, strict=True))
            for values in itertools.product(*grid.values())
        ]
        protocols = [protocol.varied(point) for point in self.points]
        self._runs = list(itertools.product(protocols, self.seeds))
        self._keys = [
            f"{key}-{seed}"
            for key in map(_fingerprint, protocols)
            for seed in self.seeds
        ]

    def __len__(self) -> int:
        return len(self._runs)

    @property
    def key(self) -> str:
        """A name that only the same sweep has."""
        return _digest(json.dumps([self.grid, self._keys], default=str))[:8]

    def run(
        self,
        store: PathLike,
        cores: int | None = None,
        scheduler: str | None = None,
        on_runs: Callable[[int], Any] = lambda count: None,
    ) -> pd.DataFrame:
        """Do the runs that the folder ``store`` lacks; gives a row per run and measure.

        They go to ``cores`` cores, by default all, or to the Dask ``scheduler`` at this
        address. A run that fails has one row, with its ``failure``, and is not stored.
        """
        Path(store).mkdir(parents=True, exist_ok=True)
        files = [Path(store, f"{key}.json") for key in self._keys]
        results = [_stored(file) for file in files]
        todo = [i for i, result in enumerate(results) if not result]
        on_runs(len(self) - len(todo))
        jobs = [self._runs[i] for i in todo]
        for job, result in completed(_run, jobs, cores, scheduler):
            results[todo[job]] = result
            if isinstance(result, dict):
                with atomic_write(files[todo[job]]) as file:
                    file.write(json.dumps(result).encode())
            on_runs(1)

        rows = []
        cells = itertools.product(self.points, self.seeds)
        for (point, seed), result in zip(cells, results, strict=True):
            run = point | {
                "seed": seed,
                "measure": "",
                "value": math.nan,
                "failure": "",
            }
            if isinstance(result, dict):
                rows += [run | {"measure": k, "value": v} for k, v in result.items()]
            else:
                rows.append(run | {"failure": result})
        return pd.DataFrame(rows)


def _run(job: tuple[Protocol, int]) -> Result:
    protocol, seed = job
    try:
        trials = pd.concat(
            Participant(protocol, group, seed, number).run()
            for number, group in enumerate(protocol.groups)
        )
        check_measures(protocol.measures, trials)
        return take_all(protocol.figures, trials).round(DIGITS).to_dict()
    except Exception as error:  # whatever it is, the other runs go on
        return f"{type(error).__name__}: {error}"


def _stored(file: Path) -> Result:
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return ""


def _fingerprint(protocol: Protocol) -> str:
    return _digest(version("nengo_cerebellum") + protocol.model_dump_json())[:24]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
