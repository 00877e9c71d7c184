"""Kernels for Nengo's synapses and input processes."""

import inspect
import math
from functools import partial
from typing import Any

import nengo
import numpy as np
from nengo.builder.processes import SimProcess
from nengo.builder.signal import SignalDict
from nengo.processes import Piecewise, PresentInput, WhiteSignal
from nengo.synapses import LinearFilter

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.simulator.loop import Step

FILTERS = (LinearFilter, nengo.Lowpass, nengo.Alpha)


def process_step(
    op: SimProcess, signals: SignalDict, dt: float, reference: Step
) -> Step | None:
    """The kernel for a process, if there is one."""
    # Nengo's own step holds the signal that it drew, or the filter that it discretised.
    made = _captured(reference, "step_f")
    process, kind = op.process, type(op.process)
    time, output = signals[op.t], signals[op.output]
    if op.mode == "inc" or not output.flags.c_contiguous:
        return None
    output = output.reshape(-1)

    if kind in FILTERS and made.X.flags.c_contiguous:
        x = signals[op.input]
        if x.ndim == 1 or x.flags.c_contiguous:
            return _filter_step(made, x if x.ndim == 1 else x.reshape(-1), output)
    if kind is WhiteSignal:
        table = np.ascontiguousarray(_captured(made, "signal"))
        return partial(_play, time, table, output, 0.0, dt, 0.5)
    if kind is PresentInput:
        table = process.inputs.reshape(len(process.inputs), -1)
        return partial(
            _play, time, table, output, dt, float(process.presentation_time), 1e-7
        )
    if kind is Piecewise and not any(map(callable, process.data.values())):
        return _piecewise_step(process, made, time, output, dt)
    return None


def _captured(closure: Any, name: str) -> Any:
    return inspect.getclosurevars(closure).nonlocals[name]


def _filter_step(made: Any, x: Array, output: Array) -> Step:
    state = made.X.reshape(len(made.X), x.size)
    if isinstance(made, LinearFilter.OneX):
        return partial(_first_order, x, state[0], output, made.a, made.b)
    a, b, c = (
        np.array(m, float, order="C")
        for m in (
            made.A.reshape(len(state), len(state)),
            made.B.ravel(),
            made.C.ravel(),
        )
    )
    return partial(
        _state_space, x, state, output, np.empty(len(a)), a, b, c, float(made.D.item())
    )


def _piecewise_step(
    process: Piecewise, made: Any, time: Array, output: Array, dt: float
) -> Step:
    times, values = map(np.array, zip(*sorted(process.data.items()), strict=True))
    if process.interpolation != "zero":
        times = dt * np.arange(math.ceil(max(times[-1], 0) / dt) + 2)
        values = _captured(made, "f")(times)
    table = np.vstack([np.zeros(output.size), values])
    return partial(_hold, time, times.astype(float), table, output, dt)


@kernel
def _first_order(x: Array, state: Array, output: Array, a: float, b: float) -> None:
    for i in range(x.size):
        state[i] = a * state[i] + b * x[i]
    for i in range(x.size):
        output[i] = state[i]


@kernel
def _state_space(
    x: Array,
    state: Array,
    output: Array,
    old: Array,
    a: Array,
    b: Array,
    c: Array,
    d: float,
) -> None:
    """As in Nengo, a filter without feedthrough is read after its update."""
    for i in range(x.size):
        for k in range(old.size):
            old[k] = state[k, i]
        y = d * x[i]
        for k in range(old.size):
            new = b[k] * x[i]
            for m in range(old.size):
                new += a[k, m] * old[m]
            state[k, i] = new
            y += c[k] * (new if d == 0 else old[k])
        output[i] = y


@kernel
def _play(
    time: Array, table: Array, output: Array, start: float, period: float, margin: float
) -> None:
    row = int((time[()] - start) / period + margin) % len(table)
    for i in range(output.size):
        output[i] = table[row, i]


@kernel
def _hold(time: Array, times: Array, table: Array, output: Array, dt: float) -> None:
    row = np.searchsorted(times, time[()] + dt / 2)
    for i in range(output.size):
        output[i] = table[row, i]
