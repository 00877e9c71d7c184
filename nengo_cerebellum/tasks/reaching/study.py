"""The standard study that ``nengo-cerebellum reach`` runs."""

import dataclasses
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import nengo
import numpy as np

from nengo_cerebellum.arms.fields import NO_FIELD, curl_field
from nengo_cerebellum.cerebellum.saved_weights import load_weights, save_weights
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.plasticity.rules import LTPLTD, Covariance
from nengo_cerebellum.simulator.simulator import Simulator
from nengo_cerebellum.tasks.reaching.loop import CONDITIONS
from nengo_cerebellum.tasks.reaching.results import Movements
from nengo_cerebellum.tasks.reaching.task import ReachingTask
from nengo_cerebellum.tasks.reaching.trials import CURL, DIRECTIONS, Reach, centre_out
from nengo_cerebellum.validation import check_count, check_number

SIMULATORS = {"compiled": Simulator, "nengo": nengo.Simulator}
RULES: dict[str, dict[str, Any]] = {
    "ltp-ltd": {"rule": LTPLTD()},
    "covariance": {"rule": Covariance()},
    "consolidating": {"rule": LTPLTD(), "consolidation": 0.3},
    "pes": {"rule": nengo.PES(0.05)},
}
COMPARED_TRIALS = 80

Tick = Callable[[], Any]


class Outcome(NamedTuple):
    """What a `Study` found."""

    task: ReachingTask
    learning: Movements
    after_effects: Movements  # one reach per direction: no load, and no plasticity
    unaided: Movements  # one reach per direction without a cerebellum


@dataclass(frozen=True)
class Study:
    """Learning to reach in a curl field or with a payload, which is then removed."""

    seed: int = 0
    trials: int = 320
    curl: float = CURL
    payload: float = 0.0
    delay: float = 0.1
    models: str = "both"
    granule: int = 2000
    rule: str = "ltp-ltd"
    simulator: str = "compiled"

    def __post_init__(self) -> None:
        check_number(self.curl, "curl", -1000, 1000)
        check_number(self.payload, "payload", 0, 100)

    def run(
        self,
        on_reach: Tick = lambda: None,
        load: Path | None = None,
        save: Path | None = None,
    ) -> Outcome:
        """Run ``trials`` reaches and the after-effects; weights may come and go."""
        unloaded = [
            dataclasses.replace(reach, frozen=True)
            for reach in centre_out(DIRECTIONS, self.seed, NO_FIELD)
        ]
        task = self._task(self._reaches() + unloaded)
        if load:
            load_weights(task, load)
        with SIMULATORS[self.simulator](task, progress_bar=False) as sim:
            watch = {0, *range(max(self.trials - DIRECTIONS, 0), self.trials)}
            movements = task.run(sim, watch, on_reach)
            if save:
                save_weights(sim, task, save)
        unaided = dataclasses.replace(
            self, models="none", trials=DIRECTIONS
        ).movements()
        return Outcome(
            task, movements[: self.trials], movements[self.trials :], unaided
        )

    def movements(self) -> Movements:
        """The ``trials`` reaches alone."""
        task = self._task(self._reaches())
        with SIMULATORS[self.simulator](task, progress_bar=False) as sim:
            return task.run(sim)

    def compare(self, subjects: int, on_run: Tick = lambda: None) -> dict[str, Array]:
        """For each choice of models, early errors as subjects × reaches.

        The subjects are this study's seed and the ones that follow it.
        """
        from joblib import Parallel, delayed

        check_count(subjects, "compare", 2, 1000)
        trials = min(self.trials, COMPARED_TRIALS)
        studies = [
            dataclasses.replace(self, models=models, seed=self.seed + i, trials=trials)
            for models in CONDITIONS
            for i in range(subjects)
        ]
        errors = []
        for error in Parallel(-1, return_as="generator")(map(delayed(_error), studies)):
            errors.append(error)
            on_run()
        return dict(
            zip(CONDITIONS, np.reshape(errors, (-1, subjects, trials)), strict=True)
        )

    def _reaches(self) -> list[Reach]:
        return centre_out(self.trials, self.seed, curl_field(self.curl), self.payload)

    def _task(self, trials: list[Reach]) -> ReachingTask:
        circuit = {"n_granule": self.granule}
        return ReachingTask(
            trials,
            self.seed,
            models=self.models,
            delay=self.delay,
            inverse=circuit | RULES[self.rule],
            forward=circuit,
        )


def _error(study: Study) -> Array:
    # Workers compete for Nengo's decoder cache, which this model does not use.
    warnings.filterwarnings("ignore", "Decoder cache")
    return study.movements().error
