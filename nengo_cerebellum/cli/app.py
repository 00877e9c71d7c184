"""The ``nengo-cerebellum`` command. Commands import their models only when run."""

import typer

from nengo_cerebellum.cli.experiment import experiment
from nengo_cerebellum.cli.fit import fit
from nengo_cerebellum.cli.gui import gui
from nengo_cerebellum.cli.reach import reach
from nengo_cerebellum.cli.sweep import sweep
from nengo_cerebellum.cli.synergy import synergy

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
app.command()(reach)
app.command()(synergy)
app.command()(experiment)
app.command()(sweep)
app.command()(fit)
app.command()(gui)


@app.callback()
def main() -> None:
    """Simulate how the brain learns to move an arm."""
