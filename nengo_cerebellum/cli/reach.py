"""``nengo-cerebellum reach``."""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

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
        from nengo_cerebellum.cli.output import RunFolder
        from nengo_cerebellum.cli.processes import import_meanwhile
        from nengo_cerebellum.experiments.reach_study import Study
        from nengo_cerebellum.simulator.progress import compile_notice

        folder = RunFolder("reach", out, overwrite, [load_weights])
        if save_weights:
            if models is Models.none:
                raise ValueError("--models none learns nothing. Omit --save-weights.")
            folder.check_apart(save_weights)
            _check_destination(save_weights, overwrite)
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
        unused = {} if compare else study.protocol.unused
        for name in ("granule", "rule"):
            if name in unused and getattr(study, name) != getattr(Study, name):
                raise ValueError(f"--{name} has no effect: {unused[name]}. Omit it.")

        with tempfile.TemporaryDirectory() as scratch:
            weights = Path(scratch, "weights.npz")
            with compile_notice(), progress_bar("Reaching", trials + 8) as advance:

                def on_reach() -> None:
                    advance(1)
                    import_meanwhile("nengo_cerebellum.reports.reach.report")

                outcome = study.run(on_reach, load_weights, save_weights and weights)
            learned = weights.read_bytes() if save_weights else b""
        obstacle = save_weights and _deliver(learned, save_weights, overwrite)
        compared = {}
        if compare:
            with progress_bar("Comparing", len(Models) * compare) as advance:
                compared = study.compare(compare, lambda: advance(1))
        from nengo_cerebellum.reports.reach.report import summarise, write_results

        with folder.draft() as draft:
            if obstacle:
                (draft / weights.name).write_bytes(learned)
            write_results(
                draft,
                study,
                outcome,
                compared,
                compare=compare,
                load_weights=load_weights,
                save_weights=save_weights,
            )
        print_summary(summarise(outcome, compared), folder.path)
        if obstacle:
            raise ValueError(
                f"{obstacle}\nThe weights are in {folder.path / weights.name}."
            )


def _check_destination(path: Path, overwrite: bool) -> None:
    """Refuse a place where weights cannot go, or would replace anything but weights."""
    from nengo_cerebellum.cerebellum.saved_weights import saved_seed

    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(
            f"Cannot write {path} ({error.strerror}). Give --save-weights a file in a "
            "folder that you can write to."
        ) from None
    if path.exists():
        try:
            saved_seed(path)
        except (ValueError, OSError):
            raise ValueError(
                f"{path} holds no weights that this version can read, so it is never "
                "replaced. Choose another --save-weights."
            ) from None
        if not overwrite:
            raise ValueError(f"{path} exists. Choose another name, or add --overwrite.")


def _deliver(weights: bytes, destination: Path, overwrite: bool) -> str | None:
    """Write ``weights``, or say what has come in their way during the run."""
    from nengo_cerebellum.files import atomic_write

    try:
        _check_destination(destination, overwrite)
        with atomic_write(destination) as file:
            file.write(weights)
    except (ValueError, OSError) as error:
        return str(error)
    return None
