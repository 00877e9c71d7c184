"""Means of directions, for which 179° and −179° lie side by side."""

from typing import Any

import numpy as np
import pandas as pd


def wrapped(degrees: Any) -> Any:
    """The same directions, between −180° and 180°."""
    return degrees - 360 * np.round(degrees / 360)


def mean_and_error(values: pd.DataFrame | pd.Series, column: str) -> tuple[Any, Any]:
    """The mean over the rows of ``values``, and its standard error.

    Both are circular (Fisher 1993) if the name of their ``column`` ends in ``_deg``.
    """
    if not column.endswith("_deg"):
        return values.mean(), values.sem()
    radians = np.radians(values)
    x, y = np.cos(radians).mean(), np.sin(radians).mean()
    mean = np.arctan2(y, x)
    return np.degrees(mean), np.degrees(np.sin(radians - mean).sem() / np.hypot(x, y))


def mean_by(values: pd.Series, by: Any, column: str) -> pd.Series:
    """The mean of each group of ``values``; circular as in `mean_and_error`."""
    if not column.endswith("_deg"):
        return values.groupby(by).mean()
    y, x = (f(np.radians(values)).groupby(by).mean() for f in (np.sin, np.cos))
    return np.degrees(np.arctan2(y, x))
