"""``nengo-cerebellum gui``."""

import ast
import importlib.util
import sys
import webbrowser
from importlib import resources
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
        int, typer.Option(min=0, max=65535, help="0 stands for any that is free.")
    ] = 0,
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

    with clean_errors("Stopped."):
        if not importlib.util.find_spec("nengo_gui"):
            raise ValueError(
                "The Nengo GUI is not installed. Run: pip install nengo-gui"
            )
        from nengo_cerebellum.gui.working_copy import working_copy

        home = Path(typer.get_app_dir("nengo-cerebellum"))
        script = working_copy(scripts[name], home)
        backend = "nengo_cerebellum" if simulator is Engine.compiled else "nengo"
        arguments = [str(script), "--backend", backend, "--port", str(port)]
        _serve(arguments if browser else [*arguments, "--no-browser"])


def _serve(arguments: list[str]) -> None:
    import nengo_gui
    from nengo_gui.gui import InteractiveGUI
    from nengo_gui.main import main

    from nengo_cerebellum.gui.patches import close_editor, repair

    repair()  # also for a script that fails before its own call
    close_editor(nengo_gui)
    if not sys.stdin.isatty():  # nobody could confirm a Ctrl-C
        InteractiveGUI._confirm_shutdown = InteractiveGUI._immediate_shutdown
    sys.argv = ["nengo", *arguments]
    try:
        main()
    except webbrowser.Error:
        raise ValueError(
            "No browser was found. Add --no-browser, and open the address yourself."
        ) from None
    except RuntimeError as error:
        if "Could not bind" not in str(error):
            raise
        raise ValueError("That port is in use. Leave --port out.") from None
