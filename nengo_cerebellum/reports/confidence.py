"""Means over subjects, with their 95 % confidence intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from nengo_cerebellum.experiments.angles import mean_and_error


def mean_and_margin(values: ArrayLike, column: str = "") -> tuple[Any, Any]:
    """The mean over the first axis, and half the width of its interval.

    Missing values are left out. With fewer than two, the margin is NaN. The mean of
    a ``column`` of angles is circular.
    """
    table, shape = pd.DataFrame(np.asarray(values, float)), np.shape(values)[1:]
    mean, error = mean_and_error(table, column)
    margin = stdtrit(table.count() - 1, 0.975) * error
    return mean.to_numpy().reshape(shape), margin.to_numpy().reshape(shape)


def band(
    ax: Axes,
    x: ArrayLike,
    values: ArrayLike,
    colour: str,
    label: str,
    column: str = "",
    **style: Any,
) -> None:
    """Draw the mean of ``values``, subjects × ``x``, within its interval."""
    mean, margin = mean_and_margin(values, column)
    ax.plot(x, mean, color=colour, label=label, **style)
    ax.fill_between(x, mean - margin, mean + margin, color=colour, alpha=0.25, lw=0)
