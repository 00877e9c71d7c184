"""Turns figures into images for wide and narrow screens, on all cores."""

import multiprocessing
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import joblib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from nengo_cerebellum.reports.stacking import stack

DPI = 110
SCREENS = "wide", "narrow"


def draw(figures: Sequence[Figure]) -> list[dict[str, bytes]]:
    """Each figure as PNG, by screen. The figures are used up.

    Matplotlib holds Python's lock, and a new process would import for longer than it
    draws. So the work is shared by forking, which only Linux does safely.
    """
    cores = joblib.cpu_count() if sys.platform == "linux" else 1
    own, *others = _shares(figures, max(min(cores, len(figures)), 1))
    with tempfile.TemporaryDirectory() as folder:
        helpers = [
            multiprocessing.get_context("fork").Process(
                target=_help, args=(share, folder)
            )
            for share in others
        ]
        try:
            for helper in helpers:
                helper.start()
            _draw(own, folder)
            for helper, share in zip(helpers, others, strict=True):
                helper.join()
                if helper.exitcode:  # if a figure is at fault, it raises here
                    _draw(share, folder)
        finally:
            for helper in filter(lambda helper: helper.is_alive(), helpers):
                helper.kill()
                helper.join()
        return [
            {screen: Path(folder, f"{screen}{i}").read_bytes() for screen in SCREENS}
            for i in range(len(figures))
        ]


def _shares(figures: Sequence[Figure], count: int) -> list[dict[int, Figure]]:
    """The figures by their number, in ``count`` shares with about as many panels."""
    shares: list[dict[int, Figure]] = [{} for _ in range(count)]
    for i, figure in sorted(enumerate(figures), key=lambda each: -len(each[1].axes)):
        min(shares, key=lambda share: sum(len(f.axes) for f in share.values()))[i] = (
            figure
        )
    return shares


def _help(share: Mapping[int, Figure], folder: str) -> None:
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.SIG_DFL)  # the command says that it was stopped
    _draw(share, folder)


def _draw(share: Mapping[int, Figure], folder: str) -> None:
    for i, figure in share.items():
        _save(figure, Path(folder, f"wide{i}"))
        stack(figure)
        _save(figure, Path(folder, f"narrow{i}"))


def _save(figure: Figure, path: Path) -> None:
    """Drawn once, where ``savefig`` draws a figure with a layout engine twice."""
    figure.set_dpi(DPI)
    for ax in figure.axes:  # a title's height, if given, saves measuring all ticks
        ax.set_title(ax.get_title("right"), loc="right", y=1)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.save(path, "png", compress_level=2)
