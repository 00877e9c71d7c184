"""Figures of the cells of the first internal model."""

from typing import cast

import numpy as np
from matplotlib.figure import Figure

from nengo_cerebellum.cerebellum.activity import Activity
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.cerebellum.mossy import GaussianTuning
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.reports.panels import panels
from nengo_cerebellum.reports.reach.behaviour import TIME
from nengo_cerebellum.tasks.reach_study import Outcome

RASTER_ROWS = 70


def eligibility_kernel(outcome: Outcome) -> Figure:
    circuit = _circuit(outcome)
    figure, ax = panels(1, 1, 2.6)
    values = circuit.parallel_fibres.learning_rule_type.kernel.sample(0.001)
    ax.plot(values)
    ax.axvline(
        1e3 * outcome.task.loop.delay, color="0.4", ls="--", label="sensory delay"
    )
    ax.set(xlabel="Age of the granule spike at the olive spike (ms)", ylabel="K (1/s)")
    ax.legend(frameon=False)
    return figure


def raster(outcome: Outcome) -> Figure:
    activity = outcome.task.activity
    figure, axes = panels(5, 2, 7.0, sharex=True, sharey="row")
    for column, number in zip(axes.T, (min(activity), max(activity)), strict=True):
        for ax, spikes in zip(column, activity[number].spikes.values(), strict=True):
            shown = _sorted_by_time(spikes > 0)
            extent = 0, outcome.learning.duration, 0, RASTER_ROWS
            ax.imshow(
                shown.T,
                "gray_r",
                aspect="auto",
                interpolation="nearest",
                origin="lower",
                extent=extent,
            )
        column[0].set_title(f"Reach {number + 1}")
        column[-1].set_xlabel(TIME)
    for ax, name in zip(axes[:, 0], activity[0].spikes, strict=True):
        ax.set_ylabel(name)
    return figure


def voltage_against_rate(outcome: Outcome) -> Figure:
    last = _last(outcome)
    figure, axes = panels(1, 3, 3.0, sharey=True)
    for ax, (name, voltage) in zip(axes, last.voltage.items(), strict=True):
        ax.plot(last.spikes[name].mean(axis=0), voltage.mean(axis=0), ".", ms=3)
        ax.set(title=name, xlabel="Rate (Hz)")
    axes[0].set_ylabel("Mean voltage (threshold = 1)")
    return figure


def voltage_traces(outcome: Outcome) -> Figure:
    last = _last(outcome)
    figure, axes = panels(1, 3, 3.3, sharey=True)
    for ax, (name, voltage) in zip(axes, last.voltage.items(), strict=True):
        cells = _spread(np.flatnonzero(last.spikes[name].any(axis=0)), 5)
        stacked = voltage[:, cells] + 1.2 * np.arange(cells.size)
        ax.plot(_times(outcome, voltage), stacked, lw=0.6)
        ax.set(title=name, xlabel=TIME, yticks=[0, 1])
    axes[0].set_ylabel("Voltage, cells stacked")
    return figure


def tuning_curves(outcome: Outcome) -> Figure:
    circuit = _circuit(outcome)
    figure, (mossy, granule) = panels(1, 2, 3.2)
    values, fibres = np.linspace(-1, 1, 101), circuit.physiology.fibres_per_input
    tuning = GaussianTuning(np.array([[-1.0, 1.0]]), circuit.physiology)
    rates = tuning.apply(values[:, None], dt=1e6)  # slowly, so that they do not lead
    mossy.plot(values, rates[:, _spread(np.arange(fibres), 9)])
    mossy.set(
        title="Mossy fibres",
        xlabel="Input, as a share of its range",
        ylabel="Rate (Hz)",
    )

    # Later reaches replace earlier ones in the same direction.
    by_angle = {
        np.degrees(outcome.learning.direction[number]): cells.spikes["granule"].mean(
            axis=0
        )
        for number, cells in outcome.task.activity.items()
    }
    angles = sorted(by_angle)
    rates = np.array([by_angle[angle] for angle in angles])
    best = np.unique(_spread(rates.argmax(axis=1), 4))
    granule.plot(angles, rates[:, best], ".-")
    granule.set(
        title="Granule cells",
        xlabel="Direction of the reach (°)",
        ylabel="Mean rate (Hz)",
    )
    return figure


def _circuit(outcome: Outcome) -> Microcomplex:
    return cast(Microcomplex, outcome.task.loop.first_circuit)


def _last(outcome: Outcome) -> Activity:
    return outcome.task.activity[max(outcome.task.activity)]


def _times(outcome: Outcome, samples: Array) -> Array:
    return np.linspace(0, outcome.learning.duration, len(samples) + 1)[1:]


def _spread(items: Array, count: int) -> Array:
    """At most ``count`` of ``items``, evenly spaced."""
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def _sorted_by_time(spikes: Array) -> Array:
    """`RASTER_ROWS` of the cells that fired, ordered by their mean spike time."""
    fired = spikes[:, spikes.any(axis=0)]
    centre = np.arange(len(fired)) @ fired / fired.sum(axis=0)
    shown = fired[:, _spread(np.argsort(centre), RASTER_ROWS)]
    # Two steps to a pixel, so that no spike falls between pixels.
    shown = np.logical_or.reduceat(shown, np.arange(0, len(shown), 2))
    return np.pad(shown, [(0, 0), (0, RASTER_ROWS - shown.shape[1])]).astype(float)
