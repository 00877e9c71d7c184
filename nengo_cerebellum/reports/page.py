"""The self-contained HTML report, for wide and narrow screens."""

import base64
import mimetypes
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from nengo_cerebellum.reports.drawing import draw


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
    figures = {s.name: s.figure for s in sections if isinstance(s.figure, Figure)}
    drawn = dict(zip(figures, draw(list(figures.values())), strict=True))
    for name, images in drawn.items():
        (folder / f"{name}.png").write_bytes(images["wide"])
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nengo_cerebellum.reports", "."), autoescape=True
    )
    page = templates.get_template("page.html").render(
        title=title,
        lead=lead,
        summary=summary,
        tables=tables,
        sections=[(section, _images(section, drawn)) for section in sections],
        terms=terms,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _images(
    section: Section, drawn: Mapping[str, Mapping[str, bytes]]
) -> dict[str, object]:
    """What the page needs to show a section on either screen."""
    if isinstance(figure := section.figure, Path):
        with Image.open(figure) as image:
            shape = image.width / section.columns / image.height
        kind = mimetypes.guess_type(figure)[0]
        return {"wide": _data_uri(figure.read_bytes(), kind), "shape": shape}
    return {screen: _data_uri(png) for screen, png in drawn[section.name].items()}


def _data_uri(content: bytes, kind: str | None = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
