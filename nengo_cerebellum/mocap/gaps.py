"""Bridge short gaps in a signal."""

import numpy as np
from scipy.interpolate import PchipInterpolator

LONGEST_GAP = 0.25  # s


def fill_gaps(time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate over short runs of NaN. Long ones, and those at the ends, stay."""
    seen = np.isfinite(values).reshape(len(time), -1).all(axis=1)
    if seen.all() or seen.sum() < 2:
        return values
    known, hidden = time[seen], np.flatnonzero(~seen)
    after = np.searchsorted(known, time[hidden]).clip(1, len(known) - 1)
    short = hidden[known[after] - known[after - 1] <= LONGEST_GAP]
    filled = values.copy()
    filled[hidden] = np.nan
    filled[short] = PchipInterpolator(known, values[seen], extrapolate=False)(
        time[short]
    )
    return filled
