"""The self-contained HTML report, for wide and narrow screens."""

import base64
import io
import mimetypes
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from nengo_cerebellum.reports.stacking import stack

DPI = 110


class Section(NamedTuple):
    """One figure of a report. On a narrow screen its panels stack."""

    name: str  # of its file: a Figure becomes NAME.png
    title: str
    caption: str
    figure: Figure | Path  # or a finished image, such as an animated GIF
    columns: int = 1  # the equal panels that such an image has side by side


class Table(NamedTuple):
    """One table of a report. Its first row has the headings."""

    title: str
    caption: str
    rows: Sequence[Sequence[str]]


def write_report(
    folder: Path,
    title: str,
    summary: Mapping[str, str],
    sections: Sequence[Section],
    tables: Sequence[Table] = (),
    *,
    lead: Sequence[str] = (),
    terms: Mapping[str, str] | None = None,
) -> None:
    """Write each figure as a file, and ``report.html`` with all of them inside.

    The page opens with the paragraphs of ``lead``, which say what was done and what
    came out. It ends with ``terms`` and what they mean.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nengo_cerebellum.reports", "."), autoescape=True
    )
    page = templates.get_template("page.html").render(
        title=title,
        lead=lead,
        summary=summary,
        tables=tables,
        sections=[(section, _images(folder, section)) for section in sections],
        terms=terms,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _images(folder: Path, section: Section) -> dict[str, object]:
    """What the page needs to show a section on either screen."""
    if isinstance(figure := section.figure, Path):
        with Image.open(figure) as image:
            shape = image.width / section.columns / image.height
        kind = mimetypes.guess_type(figure)[0]
        return {"wide": _data_uri(figure.read_bytes(), kind), "shape": shape}
    wide = _png(figure)
    (folder / f"{section.name}.png").write_bytes(wide)
    stack(figure)
    return {"wide": _data_uri(wide), "narrow": _data_uri(_png(figure))}


def _png(figure: Figure) -> bytes:
    """Drawn once, where ``savefig`` draws a figure with a layout engine twice."""
    figure.set_dpi(DPI)
    for ax in figure.axes:  # a title's height, if given, saves measuring all ticks
        ax.set_title(ax.get_title("right"), loc="right", y=1)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    file = io.BytesIO()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.save(file, "png", compress_level=2)
    return file.getvalue()


def _data_uri(content: bytes, kind: str | None = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
