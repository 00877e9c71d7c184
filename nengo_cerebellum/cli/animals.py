"""``nengo-cerebellum experiment`` for a protocol that names an animal's task."""

from pathlib import Path
from typing import Any

from nengo_cerebellum.cli.common import print_summary, progress_bar
from nengo_cerebellum.cli.inputs import read_inputs
from nengo_cerebellum.cli.output import RunFolder
from nengo_cerebellum.experiments.animals.recording import (
    read_animal_protocol,
    record_animals,
)
from nengo_cerebellum.reports.animals.report import write_animal_experiment


def animal_experiment(
    given: tuple[Any, ...],
    out: Path | None,
    overwrite: bool,
    subjects: int | None,
    seed: int,
    **how: Any,
) -> None:
    """Run what is ``given`` as to `read_inputs`, write its folder, and sum it up."""
    sources, human, columns, values, where, ignore, signed = given
    if human:
        raise ValueError("An animal experiment takes no --human. Leave it out.")
    read = read_inputs(
        sources, None, columns, values, where, ignore, signed, read_animal_protocol
    )
    protocol: Any = read.protocol
    subjects = subjects or protocol.subjects
    folder = RunFolder("experiment", out, overwrite, read.files, name=read.name)
    record = {"seed": seed, "subjects": subjects, "simulator": how["simulator"]}
    with progress_bar("Subjects", subjects * len(protocol.groups)) as advance:
        recordings = record_animals(
            protocol, subjects, seed, **how, on_subject=lambda: advance(1)
        )
    with folder.draft() as draft:
        summary = write_animal_experiment(draft, protocol, recordings, record)
    print_summary(summary, folder.path)
