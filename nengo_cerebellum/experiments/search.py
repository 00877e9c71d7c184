"""Fits a costly, noisy simulation by response surfaces (Box and Wilson, 1951).

Parameters span the unit cube. Each round runs the simulation at points in a box, fits a
quadratic in the parameters to each value of its output, and finds the best parameters
on those. The box then moves there and shrinks. Fits of one schedule share their runs.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import stdtrit
from scipy.stats.qmc import Halton

from nengo_cerebellum.compiled.kernels import Array

LAST_RADIUS = 1 / 8  # half the width of the last box
MOST_ROUNDS = 8
FOLDS = 6  # of runs, which are left out in turn to gauge the simulation's noise
RIDGE = 1e-3  # on the quadratic terms, which a few runs do not settle

# People × values, by their schedule, in degrees; NaN where one is missing.
Observed = Mapping[int, Array]
Runs = Mapping[int, Sequence[tuple[Array, Array]]]  # points and outputs, by schedule
Simulate = Callable[[list[tuple[int, Array]]], Sequence[Array | None]]


class Estimate(NamedTuple):
    """The best point, and half the width of its 95 % intervals."""

    point: Array
    margin: Array
    settled: bool  # whether the search came to rest


class Box(NamedTuple):
    centre: Array
    radius: float

    @property
    def corners(self) -> Array:
        """The lowest and the highest. At the cube's wall the box keeps its size."""
        centre = np.clip(self.centre, self.radius, 1 - self.radius)
        return np.array([centre - self.radius, centre + self.radius])

    def scaled(self, points: Array) -> Array:
        """From −1 to 1 within the box."""
        return (points - self.corners.mean(axis=0)) / self.radius


