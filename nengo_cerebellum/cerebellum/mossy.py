"""Mossy fibres: their tuning, and which of them a granule cell combines."""

import math
from typing import Any

import nengo
import numpy as np
from nengo.dists import Distribution
from nengo.exceptions import SimulationError
from nengo.params import NdarrayParam
from numba import uint64

from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.compiled import KernelProcess
from nengo_cerebellum.compiled.kernels import Array, lean_kernel
from nengo_cerebellum.compiled.signals import padded
from nengo_cerebellum.compiled.simd import LANES, least, load, splat, store
from nengo_cerebellum.spiking.cells import Cells
from nengo_cerebellum.validation import InstanceParam

EXTENT = 1.2  # preferred values reach past the input's range of ±1
LEAD_TAU = 0.01  # s over which the input's rate of change is taken, to keep out noise
SCATTER = 0.06  # of a cell's dendrites, as a share of an input's fibres
RAMP_CENTRES = 0.35  # ramps are steepest within this of the range's middle
RAMP_EXTENT = 2.0  # and follow their input this far
TILED = 3  # inputs whose space the Gaussian fibres' cells can cover by themselves
MOST_RAMPS = 0.8  # share of the granule cells


def mossy_fibres(source: Any, input_range: Array, physiology: Physiology) -> Cells:
    """Add fibres that are tuned to each dimension of ``source``."""
    tuning = nengo.Node(MossyTuning(input_range, physiology), label="tuning")
    # With so slow a leak, a cell's rate in Hz is its input.
    fibres = Cells(tuning.size_out, bias=0.5, tau_rc=1.0, tau_ref=0, label="mossy")
    nengo.Connection(source, tuning, synapse=None)
    nengo.Connection(tuning, fibres.neurons, synapse=None)
    return fibres


def ramp_share(size_in: int, physiology: Physiology) -> float:
    """The share of granule cells that combine ramps.

    Cells with Gaussian fibres fire in small regions, and give detail where there was
    practice. In many dimensions such regions leave gaps. Cells with ramps fire in
    half-spaces, and carry what was learned across the gaps.
    """
    share = MOST_RAMPS * max(1 - TILED / size_in, 0)
    return share if physiology.ramps_per_input else 0


def _ramps(size_in: int, physiology: Physiology) -> Array:
    """The centres of one input's pairs of ramps."""
    pairs = physiology.ramps_per_input if ramp_share(size_in, physiology) else 0
    return RAMP_CENTRES * (2 * np.arange(pairs) + 1 - pairs) / max(pairs - 1, 1)


def central_rates(size_in: int, physiology: Physiology) -> Array:
    """The rates in Hz of one input's fibres, when it is in the middle of its range."""
    centres = np.linspace(-EXTENT, EXTENT, physiology.fibres_per_input)
    gaussians = np.exp(-0.5 * (centres / physiology.tuning_width) ** 2)
    ramps = np.full(2 * _ramps(size_in, physiology).size, 0.5)  # on average
    return physiology.mossy_rate * np.append(gaussians, ramps)


def preferred_values(size_in: int, physiology: Physiology) -> Array:
    """What each of one input's fibres stands for, where the input's range is ±1."""
    centres = np.linspace(-EXTENT, EXTENT, physiology.fibres_per_input)
    return np.append(centres, np.repeat([1, -1], _ramps(size_in, physiology).size))


