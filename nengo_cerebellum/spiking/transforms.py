"""Transforms for very many synapses, and for what a connection has learned."""

from typing import Any

import nengo
import numpy as np
from nengo.builder import Builder, Model, Signal
from nengo.builder.operator import DotInc, Reset
from nengo.params import ShapeParam
from nengo.transforms import Transform

from nengo_cerebellum.compiled import KernelOperator, Reads, Sets, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal
from nengo_cerebellum.spiking.spike_lists import has_unit_spikes, spike_list
from nengo_cerebellum.validation import FiniteParam


class EqualWeights(Transform):
    """A transform of ``shape`` (post, pre) whose synapses all have one ``weight``."""

    shape = ShapeParam("shape", length=2, low=1)
    weight: Any = FiniteParam("weight")

    def __init__(self, shape: tuple[int, int], weight: float):
        super().__init__()
        self.shape = shape
        self.weight = weight

    def sample(self, rng: np.random.RandomState | None = None) -> Array:
        return np.array(self.weight)

    @property
    def size_in(self) -> int:
        return self.shape[1]

    @property
    def size_out(self) -> int:
        return self.shape[0]


@Builder.register(EqualWeights)
def build_equal_weights(
    model: Model, transform: EqualWeights, sig_in: Signal, **_: object
) -> tuple[Signal, None]:
    """On an ordinary connection from neurons: all to all, so a count of spikes."""
    weighted = Signal(shape=transform.size_out, name=f"{transform}.weighted")
    if has_unit_spikes(model, sig_in):
        spikes, weight = spike_list(model, sig_in), transform.weight / model.dt
        model.add_op(KernelOperator(_count, Reads(spikes), Sets(weighted), weight))
    else:
        weight = float(transform.weight)
        model.add_op(KernelOperator(_sum, Reads(sig_in), Sets(weighted), weight))
    return weighted, None


@kernel
def _count(spikes: Array, weighted: Array, per_spike: float) -> None:
    for j in range(weighted.size):
        weighted[j] = per_spike * spikes[0]


@kernel
def _sum(activity: Array, weighted: Array, weight: float) -> None:
    total = 0.0
    for i in range(activity.size):
        total += activity[i]
    for j in range(weighted.size):
        weighted[j] = weight * total


class WeightMatrix(nengo.Dense):
    """A connection's ``weights`` as they are, with any decoders and encoders in them.

    They are not copied, so a broadcast number takes no memory. ``bounds`` are those
    that they were learned within: a `TaughtRule` without its own keeps to them.
    """

    def __init__(
        self, shape: tuple[int, int], weights: Array, bounds: list[float] | None = None
    ):
        super().__init__(shape, weights if weights.shape == shape else np.zeros(shape))
        self.weights, self.bounds = weights, bounds


@Builder.register(WeightMatrix)
def build_weight_matrix(
    model: Model, transform: WeightMatrix, sig_in: Signal, **_: object
) -> tuple[Signal, Signal]:
    """Add the same operators as for `nengo.Dense`."""
    values = transform.weights
    if any(values.strides):
        weights = Signal(np.asarray(values, float), name="weights")
    else:
        weights = FilledSignal(compact(values), values.shape, float, "weights")
    weighted = Signal(shape=len(values), name=f"{transform}.weighted")
    model.add_op(Reset(weighted))
    model.add_op(DotInc(weights, sig_in, weighted, reshape=False))
    return weighted, weights


def compact(weights: Array) -> Array:
    """``weights``, or a single one of them if they are a broadcast number."""
    return weights if any(weights.strides) else weights[:1, :1]


class LearnedEncoders(nengo.Dense):
    """The transform ``inner``, with the scaled ``encoders`` that ``post`` starts from.

    Unlike ``post.encoders``, they leave the decoders that are solved for it as they
    were while it learned.
    """

    def __init__(self, inner: Transform, post: nengo.Ensemble, encoders: Array):
        shape = inner.size_out, inner.size_in
        super().__init__(shape, np.zeros(shape))
        self.inner, self.post, self.encoders = inner, post, encoders


@Builder.register(LearnedEncoders)
def build_learned_encoders(
    model: Model, transform: LearnedEncoders, sig_in: Signal, **solved: object
) -> tuple[Signal, Signal | None]:
    """Set the signal that the encoders' rule changes, and build the inner transform."""
    signal = model.sig[transform.post]["encoders"]
    signal._initial_value = np.array(transform.encoders, signal.dtype, order="C")
    return model.build(transform.inner, sig_in, **solved)
