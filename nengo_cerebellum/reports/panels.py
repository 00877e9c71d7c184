"""Figures made of a grid of panels, in one style."""

from typing import Any

from matplotlib.figure import Figure

WIDTH = 9.0  # inches


def literal(text: object) -> str:
    """A user's text as a label: no formula, and not hidden by a first underscore."""
    return str(text).replace("$", r"\$").replace("_", " _", str(text).startswith("_"))


def panels(
    rows: int, columns: int, height: float, footer: float = 0.0, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure that is ``height`` inches high, of which ``footer`` are free; its axes.

    The margins are fixed, since an automatic layout draws everything twice.
    """
    figure = Figure(figsize=(WIDTH, height))
    margins = {
        "left": 0.09,
        "right": 0.98,
        "bottom": (0.55 + footer) / height,
        "top": 1 - 0.35 / height,
    }
    spacing = {
        "wspace": 0.12 if sharing.get("sharey") else 0.3,
        "hspace": 0.25 if sharing.get("sharex") else 0.55,
    }
    axes = figure.subplots(rows, columns, gridspec_kw=margins | spacing, **sharing)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(nbins=5)
    return figure, axes