def runs_in_a_box(size: int, schedules: int) -> int:
    """For each schedule: twice a quadratic's terms in all, and enough for a plane."""
    return max(-(-(size + 1) * (size + 2) // schedules), size + 4)


def search(
    fits: Sequence[Observed], size: int, simulate: Simulate, seed: int
) -> list[Estimate]:
    """For each of ``fits``, the ``size`` parameters whose output is nearest to it.

    ``simulate`` gives the outputs for schedules and points, and None for a failure.
    """
    runs: dict[int, list[tuple[Array, Array]]] = defaultdict(list)
    samplers: dict[int, Halton] = defaultdict(lambda: Halton(size, seed=seed))
    boxes = dict.fromkeys(range(len(fits)), Box(np.full(size, 0.5), 0.5))
    ended: dict[int, tuple[Box, bool]] = {}
    for round_ in range(1, MOST_ROUNDS + 1):
        jobs: list[tuple[int, Array]] = []
        for i, box in boxes.items():
            for schedule in fits[i]:
                points = [x for x, _ in runs[schedule]]
                points += [x for other, x in jobs if other == schedule]
                inside = sum(np.abs(box.scaled(x)).max() <= 1 for x in points)
                lacking = max(runs_in_a_box(size, len(fits[i])) - inside, 0)
                drawn = box.corners[0] + 2 * box.radius * samplers[schedule].random(
                    lacking
                )
                jobs += [(schedule, point) for point in drawn.round(4)]
        for (schedule, point), output in zip(jobs, simulate(jobs), strict=True):
            runs[schedule] += [(point, output)] if output is not None else []
        for i, box in list(boxes.items()):
            point = _Surface(fits[i], runs, box).best()
            at_edge = (np.abs(box.scaled(point)) > 0.95) & (np.abs(point - 0.5) < 0.49)
            settled = box.radius <= LAST_RADIUS and not at_edge.any()
            shrink = box.radius > LAST_RADIUS and (round_ > 3 or not at_edge.any())
            boxes[i] = Box(point.round(3), box.radius / (1 + shrink))
            if settled or round_ == MOST_ROUNDS:
                ended[i] = box, settled
                del boxes[i]
        if not boxes:
            break
    return [_estimate(fits[i], runs, *ended[i]) for i in range(len(fits))]


def _terms(scaled: Array) -> Array:
    """1, each parameter, and each product of two."""
    columns = [np.ones(len(scaled)), *scaled.T]
    pairs = itertools.combinations_with_replacement(columns, 2)
    return np.column_stack([a * b for a, b in pairs])


class _Surface:
    """The outputs near a box as quadratics, beside what was observed."""

    def __init__(self, observed: Observed, runs: Runs, box: Box):
        self.box = box
        self.parts = list(observed.values())
        self.coefficients = np.hstack([self._fitted(runs[key]) for key in observed])
        turns = [np.nansum(np.exp(1j * np.radians(x)), axis=0) for x in self.parts]
        self.means = np.degrees(np.angle(np.concatenate(turns)))
        self.counts = np.concatenate([np.isfinite(x).sum(axis=0) for x in self.parts])

    def _fitted(self, runs: Sequence[tuple[Array, Array]]) -> Array:
        points, outputs = map(np.array, zip(*runs, strict=True))
        scaled = self.box.scaled(points)
        terms = _terms(scaled)
        weighted = terms.T / (1 + (np.abs(scaled).max(axis=1) / 1.2) ** 12)
        ridge = np.diag(RIDGE * (np.arange(len(weighted)) > scaled.shape[1]) + 1e-9)
        return np.linalg.solve(weighted @ terms + ridge, weighted @ outputs)

    def at(self, point: Array) -> Array:
        return (_terms(self.box.scaled(point[None])) @ self.coefficients)[0]

    def slopes(self, point: Array) -> Array:
        """Values × parameters."""
        steps = 1e-3 * np.eye(len(point))
        return (
            np.transpose([self.at(point + s) - self.at(point - s) for s in steps])
            / 2e-3
        )

    def best(self) -> Array:
        """By the chords between directions, so that a stray reach counts for little."""

        def chords(point: Array) -> Array:
            halves = np.radians(self.at(point) - self.means) / 2
            return np.sqrt(self.counts) * np.degrees(2 * np.sin(halves))

        low, high = self.box.corners
        return least_squares(chords, (low + high) / 2, bounds=(low, high)).x


def _estimate(observed: Observed, runs: Runs, box: Box, settled: bool) -> Estimate:
    """The margin joins the scatter of the data and the noise of the simulation."""
    surface = _Surface(observed, runs, box)
    point, size = surface.best(), len(box.centre)
    slopes, expected = surface.slopes(point), surface.at(point)
    curvature = (slopes.T * surface.counts) @ slopes + 1e-6 * np.eye(size)
    pulls = slopes @ np.linalg.inv(curvature)  # of a residual on the estimate

    def residuals(values: Array, span: slice = slice(None)) -> Array:
        return np.nan_to_num(np.degrees(np.sin(np.radians(values - expected[span]))))

    if (people := sum(map(len, surface.parts))) > 1:  # each pulls the estimate a way
        ends = np.cumsum([0] + [part.shape[1] for part in surface.parts])
        spans = zip(
            surface.parts,
            itertools.starmap(slice, itertools.pairwise(ends)),
            strict=True,
        )
        each = np.vstack([residuals(part, span) @ pulls[span] for part, span in spans])
        scatter = (
            stdtrit(people - 1, 0.975) * np.sqrt(people) * each.std(axis=0, ddof=1)
        )
    else:  # the residuals could have fallen on any trials, with their order kept
        known = surface.counts > 0
        left = residuals(surface.parts[0][0])[known]
        shifted = [np.roll(left, n) @ pulls[known] for n in range(1, len(left))]
        scatter = stdtrit(10, 0.975) * np.std(shifted or [np.full(size, 1e9)], axis=0)

    def moved(fold: int) -> Array:
        rest = {
            key: [run for n, run in enumerate(runs[key]) if n % FOLDS != fold]
            or runs[key]
            for key in observed
        }
        other = _Surface(observed, rest, box)
        left = surface.counts * residuals(surface.means)
        change = surface.counts * (expected - other.at(point)) @ pulls
        return change + np.linalg.solve(
            curvature, left @ (other.slopes(point) - slopes)
        )

    folds = np.array([moved(fold) for fold in range(FOLDS)])
    noise = stdtrit(FOLDS - 1, 0.975) * np.sqrt(FOLDS - 1) * folds.std(axis=0)
    return Estimate(point, np.hypot(scatter, noise), settled)
