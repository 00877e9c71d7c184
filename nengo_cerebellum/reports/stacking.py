"""Lays a figure's panels out in one column, for a narrow screen."""

import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

# In inches. A phone shows this width at about 95 px to the inch.
WIDTH, RIGHT, GAP = 3.8, 0.15, 0.15
LINE, LETTER = 0.2, 0.085  # of 10 pt text
HEIGHTS = 0.9, 2.4  # of a panel whose shape is free


def stack(figure: Figure) -> None:
    """Rearrange ``figure``, which has been drawn, so that each panel stands alone."""
    layers = defaultdict(list)  # twin axes share a place
    for ax in filter(Axes.get_visible, figure.axes):
        layers[ax.get_position(original=True).bounds].append(ax)
    panels = [axes[0] for axes in layers.values()]
    _label_each(panels)

    boxes, depth = [], 2 * LINE * bool(figure.get_suptitle())
    for ax, *twins in layers.values():
        left = _left_margin(ax)
        width = WIDTH - left - (left if twins else RIGHT)
        height = _height(ax, width)
        depth += LINE * _wrap(ax.title, width) + GAP + height
        boxes.append((left, depth, width, height))
        depth += LINE * (1.3 * ax.axison + _wrap(ax.xaxis.label, width))
        _wrap(ax.yaxis.label, max(height, 1.6), 2)
    depth += GAP + _legends_below(figure)

    figure.set_layout_engine(None)
    figure.set_size_inches(WIDTH, depth)
    for axes, (left, down, width, height) in zip(layers.values(), boxes, strict=True):
        for ax in axes:
            ax.set_position(
                (left / WIDTH, 1 - down / depth, width / WIDTH, height / depth)
            )
        if (ax := axes[0]).get_aspect() == "auto":  # a set place saves measuring ticks
            ax.xaxis.set_label_coords(0.5, -1.35 * LINE / height)
            indent = LINE * (1 + 0.8 * ax.get_ylabel().count("\n"))
            ax.yaxis.set_label_coords((indent - left) / width, 0.5)


def _label_each(panels: list[Axes]) -> None:
    """Give each panel the title and labels that it shared with its column or row."""
    for ax in panels:
        x, y = ax.get_position(original=True).p0
        column = [a for a in panels if a.get_position(original=True).x0 == x]
        row = [a for a in panels if a.get_position(original=True).y0 == y]
        if ax.get_shared_x_axes().joined(ax, column[0]):
            ax.title.set_text(ax.get_title() or column[0].get_title())
        sharing = [ax, *ax.get_shared_x_axes().get_siblings(ax)]
        ax.set_xlabel(next(filter(None, map(Axes.get_xlabel, sharing)), ""))
        if ax.get_shared_y_axes().joined(ax, row[0]) or not len(row[0].get_yticks()):
            ax.set_ylabel(ax.get_ylabel() or row[0].get_ylabel())
        if ax.name == "rectilinear" and ax.yaxis.get_ticks_position() != "right":
            ax.tick_params(labelbottom=True, labelleft=True)


def _left_margin(ax: Axes) -> float:
    if not ax.axison or ax.name == "3d":
        return RIGHT
    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    letters = max((len(tick) for tick in ticks if "$" not in tick), default=0)
    return min(max(0.8, 0.4 + LETTER * letters), WIDTH / 2)


def _height(ax: Axes, width: float) -> float:
    across, up = np.divide(ax.bbox.size, ax.figure.dpi)
    if ax.get_aspect() != "auto":
        return min(width * up / across, width)
    return float(np.clip(up, *HEIGHTS))


def _wrap(text: Text, inches: float, most: int = 4) -> int:
    """Break ``text`` to fit; gives the number of its lines."""
    letters = int(inches / LETTER * 10 / float(text.get_fontsize())) + 4
    lines = textwrap.wrap(text.get_text(), letters)
    if "$" not in text.get_text() and len(lines) <= most:
        text.set_text("\n".join(lines))
    return len(lines)


def _legends_below(figure: Figure) -> float:
    """Merge the figure's own legends into one at its foot; gives its height."""
    handles = [h for legend in figure.legends for h in legend.legend_handles if h]
    labels = [text.get_text() for legend in figure.legends for text in legend.texts]
    figure.legends.clear()
    if not labels:
        return 0
    columns = 2 if max(map(len, labels)) < 18 else 1
    figure.legend(
        handles, labels, loc="lower center", ncols=columns, frameon=False, fontsize=9
    )
    return LINE * (1 + -(-len(labels) // columns))
