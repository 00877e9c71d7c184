"""``nengo-cerebellum experiment``."""

from functools import partial
from typing import Annotated

from typer import Option

from nengo_cerebellum.cli import inputs
from nengo_cerebellum.cli.common import (
    Engine,
    Out,
    Overwrite,
    Seed,
    clean_errors,
    print_summary,
    progress_bar,
)
from nengo_cerebellum.cli.many_runs import Cores, Scheduler, check_workers


def experiment(
    sources: inputs.Sources,
    out: Out = None,
    seed: Seed = 0,
    subjects: Annotated[
        int | None,
        Option(min=1, help="Model subjects in each group; by default 20 people."),
    ] = None,
    values: inputs.Values = None,
    human: inputs.Human = None,
    columns: inputs.Columns = None,
    where: inputs.Where = None,
    ignore: inputs.Ignore = None,
    signed: inputs.Signed = False,
    simulator: Annotated[
        Engine, Option(help="Ours, or Nengo's own.")
    ] = Engine.compiled,
    cores: Cores = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Run an adaptation experiment on model subjects, beside people or animals."""
    check_workers(cores, scheduler)
    given = sources, human, columns, values, where, ignore, signed
    with clean_errors():
        if inputs.names_task(sources[0]):
            from nengo_cerebellum.cli.animals import animal_experiment

            how = {"simulator": simulator.value, "cores": cores, "scheduler": scheduler}
            return animal_experiment(given, out, overwrite, subjects, seed, **how)

        from nengo_cerebellum.cli.output import RunFolder
        from nengo_cerebellum.cli.processes import import_meanwhile
        from nengo_cerebellum.experiments.participants import run_experiment
        from nengo_cerebellum.experiments.replay import SUBJECTS, deal, run_table

        name, protocol, people, changes, files, record = inputs.read_inputs(*given)
        folder = RunFolder("experiment", out, overwrite, files, name=name)
        if protocol:
            subjects = subjects or SUBJECTS
            total = subjects * len(protocol.groups)
            run = partial(run_experiment, protocol, subjects)
        else:
            total = len(deal(people, subjects))
            run = partial(run_table, people, subjects, changes=changes)
        with progress_bar("Subjects", total) as advance:

            def on_subject() -> None:
                advance(1)
                import_meanwhile("nengo_cerebellum.reports.experiment.report")

            trials = run(
                seed,
                simulator=simulator.value,
                cores=cores,
                scheduler=scheduler,
                on_subject=on_subject,
            )
        from nengo_cerebellum.reports.experiment.report import write_experiment

        record |= {"seed": seed, "subjects": subjects, "simulator": simulator.value}
        with folder.draft() as draft:
            summary = write_experiment(draft, name, protocol, trials, people, record)
        print_summary(summary, folder.path)
