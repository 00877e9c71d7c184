"""A repair to the GUI's spike raster."""

import sys


def mend_rasters() -> None:
    """Give rasters the axis limits without which they log errors in the browser.

    Nengo GUI 0.6 draws a raster's axes once before it sets their limits.
    """
    if components := sys.modules.get("nengo_gui.components"):
        components.Raster.config_defaults.update(min_value=0, max_value=1)
