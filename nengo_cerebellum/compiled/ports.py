"""Named parts of a Node's input and output."""

from typing import Any

import nengo


class Port:
    """A class attribute of a Node that stands for ``node[start:start + size]``."""

    def __init__(self, start: int, size: int = 1):
        self.slice = slice(start, start + size)

    def __get__(self, node: nengo.Node | None, owner: type) -> Any:
        return self.slice if node is None else node[self.slice]
