"""Keeps what was learned, which the GUI's reset would discard."""

from collections.abc import Callable
from pathlib import Path

import nengo

from nengo_cerebellum.cerebellum.saved_weights import load_weights, save_weights
from nengo_cerebellum.files import PathLike
from nengo_cerebellum.validation import check_instance


def keep_weights(
    model: nengo.Network, switch: nengo.Node, script: PathLike
) -> Callable[[nengo.Simulator], None]:
    """Load the weights kept beside ``script``, and return the GUI's ``on_step`` hook.

    The hook saves the weights each time that the slider ``switch`` is raised.
    """
    check_instance(model, nengo.Network, "model")
    check_instance(switch, nengo.Node, "switch")
    path = Path(script).resolve().with_suffix(".weights.npz")
    if path.exists():
        print(f"Going on from {path}. Delete it and reload to start afresh.")
        load_weights(model, path)
    was_raised = False

    def on_step(sim: nengo.Simulator | None) -> None:
        nonlocal was_raised
        if sim is None:  # it has just been reset
            return
        raised = sim.signals[sim.model.sig[switch]["out"]][0] > 0.5
        if raised and not was_raised:
            save_weights(sim, model, path)
        was_raised = raised

    return on_step
