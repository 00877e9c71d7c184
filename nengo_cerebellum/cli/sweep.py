"""``nengo-cerebellum sweep``."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from nengo_cerebellum.cli.common import (
    Overwrite,
    Seed,
    clean_errors,
    print_summary,
    progress_bar,
)
from nengo_cerebellum.cli.experiment import Cores, Source

STORE = "finished"


def sweep(
    source: Source,
    vary: Annotated[
        list[str],
        Option(
            metavar="NAME=A,B,...",
            help="A parameter and its values, as delay=0,0.1 or PHASE.curl=5,13. "
            "Repeat it for a grid.",
        ),
    ],
    seeds: Annotated[int, Option(min=1, help="Seeds for each combination.")] = 5,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Folder for the results; by default this sweep's own in runs/.",
        ),
    ] = None,
    cores: Cores = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a grid of parameters and seeds. The same command resumes it."""
    grid = dict(map(_parse, vary))
    if len(grid) < len(vary):
        raise typer.BadParameter("Name each parameter once.", param_hint="--vary")
    with clean_errors("Stopped. The same command goes on from here."):
        from nengo_cerebellum.reports.experiment.sweep import write_sweep
        from nengo_cerebellum.reports.folder import RUNS, choose_folder, run_folder
        from nengo_cerebellum.tasks.experiments.protocol import read_protocol
        from nengo_cerebellum.tasks.experiments.sweep import Sweep

        runs = Sweep(read_protocol(source), grid, seeds, seed)
        out = out or RUNS / f"sweep-{runs.key}"
        claim = out / STORE / f"sweep-{runs.key}"  # marks the folder as this sweep's
        if not claim.exists():
            choose_folder(out, "sweep", overwrite)
            claim.parent.mkdir(parents=True, exist_ok=True)
            for earlier in claim.parent.glob("sweep-*"):
                earlier.unlink()
            claim.touch()
        typer.echo(f"Finished runs are kept in {claim.parent}", err=True)
        with progress_bar("Runs", len(runs)) as advance:
            table = runs.run(claim.parent, cores, scheduler, advance)
        with run_folder(out, overwrite=True) as folder:
            summary = write_sweep(folder, runs, table)
        print_summary(summary, out)
    if table.failure.all():
        raise typer.Exit(1)


def _parse(text: str) -> tuple[str, list[Any]]:
    """The name and its values, which are as in TOML, but words need no quotes."""
    name, _, values = text.partition("=")
    if not (name.strip() and values.strip()):
        raise typer.BadParameter(
            f"Write NAME=A,B, as in delay=0,0.1 (got {text!r}).", param_hint="--vary"
        )
    try:
        return name.strip(), tomllib.loads(f"values = [{values}]")["values"]
    except tomllib.TOMLDecodeError:
        return name.strip(), [_word(word.strip()) for word in values.split(",")]


def _word(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word.lower()
