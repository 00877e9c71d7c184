"""Kernels for Nengo's input processes."""

import inspect
import math
from functools import partial
from typing import Any

import nengo
import numpy as np
from nengo.processes import Piecewise, PresentInput, WhiteSignal

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array, Step
from nengo_cerebellum.simulator.registry import register_kernel

DEGREES = {"linear": 1, "slinear": 1, "quadratic": 2, "cubic": 3}


def _own_step(
    process: nengo.Process, dt: float, rng: Any, x: Any, output: Array
) -> Any:
    """Nengo's own step, for the making of which it checks the sizes."""
    return process.make_step((0,) if x is None else x.shape, output.shape, dt, rng, {})


@register_kernel(WhiteSignal)
def white_signal(
    process: WhiteSignal, dt: float, rng: Any, t: Array, x: Any, output: Array
) -> Step:
    drawn = inspect.getclosurevars(_own_step(process, dt, rng, x, output)).nonlocals
    table = np.ascontiguousarray(drawn["signal"]).reshape(-1, output.size)
    return partial(_play, t, table, output.reshape(-1), 0.0, dt, 0.5)


@register_kernel(PresentInput)
def present_input(
    process: PresentInput, dt: float, rng: Any, t: Array, x: Any, output: Array
) -> Step:
    _own_step(process, dt, rng, x, output)
    table = process.inputs.reshape(len(process.inputs), -1)
    return partial(_play, t, table, output, dt, float(process.presentation_time), 1e-7)


@register_kernel(Piecewise)
def piecewise(
    process: Piecewise, dt: float, rng: Any, time: Array, x: Any, output: Array
) -> Step | None:
    """Each piece is a polynomial in the time since its edge, highest power first."""
    _own_step(process, dt, rng, x, output)
    if any(map(callable, process.data.values())):
        return None
    times, values = (
        np.array(part, float)
        for part in zip(*sorted(process.data.items()), strict=True)
    )
    pieces = values[:, None]
    if process.interpolation == "zero":
        pieces = np.pad(pieces, [(1, 0), (0, 0), (0, 0)])
        return partial(_pieces, time, dt / 2, times, pieces, output)
    if len(times) < 2:
        return None
    if process.interpolation == "nearest":
        edges = np.r_[times[0], times[:-1] / 2 + times[1:] / 2, times[-1]]
    else:
        from scipy.interpolate import make_interp_spline  # slow to import

        degree = DEGREES[process.interpolation]
        spline = make_interp_spline(times, values, degree, check_finite=False)
        edges = np.unique(spline.t)
        powers = range(degree, -1, -1)
        terms = [spline(edges[:-1], k) / math.factorial(k) for k in powers]
        pieces = np.stack(terms, axis=1)
    edges[0] = np.nextafter(edges[0], -np.inf)  # the first point is included
    pieces = np.pad(pieces, [(1, 1), (0, 0), (0, 0)])  # 0 before and after
    return partial(_pieces, time, 0.0, edges, pieces, output)


@kernel
def _play(
    time: Array, table: Array, output: Array, start: float, period: float, margin: float
) -> None:
    row = int((time[()] - start) / period + margin) % len(table)
    for i in range(output.size):
        output[i] = table[row, i]


@kernel
def _pieces(
    time: Array, lead: float, edges: Array, pieces: Array, output: Array
) -> None:
    row = int(np.searchsorted(edges, time[()] + lead))
    for i in range(output.size):
        output[i] = pieces[row, 0, i]
    for k in range(1, pieces.shape[1]):
        elapsed = time[()] - edges[max(row - 1, 0)]
        for i in range(output.size):
            output[i] = output[i] * elapsed + pieces[row, k, i]
