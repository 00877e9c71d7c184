"""Microzones: each output has one that raises it and one that lowers it."""

import numpy as np

from nengo_cerebellum.compiled.kernels import Array


class Zones:
    """A population in equal runs: output 0 up, output 0 down, output 1 up, ..."""

    def __init__(self, n_cells: int, size_out: int):
        self.starts = np.arange(2 * size_out + 1) * n_cells // (2 * size_out)
        self.sizes = np.diff(self.starts)
        self.of_cell = np.repeat(np.arange(2 * size_out), self.sizes)

    @property
    def places(self) -> Array:
        """Each cell's place in its zone, evenly between -1 and 1."""
        rank = np.arange(self.of_cell.size) - self.starts[self.of_cell]
        return (2 * rank + 1) / self.sizes[self.of_cell] - 1

    @property
    def signs(self) -> Array:
        """Cells × outputs: +1 or -1 where a cell's zone raises or lowers an output."""
        outputs = np.eye(len(self.sizes) // 2)
        return np.kron(outputs, [[1], [-1]])[self.of_cell]

    @property
    def contrast(self) -> Array:
        """Outputs × cells: mean of the raising zone less that of the lowering one."""
        return self.signs.T / self.sizes[self.of_cell]

    def sources_of(self, post: "Zones") -> Array:
        """For each cell of ``post``, equally many of our cells from its own zone."""
        zone = post.of_cell[:, None]
        turn = np.arange(zone.size)[:, None] + np.arange(self.sizes.min())
        return self.starts[zone] + turn % self.sizes[zone]
