"""Two repairs to Nengo GUI 0.6."""

import sys
from typing import Any


def repair() -> None:
    """Quieten the GUI's rasters, and have it send each of our pictures only once.

    A raster draws its axes before it has limits, which logs errors in the browser.
    And a picture is sent at every step, which is more than a browser keeps up with.
    Outside the GUI this does nothing.
    """
    if components := sys.modules.get("nengo_gui.components"):
        components.Raster.config_defaults.update(min_value=0, max_value=100)
        components.HTMLView.gather_data = _gather_new_pictures


def _gather_new_pictures(component: Any, t: float, *x: Any) -> Any:
    view = component.obj_output
    value = view(t, *x)
    if getattr(view, "drawn_at", t) == t:
        component.data.append(f"{t:g} {view._nengo_html_}")
    return value
