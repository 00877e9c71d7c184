"""Kernels for Nengo's noise. They draw the very numbers that its own steps do."""

import math
from functools import partial
from typing import Any

import numpy as np
from nengo.dists import Gaussian, Uniform
from nengo.processes import FilteredNoise, WhiteNoise

from nengo_cerebellum.compiled.kernels import Array, Step, Steps, inline, kernel
from nengo_cerebellum.simulator.operators.elementary import log
from nengo_cerebellum.simulator.registry import factory_for, register_kernel

PAIRS = 64  # of normal deviates that are drawn at a time


class Draw(Steps):
    """Steps that draw from ``rng``, which have ``used`` so much of their stock."""

    rng: np.random.RandomState
    used: Array

    def restart(self, seed: int) -> None:
        self.rng.seed(seed)
        self.used[0] = 2 * PAIRS


@register_kernel(WhiteNoise)
def white_noise(
    process: Any, dt: float, rng: Any, t: Array, x: Any, output: Array
) -> Step | None:
    dist, scale = process.dist, dt**-0.5 if process.scale else 1.0
    if x is not None or output.ndim != 1:
        return None
    given, used = (output, np.random.default_rng(rng)), np.array([2 * PAIRS])
    if type(dist) is Gaussian:
        stock = np.empty((3, PAIRS)), np.empty(2 * PAIRS), used
        step = partial(_normal, *given, scale * dist.mean, scale * dist.std, *stock)
    elif type(dist) is Uniform and not dist.integer:
        step = partial(
            _uniform, *given, scale * dist.low, scale * (dist.high - dist.low)
        )
    else:
        return None
    draw = Draw([step])
    draw.rng, draw.used = rng, used
    return draw


@register_kernel(FilteredNoise)
def filtered_noise(
    process: Any, dt: float, rng: Any, t: Array, x: Any, output: Array, **state: Array
) -> Step | None:
    white, factory = np.zeros_like(output), factory_for(process.synapse)
    draw = white_noise(process, dt, rng, t, x, white)
    smooth = factory and factory(process.synapse, dt, rng, t, white, output, **state)
    return Steps([draw, smooth]) if draw and smooth else None


@kernel
def _uniform(output: Array, rng: Any, low: float, width: float) -> None:
    for i in range(output.size):
        output[i] = low + width * rng.random()


@kernel
def _normal(
    output: Array,
    rng: Any,
    mean: float,
    std: float,
    points: Array,
    stock: Array,
    used: Array,
) -> None:
    k = used[0]
    for i in range(output.size):
        if k == stock.size:
            _restock(rng, points, stock)
            k = 0
        output[i] = mean + std * stock[k]
        k += 1
    used[0] = k


@inline
def _restock(rng: Any, points: Array, stock: Array) -> None:
    """Marsaglia's polar method, in the order of `numpy.random.RandomState`."""
    k = 0
    while k < PAIRS:
        x = 2 * rng.random() - 1
        y = 2 * rng.random() - 1
        square = x * x + y * y
        points[0, k], points[1, k], points[2, k] = x, y, square
        k += (square < 1) & (square > 0)
    for k in range(PAIRS):
        points[2, k] = math.sqrt(-2 * log(points[2, k]) / points[2, k])
    for k in range(PAIRS):
        stock[2 * k] = points[2, k] * points[1, k]
        stock[2 * k + 1] = points[2, k] * points[0, k]
