"""Axes for the live plots."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.gui.svg import GREY, line, text

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 26, 30, 27  # px around the axes


class Axes(NamedTuple):
    """Seconds across and values up, in a picture of ``size``."""

    size: tuple[int, int]
    seconds: float
    ticks: Array  # of the values, from the axis's foot to its top

    @classmethod
    def around(cls, size: tuple[int, int], seconds: float, values: ArrayLike) -> "Axes":
        """Axes that hold zero and ``values``."""
        shown = np.append(values, 0 if np.any(values) else [0, 1])
        shown = shown[np.isfinite(shown)]
        locator = MaxNLocator(4, steps=[1, 2, 5, 10])
        return cls(
            size, seconds, np.array(locator.tick_values(shown.min(), shown.max()))
        )

    def pixels(self, times: Any, values: Any) -> Array:
        width, height = self.size
        x = np.interp(times, (0, self.seconds), (_LEFT, width - _RIGHT))
        y = np.interp(values, self.ticks[[0, -1]], (height - _BOTTOM, _TOP))
        return np.column_stack(np.broadcast_arrays(x, np.nan_to_num(y, nan=_TOP)))

    def frame(self) -> str:
        """The grid, and the numbers on both axes."""
        parts = []
        for tick in self.ticks:
            ends = self.pixels([0, self.seconds], tick)
            parts += [
                line(ends, "#eee" if tick else GREY, 1),
                text(_LEFT - 6, ends[0, 1] + 5, f"{tick + 0:.3g}", anchor="end"),
            ]
        for time in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, self.seconds):
            if time <= self.seconds:
                x = self.pixels(time, 0)[0, 0]
                parts.append(text(x, self.size[1] - 4, f"{time:g} s", anchor="middle"))
        return "".join(parts)
