"""The folder that a run's results go to."""

import itertools
import json
import platform
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from nengo_cerebellum.files import FileError

RUNS = Path("runs")
PACKAGES = ("nengo_cerebellum", "nengo", "numba", "numpy", "scipy")


def choose_folder(out: Path | None, name: str, overwrite: bool = False) -> Path:
    """``out`` if results may go there, or by default the first free ``runs/NAME-N``.

    Call this before the run, so that a refusal costs no time.
    """
    if out is None:
        out = _first_free(RUNS / name)
    elif out.exists() and not out.is_dir():
        raise FileError(f"{out} is a file. Give --out a folder.")
    elif _is_taken(out) and not overwrite:
        raise FileError(
            f"{out} is not empty. Choose another --out, or add --overwrite."
        )
    try:
        with _draft_beside(out):
            return out
    except OSError as error:
        raise FileError(
            f"Cannot write to {out} ({error.strerror}). Choose another --out."
        ) from None


@contextmanager
def run_folder(out: Path, overwrite: bool = False) -> Iterator[Path]:
    """A draft folder to write into. Its files appear in ``out`` once all are whole.

    With ``overwrite`` they replace files of the same name, and other files stay.
    """
    with _draft_beside(out) as draft:
        yield draft
        if _is_taken(out) and not overwrite:
            spare = draft.rename(_first_free(out.resolve()))
            raise FileError(f"{out} was filled meanwhile. This run is in {spare}.")
        if out.exists():
            for file in draft.iterdir():
                file.replace(out / file.name)
        else:
            draft.rename(out)


def write_run_json(folder: Path, command: str, parameters: Mapping[str, Any]) -> None:
    """Record all that is needed to repeat a run."""
    versions = {"python": platform.python_version()} | {p: version(p) for p in PACKAGES}
    record = {"command": command, **parameters, "versions": versions}
    text = json.dumps(record, indent=2, default=_plain)
    (folder / "run.json").write_text(text + "\n", encoding="utf-8")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table whose text no spreadsheet takes for a formula."""
    texts = {
        name: table[name].map(_inert)
        for name in table.select_dtypes(exclude=["number", "bool"])
    }
    table.assign(**texts).rename(columns=_inert).to_csv(path, index=False)


def _inert(value: Any) -> Any:
    formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if formula else value


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _is_taken(out: Path) -> bool:
    return out.exists() and any(not _is_draft(p) for p in out.iterdir())


def _is_draft(path: Path) -> bool:
    return path.name.startswith(".draft-")


def _first_free(stem: Path) -> Path:
    numbered = (stem.with_name(f"{stem.name}-{n}") for n in itertools.count(1))
    return next(path for path in numbered if not path.exists())


@contextmanager
def _draft_beside(out: Path) -> Iterator[Path]:
    """An empty hidden folder on the same disk as ``out``."""
    draft = (out if out.exists() else out.parent) / f".draft-{uuid.uuid4().hex}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
