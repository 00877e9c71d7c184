"""The self-contained HTML report."""

import base64
import mimetypes
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

DPI = 110


class Section(NamedTuple):
    """One figure of a report."""

    name: str  # of its file: a Figure becomes NAME.png
    title: str
    caption: str
    figure: Figure | Path  # or a finished image, such as an animated GIF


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
) -> None:
    """Write each figure as a file, and ``report.html`` with all of them inside."""
    images = [_data_uri(_image_file(folder, section)) for section in sections]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nengo_cerebellum.reports", "."), autoescape=True
    )
    page = templates.get_template("page.html").render(
        title=title,
        summary=summary,
        tables=tables,
        sections=zip(sections, images, strict=True),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _image_file(folder: Path, section: Section) -> Path:
    if isinstance(section.figure, Path):
        return section.figure
    path = folder / f"{section.name}.png"
    section.figure.savefig(path, dpi=DPI, pil_kwargs={"compress_level": 3})
    return path


def _data_uri(path: Path) -> str:
    content = base64.b64encode(path.read_bytes()).decode()
    return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"