class MossyTuning(KernelProcess):
    """Gives each fibre its rate. The fibres of one input lie side by side.

    With the input x scaled to ±1, and d = x + ``mossy_lead`` dx/dt - c for a fibre
    with the centre c, its rate over ``mossy_rate`` is exp(-d² / 2 ``tuning_width``²)
    if it is Gaussian, and (1 ± d / √(1 + d²)) / 2 if it is a ramp.
    """

    input_range: Any = NdarrayParam("input_range", shape=("*", 2))
    physiology: Any = InstanceParam("physiology", Physiology)

    def __init__(self, input_range: Array, physiology: Physiology):
        size_in = len(input_range)
        fibres = physiology.fibres_per_input + 2 * _ramps(size_in, physiology).size
        super().__init__(size_in, size_in * fibres)
        self.input_range = input_range
        self.physiology = physiology

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        line = np.zeros(padded(self.physiology.fibres_per_input, LANES), np.float32)
        return {"recent": np.zeros(size_in), "gaussians": line}

    def constants(self, dt: float) -> tuple[Array | float, ...]:
        follow = -math.expm1(-dt / LEAD_TAU)
        centres = np.linspace(-EXTENT, EXTENT, self.physiology.fibres_per_input)
        return (
            self.input_range,
            np.resize(centres, padded(centres.size, LANES)).astype(np.float32),
            _ramps(len(self.input_range), self.physiology),
            0.5 / self.physiology.tuning_width**2 / 32,
            self.physiology.mossy_rate,
            follow,
            self.physiology.mossy_lead * follow / dt,
        )

    @staticmethod
    @lean_kernel
    def step(
        x: Array,
        out: Array,
        recent: Array,
        gaussians: Array,
        input_range: Array,
        centres: Array,
        ramps: Array,
        sharpness: float,
        peak: float,
        follow: float,
        lead: float,
    ) -> None:
        fibres = out.size // x.size
        count = fibres - 2 * ramps.size
        for d in range(x.size):
            if not math.isfinite(x[d]):
                raise SimulationError(
                    "The input of a Microcomplex is NaN or infinite. Check what is "
                    "connected to its `input`."
                )
            low, high = input_range[d, 0], input_range[d, 1]
            value = (2 * x[d] - low - high) / (high - low)
            change = value - recent[d]
            recent[d] += follow * change
            value = min(max(value + lead * change, -RAMP_EXTENT), RAMP_EXTENT)
            rates = out[d * fibres : (d + 1) * fibres]
            for k in range(ramps.size):
                rise = (value - ramps[k]) / math.sqrt(1 + (value - ramps[k]) ** 2)
                rates[uint64(count + k)] = peak * (1 + rise) / 2
                rates[uint64(count + ramps.size + k)] = peak * (1 - rise) / 2
            value = min(max(value, -EXTENT), EXTENT)
            for k in range(0, centres.size, LANES):
                # (1 - y + y²/2)³² is exp(-32 y) to within 0.0003, and it vectorises.
                distance = splat(value) - load(centres, k)
                y = least(splat(sharpness) * distance * distance, splat(1))
                base = splat(1) + y * (splat(0.5) * y - splat(1))
                for _ in range(5):
                    base = base * base
                store(gaussians, k, splat(peak) * base)
            for k in range(count):
                rates[k] = gaussians[k]


class Dendrites(Distribution):
    """Draws each granule cell a few inputs, and fibres near one value of each.

    An input's chance is in proportion to its ``salience``.
    """

    salience: Any = NdarrayParam("salience", shape=("*",))
    physiology: Any = InstanceParam("physiology", Physiology)

    def __init__(self, salience: Array, physiology: Physiology):
        super().__init__()
        self.salience, self.physiology = salience, physiology

    def sample(self, n: int, d: int, rng: np.random.RandomState) -> Array:
        size_in, gaussians = self.salience.size, self.physiology.fibres_per_input
        ramps = _ramps(size_in, self.physiology).size
        distinct = min(self.physiology.inputs_per_granule, size_in)
        column = np.arange(d) % distinct
        waits = -np.log1p(-rng.rand(n, size_in)) / self.salience
        inputs = waits.argsort(axis=1)[:, column]

        # Dendrites that share an input scatter, so that no two cells fire alike.
        last = gaussians - 1
        reach = round(SCATTER * last)
        fibre = rng.randint(gaussians, size=(n, distinct))[:, column]
        fibre += rng.randint(-reach, reach + 1, size=(n, d))
        fibre = last - abs(last - abs(fibre))  # reflected at both ends

        count = round(n * ramp_share(size_in, self.physiology))
        if count:
            falling = rng.randint(2, size=(count, distinct))[:, column]
            centre = rng.randint(ramps, size=(count, d))
            fibre[rng.permutation(n)[:count]] = gaussians + falling * ramps + centre
        return inputs * (gaussians + 2 * ramps) + fibre
