"""Finds the tables in a MATLAB file: in structs, struct arrays, cells and tables."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nengo_cerebellum.experiments.people.options import key
from nengo_cerebellum.experiments.people.sheets import text_of

# A struct is a dict, an array of them a list, and all else an array of two dimensions.
Node = Any
Leaves = dict[str, NDArray[Any]]  # by their dotted names


def matlab_sheets(
    path: Path, responses: Collection[str], known: Collection[str]
) -> list[tuple[str, pd.DataFrame]]:
    """A sheet for each struct with one of ``responses``, of all that has its size."""
    from matio import load_from_mat

    try:
        root = {name: _plain(value) for name, value in load_from_mat(path).items()}
    except Exception as error:  # its readers raise what they like on a damaged file
        raise ValueError(f"it is no whole MAT file ({error}). Save it again.") from None
    if any(name.isdigit() for name in responses):
        root = _by_columns(root)
    sheets = [
        (name, _table(leaves, responses, known))
        for name, leaves in _records(root, "", {}, responses)
    ]
    if not sheets:
        sizes = [f"{n} ({'×'.join(map(str, a.shape))})" for n, a in _all(root).items()]
        raise ValueError(
            f"none of its variables is the response: {', '.join(sizes[:30])}. Name it, "
            "as in --column hand_deg=NAME; or by its number if it is a matrix's column."
        )
    return sheets


def _plain(value: Any) -> Node:
    if isinstance(value, pd.DataFrame):
        return {str(n): _plain(c.to_numpy()[:, None]) for n, c in value.items()}
    array = np.asarray(value)
    if array.dtype.names is not None:
        names = array.dtype.names
        structs = [{name: _plain(x[name]) for name in names} for x in array.flat]
        return structs[0] if len(structs) == 1 else structs
    if array.dtype != object or not any(
        isinstance(x, np.ndarray | pd.DataFrame) for x in array.flat
    ):
        return np.atleast_2d(array.squeeze() if array.ndim > 2 else array)
    items = [_plain(item) for item in array.flat]
    if not all(isinstance(x, np.ndarray) and min(x.shape) <= 1 for x in items):
        return items
    rows = np.full((len(items), max(1, *(x.size for x in items))), "", object)
    for row, item in zip(rows, items, strict=True):
        row[: item.size] = item.ravel()
    return rows.reshape(array.shape) if rows.shape[1] == 1 else rows


def _by_columns(node: Node) -> Node:
    """With each matrix as a struct whose fields are its columns' numbers."""
    if isinstance(node, dict):
        return {name: _by_columns(child) for name, child in node.items()}
    if isinstance(node, list):
        return list(map(_by_columns, node))
    if node.ndim == 2 and min(node.shape) > 1:
        return {str(i): column[:, None] for i, column in enumerate(node.T[:200], 1)}
    return node


def _all(node: Node, path: str = "") -> Leaves:
    """Every array below ``node``, with the first struct of each array of them."""
    if isinstance(node, list):
        return _all(node[0], path) if node else {}
    if not isinstance(node, dict):
        return {path: node}
    below = (_all(child, f"{path}.{name}".strip(".")) for name, child in node.items())
    return {name: array for leaves in below for name, array in leaves.items()}


def _heading(path: str, known: Collection[str]) -> str | None:
    """The one of ``known`` that names the variable, with or without its structs."""
    parts = path.split(".")
    endings = {key("".join(parts[i:])) for i in range(len(parts))}
    return next((name for name in known if key(name) in endings), None)


def _response(leaves: Leaves, responses: Collection[str]) -> NDArray[Any] | None:
    return next((a for name, a in leaves.items() if _heading(name, responses)), None)


def _records(
    node: Node, name: str, outer: Leaves, responses: Collection[str], path: str = ""
) -> Iterator[tuple[str, Leaves]]:
    """Each struct with a response: its name, its arrays, and those around it."""
    if isinstance(node, list):
        each = [_all(item, path) for item in node]
        found = [a for x in each if (a := _response(x, responses)) is not None]
        if found and all(a.size <= 1 for a in found):  # a struct for each trial
            columns = {
                field: [
                    x[field].item() if np.size(x.get(field, [])) == 1 else ""
                    for x in each
                ]
                for field in each[0]
            }
            yield name, outer | {f: np.array([c], object) for f, c in columns.items()}
            return
        for i, item in enumerate(node):
            own = {
                field: a.reshape(-1, 1)[i : i + 1] if a.size == len(node) else a
                for field, a in outer.items()
            }
            yield from _records(item, f"{name}({i + 1})", own, responses, path)
    elif isinstance(node, dict):
        arrays, holders = dict(outer), {}
        for field, child in node.items():
            leaves = _all(child, f"{path}.{field}".strip("."))
            if isinstance(child, np.ndarray) or _response(leaves, responses) is None:
                arrays |= {} if isinstance(child, list) else leaves
            else:
                holders[field] = child
        if (
            _response({n: a for n, a in arrays.items() if n not in outer}, responses)
            is not None
        ):
            yield name, arrays
        for field, child in holders.items():
            inner, place = (f"{x}.{field}".strip(".") for x in (name, path))
            yield from _records(child, inner, arrays, responses, place)


def _table(
    leaves: Leaves, responses: Collection[str], known: Collection[str]
) -> pd.DataFrame:
    """A row for each value of the response. Inner variables hide outer ones."""
    response = _response(dict(reversed(leaves.items())), responses)
    assert response is not None
    if response.ndim > 2:
        raise ValueError(
            f"its response has {response.ndim} dimensions. Save a matrix of people and "
            "trials, or a table."
        )
    shape = response.shape if min(response.shape) > 1 else (response.size, 1)
    place = np.indices(shape)
    table: Leaves = {"column": place[1] + 1} if shape[1] > 1 else {}
    for path, array in leaves.items():
        for turned in (array, array.T):
            if array.ndim == 2 and all(
                size in (1, whole)
                for size, whole in zip(turned.shape, shape, strict=True)
            ):
                table[_heading(path, known) or path] = np.broadcast_to(turned, shape)
                break
    texts = {name: list(map(text_of, a.ravel().tolist())) for name, a in table.items()}
    return pd.DataFrame(texts, place[0].ravel() + 1, dtype=object)
