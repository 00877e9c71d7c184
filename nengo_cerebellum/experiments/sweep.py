"""A grid of parameters and seeds, whose finished runs are kept as they come."""

import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from nengo_cerebellum.experiments.measures import check_measures, take_all
from nengo_cerebellum.experiments.participants import (
    MAX_SEED,
    MAX_SUBJECTS,
    Participant,
    check_runnable,
)
from nengo_cerebellum.experiments.protocol import Protocol
from nengo_cerebellum.experiments.schema import ProtocolError
from nengo_cerebellum.experiments.store import Store, digest, run_key
from nengo_cerebellum.files import PathLike
from nengo_cerebellum.validation import check_count, check_instance

MAX_RUNS = 100_000
DIGITS = 6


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
        protocols = protocol.variants(self.points)
        self._runs = list(itertools.product(protocols, self.seeds))
        self._keys = [
            run_key(description, seed)
            for description in (each.model_dump_json() for each in protocols)
            for seed in self.seeds
        ]

    def __len__(self) -> int:
        return len(self._runs)

    @property
    def key(self) -> str:
        """A name that only the same sweep has."""
        return digest(json.dumps([self.grid, self._keys], default=str))[:8]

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
        folder = Store(store, cores, scheduler, on_runs)
        results = folder.results(_measure, self._runs, self._keys)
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


def _measure(job: tuple[Protocol, int]) -> dict[str, float]:
    protocol, seed = job
    trials = pd.concat(
        Participant(protocol, group, seed, number).run()
        for number, group in enumerate(protocol.groups)
    )
    check_measures(protocol.measures, trials)
    return take_all(protocol.figures, trials).round(DIGITS).to_dict()
