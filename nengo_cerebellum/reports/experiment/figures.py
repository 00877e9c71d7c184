"""The figures of an experiment."""

from collections.abc import Sequence

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nengo_cerebellum.reports.confidence import band
from nengo_cerebellum.reports.experiment.comparison import (
    Curve,
    by_trial,
    first_subject,
)
from nengo_cerebellum.reports.panels import literal, panels

HAND = "Reach direction (°)"
LABELS = {
    "error_mm": "Error (mm)",
    "velocity_correlation": "Velocity correlation",
    "adaptation_index": "Adaptation index",
}
MOST_POINTS = 200  # on a curve; beyond that, trials are averaged in cycles
CYCLE = 8
LEGEND = 0.35  # inches
MOST_PHASES = 12  # whose names or paths are drawn


def learning_curve(trials: pd.DataFrame, curves: Sequence[Curve]) -> Figure:
    figure, ax = panels(1, 1, 4.6, LEGEND)
    first = first_subject(trials)
    _mark_phases(ax, first)
    if first.rotation_deg.any():
        usual = first[~first.catch]
        ideal = -usual.rotation_deg.where(usual.clamp_deg.isna())
        ax.step(usual.trial, ideal, "0.6", where="mid", lw=1, label="on target")
    for i, curve in enumerate(curves):
        own = curve.schedule
        hands = curve.hands.drop(columns=own.trial[own.catch], errors="ignore")
        band(ax, *_binned(hands, own), f"C{i}", literal(curve.label), lw=1.3)
        if curve.fit and not curve.human:
            x, fitted = _binned(curve.fit.curve.to_frame().T, own)
            ax.plot(x, fitted.iloc[0], "k--", lw=0.8, label="two-state fit" * (i == 0))
    ax.set(xlabel="Trial", ylabel=HAND)
    _legend_below(figure, ax)
    return figure


def other_measures(trials: pd.DataFrame) -> Figure:
    columns = [name for name in LABELS if name in trials and trials[name].notna().any()]
    figure, axes = panels(
        len(columns), 1, 1.3 + 1.8 * len(columns), LEGEND, sharex=True
    )
    first = first_subject(trials)
    for ax, column in zip(np.atleast_1d(axes), columns, strict=True):
        _mark_phases(ax, first, named=column == columns[0])
        shown = trials[
            trials.channel if column == "adaptation_index" else ~trials.catch
        ]
        for i, (group, rows) in enumerate(shown.groupby("group", sort=False)):
            x, values = _binned(by_trial(rows, column), first_subject(rows))
            band(ax, x, values, f"C{i}", literal(group), marker=".", ms=2, lw=1)
        ax.set_ylabel(LABELS[column])
    ax.set_xlabel("Trial")
    if trials.group.nunique() > 1:
        _legend_below(figure, ax)
    return figure


def by_target(catches: pd.DataFrame) -> Figure:
    figure, ax = panels(1, 1, 4, LEGEND)
    for i, (names, rows) in enumerate(catches.groupby(["group", "phase"], sort=False)):
        means = rows.pivot_table("hand_deg", "subject", "target_deg")
        label = ", ".join(map(str, names[catches.group.nunique() == 1 :]))
        band(ax, means.columns, means, f"C{i}", literal(label), marker="o", ms=4)
    ax.axhline(0, color="0.6", lw=0.8)
    ax.set(xlabel="Target (°)", ylabel=HAND)
    ax.locator_params("x", nbins=12, steps=[1, 1.5, 3, 4.5, 9, 10])
    _legend_below(figure, ax)
    return figure


def hand_paths(trials: pd.DataFrame) -> Figure:
    first = first_subject(trials)
    phases = list(first[~first.catch].groupby("phase", sort=False))[: MOST_PHASES // 2]
    height = min(1.3 + 15 / len(phases), 6)
    figure, axes = panels(
        2, len(phases), height, sharex=True, sharey=True, squeeze=False
    )
    for (early, late), (name, rows) in zip(axes.T, phases, strict=True):
        count = rows.target_deg.nunique()
        for ax, shown in ((early, rows.head(count)), (late, rows.tail(count))):
            for path, target in zip(shown.path, shown.target_deg, strict=True):
                colour = matplotlib.colormaps["hsv"](target % 360 / 360)
                ax.plot(*100 * path.T, color=0.8 * np.array(colour[:3]), lw=1)
            ax.set_aspect("equal")
        early.set_title(literal(name), fontsize=10)
        late.set_xlabel("x (cm)")
    axes[0, 0].set_ylabel("First cycle: y (cm)")
    axes[1, 0].set_ylabel("Last cycle: y (cm)")
    reach = 110 * max(np.abs(path).max() for path in first.path)
    axes[0, 0].set(xlim=(-reach, reach), ylim=(-reach, reach))
    return figure


def _phase_starts(schedule: pd.DataFrame) -> pd.DataFrame:
    return schedule[schedule.phase != schedule.phase.shift()]


def _binned(
    values: pd.DataFrame, schedule: pd.DataFrame
) -> tuple[pd.Index, pd.DataFrame]:
    """Subjects × trials, averaged within phases over whole cycles if they are many."""
    trial = values.columns.to_numpy()
    size = (
        CYCLE * -(-len(trial) // (CYCLE * MOST_POINTS))
        if len(trial) > MOST_POINTS
        else 1
    )
    phase = np.searchsorted(_phase_starts(schedule).trial, trial, "right")
    bins = [phase, pd.Series(phase).groupby(phase).cumcount().to_numpy() // size]
    x = pd.Series(trial).groupby(bins).mean()
    return pd.Index(x), values.T.groupby(bins).mean().T


def _mark_phases(ax: Axes, schedule: pd.DataFrame, named: bool = True) -> None:
    starts = _phase_starts(schedule)
    if len(starts) > MOST_PHASES:
        return
    ends = [*starts.trial[1:], len(schedule) + 1]
    for i, (start, end, name) in enumerate(
        zip(starts.trial, ends, starts.phase, strict=True)
    ):
        ax.axvspan(
            start - 0.5, end - 0.5, color="0.94" if i % 2 else "w", zorder=0, lw=0
        )
        if named:
            fits = (end - start) / len(schedule) > len(name) / 130
            ax.annotate(
                literal(name),
                ((start + end - 1) / 2, 1),
                xycoords=ax.get_xaxis_transform(),
                ha="center",
                va="bottom" if fits else "top",
                rotation=0 if fits else 90,
                fontsize=8,
                color="0.35",
            )


def _legend_below(figure: Figure, ax: Axes) -> None:
    figure.legend(
        *ax.get_legend_handles_labels(),
        loc="lower center",
        ncols=6,
        frameon=False,
        fontsize=9,
    )
