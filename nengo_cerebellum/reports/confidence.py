"""Means over subjects, with their 95 % confidence intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import stdtrit


def mean_and_margin(values: ArrayLike) -> tuple[Any, Any]:
    """The mean over the first axis, and half the width of its interval.

    Missing values are left out. With fewer than two, the margin is NaN.
    """
    table, shape = pd.DataFrame(np.asarray(values, float)), np.shape(values)[1:]
    margin = stdtrit(table.count() - 1, 0.975) * table.sem()
    return np.reshape(table.mean().to_numpy(), shape), np.reshape(
        margin.to_numpy(), shape
    )


def band(
    ax: Axes, x: ArrayLike, values: ArrayLike, colour: str, label: str, **style: Any
) -> None:
    """Draw the mean of ``values``, subjects × ``x``, within its interval."""
    mean, margin = mean_and_margin(values)
    ax.plot(x, mean, color=colour, label=label, **style)
    ax.fill_between(x, mean - margin, mean + margin, color=colour, alpha=0.25, lw=0)
