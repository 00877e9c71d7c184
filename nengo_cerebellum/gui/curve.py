"""The live learning curve."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import nengo
import numpy as np
from nengo.exceptions import ValidationError

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.gui.plot import Axes
from nengo_cerebellum.gui.svg import BLUE, GREEN, ORANGE, legend, line, picture, text
from nengo_cerebellum.gui.view import FRAME, View, check_signals
from nengo_cerebellum.validation import check_instance, check_number

_POINTS = 120  # beyond so many periods, neighbours are averaged


def learning_curve(
    error: Any,
    period: float,
    unit: str = "",
    scale: float = 1.0,
    label: str = "learning curve",
    when: Any = None,
    *,
    signed: Sequence[str] = (),
) -> nengo.Node:
    """Draws ``scale`` times the RMS length of ``error``, for each ``period`` so far.

    Given a signal ``when``, only the moments at which it is 1 count. Given a name for
    each of the error's dimensions in ``signed``, it draws their means instead.
    """
    check_number(period, "period", FRAME, 1e6)
    check_number(scale, "scale", 1e-12, 1e12)
    check_instance(unit, str, "unit")
    signals = {"error": error} | ({} if when is None else {"when": when})
    check_signals(signals)
    listed = isinstance(signed, list | tuple) and all(
        isinstance(n, str) for n in signed
    )
    if not listed or len(set(signed)) not in (0, error.size_out):
        raise ValidationError(
            f"Must list a name for each of the error's {error.size_out} dimensions "
            f"(got {signed!r})",
            "signed",
        )
    curve = _Curve(period, unit, scale, error.size_out, signed)
    return curve.node(label, *signals.values())


class _Curve(View):
    size = 525, 165

    def __init__(
        self, period: float, unit: str, scale: float, width: int, signed: Sequence[str]
    ):
        super().__init__()
        self.period, self.unit, self.scale, self.width = period, unit, scale, width
        self.colours = dict(zip(signed, cycle((BLUE, ORANGE, GREEN))))

    def start(self) -> None:
        self.rows: list[Array] = []  # for each period: its end, the RMS and the means
        self.periods, self.samples = 0, 0
        self.squares, self.sums = 0.0, np.zeros(self.width)
        self.image = picture(self.size, text(4, 16, "error: measuring"))

    def measure(self, t: float, x: Array) -> None:
        if all(when > 0.5 for when in x[self.width :]):
            error = x[: self.width]
            self.squares += error @ error
            self.sums += error
            self.samples += 1
        periods = int(t / self.period + 1e-9)  # a period's last step may round short
        if periods > self.periods:
            if self.samples:
                rms = np.sqrt(self.squares / self.samples)
                means = self.scale * np.append(rms, self.sums / self.samples)
                self.rows.append(np.append(t, means))
                self.image = self._plot(t)
            self.periods, self.samples = periods, 0
            self.squares, self.sums = 0.0, np.zeros(self.width)

    def draw(self, t: float, x: Array) -> str:
        return self.image

    def _plot(self, t: float) -> str:
        bins = np.array_split(np.array(self.rows), min(len(self.rows), _POINTS))
        times, rms, *means = np.transpose([part.mean(axis=0) for part in bins])
        curves, colours = (
            (means, self.colours.values()) if self.colours else ([rms], [BLUE])
        )
        axes = Axes.around(self.size, t, curves)
        return picture(
            self.size,
            axes.frame(),
            *(
                line(axes.pixels(times, curve), colour, 2)
                for curve, colour in zip(curves, colours, strict=True)
            ),
            text(4, 16, f"error: {self.rows[-1][1]:.3g} {self.unit}"),
            legend(170, 16, self.colours),
        )
