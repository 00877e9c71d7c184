"""The little SVG that the live pictures need."""

import numpy as np
from numpy.typing import ArrayLike


def picture(width: int, height: int, *parts: str) -> str:
    """A picture that fills its box."""
    return (
        f'<svg viewBox="0 0 {width} {height}" width="100%" height="100%" fill="none" '
        f'stroke-linecap="round" stroke-linejoin="round" font-size="12">'
        f"{''.join(parts)}</svg>"
    )


def line(points: ArrayLike, colour: str, width: float = 1.5, opacity: float = 1) -> str:
    """A line through ``points``; through a single one, a dot."""
    pairs = np.atleast_2d(points).round().astype(int).tolist()
    path = " ".join(f"{x} {y}" for x, y in [pairs[0], *pairs])
    style = f'stroke="{colour}" stroke-width="{width}" opacity="{opacity:.1f}"'
    return f'<path d="M{path}" {style}/>'


def text(x: float, y: float, words: str, colour: str = "#333") -> str:
    """A label. ``words`` is not escaped: pass only the package's own."""
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}">{words}</text>'
