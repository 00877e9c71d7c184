"""``nengo-cerebellum gui``."""

import ast
import importlib.util
import shutil
import sys
from importlib import metadata, resources
from pathlib import Path
from typing import Annotated

import typer

from nengo_cerebellum.cli.common import Engine, clean_errors


def gui(
    name: Annotated[
        str | None, typer.Argument(help="The model; leave out to list them.")
    ] = None,
    simulator: Annotated[
        Engine, typer.Option(help="Ours, or Nengo's own.")
    ] = Engine.compiled,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default the first free from 8080."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Watch a model learn in the Nengo GUI."""
    shipped = Path(str(resources.files("nengo_cerebellum.models")))
    scripts = {path.stem: path for path in sorted(shipped.glob("[!_]*.py"))}
    if name is None:
        for stem, script in scripts.items():
            summary = ast.get_docstring(ast.parse(script.read_bytes())) or ""
            typer.echo(f"{stem:14}{summary.splitlines()[0]}")
        return
    if name not in scripts:
        raise typer.BadParameter(
            f"Choose one of {', '.join(scripts)}.", param_hint="NAME"
        )

    with clean_errors():
        if not importlib.util.find_spec("nengo_gui"):
            raise ValueError(
                "The Nengo GUI is not installed. Run: pip install nengo-gui"
            )
        from nengo_gui.main import main

        script = _working_copy(scripts[name])
        typer.echo(f"Your edits, layout and kept weights go to {script.parent}")
        backend = "nengo_cerebellum" if simulator is Engine.compiled else "nengo"
        sys.argv = ["nengo", str(script), "--backend", backend]
        sys.argv += [] if port is None else ["--port", str(port)]
        sys.argv += [] if browser else ["--no-browser"]
        main()


def _working_copy(script: Path) -> Path:
    """The GUI writes beside its script, so it gets a copy that stays the user's."""
    folder = Path(
        typer.get_app_dir("nengo-cerebellum"), metadata.version("nengo_cerebellum")
    )
    folder.mkdir(parents=True, exist_ok=True)
    for file in (script, script.with_suffix(".py.cfg")):
        if not (folder / file.name).exists():
            shutil.copyfile(file, folder / file.name)
    return folder / script.name
