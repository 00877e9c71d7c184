"""Signals over one period, drawn as on an oscilloscope."""

from collections import deque
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import nengo
import numpy as np
from nengo.exceptions import ValidationError

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.gui.plot import Axes
from nengo_cerebellum.gui.svg import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    bars,
    legend,
    line,
    picture,
)
from nengo_cerebellum.gui.view import FRAME, View, check_signals
from nengo_cerebellum.validation import check_instance, check_number

_BINS, _DOTS = 150, 1000


def trace_view(
    signals: Mapping[str, Any],
    period: float,
    label: str = "traces",
    *,
    spikes: Mapping[str, Any] | None = None,
) -> nengo.Node:
    """Draws named signals of one dimension, each ``period`` over the last.

    The first signal is the one that learns: its first period stays in view, in grey.
    Behind them, the cells of any named ``spikes`` get a row of dots each.
    """
    check_instance(signals, Mapping, "signals")
    check_signals(signals)
    check_number(period, "period", FRAME, 1e6)
    if {signal.size_out for signal in signals.values()} != {1}:
        raise ValidationError("Must name signals of one dimension each", "signals")
    spikes = {} if spikes is None else spikes
    check_instance(spikes, Mapping, "spikes")
    check_signals(spikes)
    view = _Traces([*map(str, signals)], ", ".join(map(str, spikes)), period)
    return view.node(label, *signals.values(), *spikes.values())


class _Traces(View):
    def __init__(self, names: list[str], dots: str, period: float):
        super().__init__()
        self.colours = dict(zip(names, cycle((BLUE, ORANGE, GREEN))))
        self.dots, self.period = dots, period

    def start(self) -> None:
        self.means = np.zeros((_BINS, len(self.colours)))
        self.counts, self.bin = np.zeros(_BINS), 0
        self.first_points: tuple[Array, Array] | None = None
        self.extremes = np.zeros(2)
        self.spikes: deque[tuple[float, float]] = deque(maxlen=_DOTS)  # time and height

    def measure(self, t: float, x: Array) -> None:
        x, cells = x[: len(self.colours)], x[len(self.colours) :]
        self.spikes.extend((t, (i + 0.5) / len(cells)) for i in cells.nonzero()[0])
        now = min(int(t % self.period / self.period * _BINS), _BINS - 1)
        if now != self.bin:
            if now < self.bin and self.first_points is None:
                times, means = self._points()
                self.first_points = times, means[:, 0]
            passed = 1 + np.arange((now - self.bin) % _BINS)
            self.counts[(self.bin + passed) % _BINS], self.bin = 0, now
        self.counts[now] += 1
        self.means[now] += (x - self.means[now]) / self.counts[now]

    def _points(self) -> tuple[Array, Array]:
        bins = np.flatnonzero(self.counts)
        return (bins + 0.5) * self.period / _BINS, self.means[bins]

    def draw(self, t: float, x: Array) -> str:
        times, means = self._points()
        seen = np.append(self.extremes, means)
        self.extremes = np.array([np.nanmin(seen), np.nanmax(seen)])
        axes = Axes.around(self.size, self.period, self.extremes)
        parts, names = [axes.frame()], self.colours
        if self.dots:
            when, heights = np.reshape(self.spikes, (-1, 2)).T
            heights, recent = (
                np.interp(heights, (0, 1), axes.ticks[[0, -1]]),
                when > t - self.period,
            )
            across, up = axes.pixels(when % self.period, heights)[recent].T
            parts.append(bars(across, up - 2, 0, 4, RED, 2))
            names = names | {self.dots: RED}
        if self.first_points is not None:
            parts.append(line(axes.pixels(*self.first_points), GREY, 2))
            names = names | {f"{next(iter(names))} at first": "#888"}
        for values, colour in [*zip(means.T, self.colours.values(), strict=True)][::-1]:
            parts.append(line(axes.pixels(times, values), colour, 2))
        cursor = line(axes.pixels(t % self.period, axes.ticks[[0, -1]]), GREY, 1)
        return picture(self.size, *parts, cursor, legend(46, 16, names))
