"""A Node that draws itself in the GUI."""

from collections.abc import Mapping
from typing import Any

import nengo
import numpy as np
from nengo.exceptions import ValidationError

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.gui.svg import picture, text
from nengo_cerebellum.wiring import wire

FRAME = 0.04  # s of simulated time between two drawings
_NOTHING = np.empty(0)


class View:
    """A Node's function. It forgets what it has seen when time starts again."""

    size = 525, 275  # px
    sim: Any = None  # in the GUI, the simulator that calls it

    def __init__(self) -> None:
        self._nengo_html_, self.drawn_at, self.time = "", -np.inf, np.inf

    def __call__(self, t: float, x: Array = _NOTHING) -> None:
        if t <= self.time:
            self.drawn_at = -np.inf
            self.start()
        self.time = t
        self.measure(t, x)
        if t - self.drawn_at >= FRAME:
            self._nengo_html_, self.drawn_at = self.draw(t, x), t

    def at_rest(self) -> str:
        """The picture before play, and after a reset."""
        x, y = np.divide(self.size, 2)
        return picture(self.size, text(x, y, "Press play.", "#888", "middle"))

    def start(self) -> None:
        """Clear the view's memory."""

    def measure(self, t: float, x: Array) -> None:
        """Take note of a step, whether it is drawn or not."""

    def draw(self, t: float, x: Array) -> str:
        raise NotImplementedError

    def node(self, label: str, *sources: Any) -> nengo.Node:
        """Add the Node, with ``sources`` side by side as its input."""
        ends = np.cumsum([0, *(source.size_out for source in sources)]).tolist()
        node = nengo.Node(self, size_in=ends[-1], size_out=0, label=label)
        for source, end in zip(sources, ends[1:], strict=True):
            wire(source, node[end - source.size_out : end])
        return node


def check_signals(signals: Mapping[str, Any]) -> None:
    """Refuse, by its name, what cannot be wired to a view."""
    for name, signal in signals.items():
        if not hasattr(signal, "size_out"):
            raise ValidationError(
                f"Must be a Node or an Ensemble (got {signal!r})", str(name)
            )
