"""Curves over trials, on a background of the phases."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nengo_cerebellum.experiments.angles import mean_by
from nengo_cerebellum.reports.confidence import band
from nengo_cerebellum.reports.panels import literal, panels

MOST_POINTS = 200  # on a curve; beyond that, trials are averaged in cycles
CYCLE = 8
MOST_PHASES = 12  # that are marked
FOOT = 0.25  # inches for each row of a legend


def first_subject(trials: pd.DataFrame) -> pd.DataFrame:
    """The rows of the subject that ``trials`` begins with."""
    return trials[trials.subject == trials.subject.iloc[0]]


def usual(trials: pd.DataFrame) -> pd.DataFrame:
    """Less the probes: catch trials, and unseen or channel trials among others."""
    rows = trials[~trials.catch]
    free = rows.feedback & ~rows.channel
    return rows[free | ~free.groupby([rows.group, rows.phase]).transform("any")]


def grid(count: int, legend: int = 1) -> tuple[Figure, list[Axes]]:
    """So many panels, two abreast, above so many rows of a legend."""
    columns = min(count, 2)
    rows = -(-count // columns)
    height = (4.1 if count == 1 else 0.4 + 2.9 * rows) + FOOT * legend
    figure, axes = panels(rows, columns, height, FOOT * legend, squeeze=False)
    for ax in axes.flat[count:]:
        ax.set_visible(False)
    return figure, list(axes.flat[:count])


def draw_curve(
    ax: Axes,
    rows: pd.DataFrame,
    column: str,
    schedule: pd.DataFrame,
    colour: str,
    label: str,
    **style: object,
) -> None:
    """The mean of ``column`` over the subjects in ``rows``, within its interval."""
    if (rows := rows[rows[column].notna()]).empty:
        return
    trial = np.unique(rows.trial)
    many = len(trial) > MOST_POINTS
    size = CYCLE * -(-len(trial) // (CYCLE * MOST_POINTS)) if many else 1
    # Bins lie within a phase, and are known by their mean trial.
    phase = np.searchsorted(_phase_starts(schedule).trial, trial, "right")
    within = pd.Series(phase).groupby(phase).cumcount().to_numpy() // size
    x = pd.Series(trial, trial).groupby([phase, within]).transform("mean")
    values = mean_by(rows[column], [rows.subject, rows.trial.map(x)], column).unstack()
    style = {"lw": 1.3, "marker": "." * (len(trial) < 60), "ms": 4} | style
    band(ax, values.columns, values, colour, literal(label), column, **style)


def mark_phases(ax: Axes, schedule: pd.DataFrame) -> None:
    """Shade every other phase, and name each at the top."""
    starts = _phase_starts(schedule)
    ax.set_xlabel("Trial")
    if not 1 < len(starts) <= MOST_PHASES:
        return
    ends = [*starts.trial[1:], schedule.trial.max() + 1]
    for i, (start, end, name) in enumerate(
        zip(starts.trial, ends, starts.phase, strict=True)
    ):
        if i % 2:
            ax.axvspan(start - 0.5, end - 0.5, color="0.94", zorder=0, lw=0)
        fits = (end - start) / ends[-1] > len(name) / 40  # also in a narrow panel
        ax.text(
            (start + end - 1) / 2,
            0.99,
            literal(name[:24]),
            transform=ax.get_xaxis_transform(),
            ha="center",
            va="top",
            rotation=0 if fits else 90,
            fontsize=8,
            color="0.35",
        )
    ax.margins(y=0.12)


def legend_below(figure: Figure, columns: int = 5) -> None:
    """One legend for all panels."""
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc="lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
    )


def _phase_starts(schedule: pd.DataFrame) -> pd.DataFrame:
    return schedule[schedule.phase != schedule.phase.shift()]
