"""``nengo-cerebellum reach``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from nengo_cerebellum.cli.common import (
    Engine,
    Out,
    Overwrite,
    clean_errors,
    print_summary,
    progress_bar,
)


class Models(StrEnum):
    both = "both"
    inverse = "inverse"
    forward = "forward"
    none = "none"


class Rule(StrEnum):
    ltp_ltd = "ltp-ltd"
    covariance = "covariance"
    consolidating = "consolidating"
    pes = "pes"


def reach(
    out: Out = None,
    seed: Annotated[
        int | None,
        Option(
            min=0,
            help="Fixes all randomness; by default 0, or that of the loaded weights.",
        ),
    ] = None,
    trials: Annotated[int, Option(min=1, help="Number of reaches.")] = 320,
    curl: Annotated[
        float, Option(metavar="N_S_PER_M", help="Strength of the curl field.")
    ] = 13.0,
    payload: Annotated[float, Option(metavar="KG", help="Mass in the hand.")] = 0.0,
    delay: Annotated[float, Option(metavar="S", help="Sensory delay.")] = 0.1,
    models: Annotated[Models, Option(help="The internal models to use.")] = Models.both,
    granule: Annotated[int, Option(min=1, help="Granule cells in each model.")] = 2000,
    rule: Annotated[Rule, Option(help="How the inverse model learns.")] = Rule.ltp_ltd,
    simulator: Annotated[
        Engine, Option(help="Ours, or Nengo's own.")
    ] = Engine.compiled,
    compare: Annotated[
        int | None,
        Option(
            metavar="SEEDS",
            min=2,
            max=1000,
            help="Also compare all four choices of models over 80 reaches.",
        ),
    ] = None,
    load_weights: Annotated[
        Path | None, Option(metavar="FILE", help="Go on from these weights.")
    ] = None,
    save_weights: Annotated[
        Path | None, Option(metavar="FILE", help="Save the learned weights.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn to reach in a force field, and write a report."""
    with clean_errors():
        from nengo_cerebellum.cerebellum.saved_weights import saved_seed
        from nengo_cerebellum.reports.folder import choose_folder, run_folder
        from nengo_cerebellum.reports.reach.report import summarise, write_results
        from nengo_cerebellum.simulator.courtesy import compile_notice
        from nengo_cerebellum.tasks.reach_study import Study

        out = choose_folder(out, "reach", overwrite)
        if save_weights:
            _check_destination(save_weights, models, overwrite)
        if seed is None:
            seed = (load_weights and saved_seed(load_weights)) or 0
        study = Study(
            seed,
            trials,
            curl,
            payload,
            delay,
            models.value,
            granule,
            rule.value,
            simulator.value,
        )

        with compile_notice(), progress_bar("Reaching", trials + 8) as advance:
            outcome = study.run(lambda: advance(1), load_weights, save_weights)
        compared = {}
        if compare:
            with progress_bar("Comparing", len(Models) * compare) as advance:
                compared = study.compare(compare, lambda: advance(1))
        holds_weights = save_weights is not None and (
            save_weights.resolve().parent == out.resolve()
        )
        with run_folder(out, overwrite or holds_weights) as folder:
            write_results(
                folder,
                study,
                outcome,
                compared,
                compare=compare,
                load_weights=load_weights,
            )
        print_summary(summarise(outcome, compared), out)


def _check_destination(path: Path, models: Models, overwrite: bool) -> None:
    """Refuse now what would fail only after the run."""
    if models is Models.none:
        problem = "With --models none nothing is learned."
    elif path.is_dir() or not path.parent.is_dir():
        problem = f"{path} has to name a file in a folder that exists."
    elif path.exists() and not overwrite:
        problem = f"{path} exists. Choose another name, or add --overwrite."
    else:
        return
    raise typer.BadParameter(problem, param_hint="--save-weights")
