"""The synapses of a `TaughtRule`, which take the place of Nengo's dense operators."""

from typing import NamedTuple

import nengo
import numpy as np
from nengo.builder import Model, Signal
from nengo.builder.operator import DotInc, Reset
from nengo.connection import LearningRule
from nengo.exceptions import BuildError

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal, padded
from nengo_cerebellum.compiled.simd import LANES
from nengo_cerebellum.plasticity.eligibility import AlphaKernel
from nengo_cerebellum.plasticity.rules import TaughtRule
from nengo_cerebellum.spiking.spike_lists import spike_list
from nengo_cerebellum.spiking.transforms import WeightMatrix, compact

DEFAULTS = {
    "learning_rate": 1e-3,
    "kernel": AlphaKernel(peak=0.1, onset=0.07),
    "balance_rate": 2.0,
}


class Synapses(NamedTuple):
    """The signals that a rule's operators work on."""

    rule: TaughtRule  # with every default filled in
    spikes: Signal  # the presynaptic spike list
    activity: Signal  # the presynaptic output
    weighted: Signal  # what the connection delivers
    teaching: Signal  # a view; its base is padded with zeros to whole vectors
    freeze: Signal
    stored: Signal  # a row of weights per presynaptic cell, padded to whole vectors
    mask: Signal  # laid out alike, or empty

    @property
    def alpha(self) -> float:
        """The learning rate in the weights' own unit."""
        return float(self.rule.learning_rate * np.ptp(self.rule.bounds))


def taught_connection(
    pre: nengo.Ensemble,
    post: nengo.Ensemble,
    weight: float,
    synapse: float,
    rule: TaughtRule,
    label: str,
) -> nengo.Connection:
    """Add synapses from all neurons to all neurons, which start at one ``weight``."""
    shape = post.n_neurons, pre.n_neurons
    return nengo.Connection(
        pre.neurons,
        post.neurons,
        transform=WeightMatrix(shape, np.broadcast_to(weight, shape)),
        synapse=synapse,
        learning_rule_type=rule,
        label=label,
    )


def build_synapses(model: Model, rule: LearningRule) -> Synapses:
    """Remove the connection's dense operators, and lay its weights out for events."""
    conn = rule.connection
    product = _remove_dense_operators(model, rule)
    n_post, n_pre = product.A.shape
    initial = compact(product.A.initial_value)
    built = rule.learning_rule_type.with_defaults(
        **DEFAULTS, bounds=_bounds(rule.learning_rule_type, initial, conn)
    )

    def by_pre(values: Array, name: str) -> Signal:
        width = padded(n_post, LANES)
        spare = width - n_post if values.size > 1 else 0
        rows = np.pad(values.T.astype(np.float32), [(0, 0), (0, spare)])
        return FilledSignal(rows, (n_pre, width), np.float32, name)

    no_mask = Signal(np.zeros((0, 0), np.float32))
    synapses = Synapses(
        built,
        spike_list(model, product.X),
        product.X,
        product.Y,
        Signal(shape=padded(n_post, LANES), name="teaching")[:n_post],
        _freeze_signal(model, built.freeze),
        by_pre(initial if built.mask is None else initial * built.mask, "weights"),
        no_mask if built.mask is None else by_pre(built.mask, "mask"),
    )
    model.add_op(Reset(synapses.teaching))
    model.sig[rule].update({"in": synapses.teaching, "teaching": synapses.teaching})
    model.params[rule] = built
    return synapses


def _remove_dense_operators(model: Model, rule: LearningRule) -> DotInc:
    """Drop ``weights @ spikes``, which is returned, and ``weights += delta``."""
    conn, name = rule.connection, type(rule.learning_rule_type).__name__
    pre = conn.pre_obj
    if not (
        isinstance(pre, nengo.ensemble.Neurons) and pre.ensemble.neuron_type.spiking
    ):
        raise BuildError(f"{conn}: {name} needs the `.neurons` of a spiking ensemble.")
    if not isinstance(conn.learning_rule_type, TaughtRule):
        raise BuildError(
            f"{conn}: give {name} as the only rule, not in a list or dict."
        )
    weights = model.sig[conn]["weights"]
    if weights.ndim != 2:
        raise BuildError(f"{conn}: give the transform as a matrix (post × pre).")
    product, update = (op for op in model.operators if weights in op.all_signals)
    model.operators.remove(product)
    model.operators.remove(update)
    del model.sig[rule]["delta"]
    return product


def _bounds(rule: TaughtRule, initial: Array, conn: nengo.Connection) -> Array:
    """The rule's bounds, once the mask and the first weights are seen to fit."""
    if rule.mask is not None:
        if rule.mask.shape != conn.transform.shape or not rule.mask.any():
            raise BuildError(
                f"{conn}: the mask needs the shape {conn.transform.shape} (post × pre) "
                f"and at least one synapse, but has shape {rule.mask.shape} and "
                f"{rule.mask.sum()} synapses."
            )
        initial = np.broadcast_to(initial, rule.mask.shape)[rule.mask]
    # Weights are kept in single precision, so that is how they are compared.
    least, most = np.array([initial.min(), initial.max()], np.float32)
    default = getattr(conn.transform, "bounds", None) or (0, 2 * most)
    bounds = np.array(default if rule.bounds is None else rule.bounds, np.float32)
    low, high = bounds
    if not (low <= least and most <= high and low < high):
        raise BuildError(
            f"{conn}: the weights start between {least:g} and {most:g}, but the bounds "
            f"are {low:g} and {high:g}. Give the rule `bounds` that hold them."
        )
    return bounds


def _freeze_signal(model: Model, freeze: nengo.Node | None) -> Signal:
    if freeze is None:
        return Signal(shape=1, name="never frozen")
    if not model.has_built(freeze):
        raise BuildError(
            f"The freeze Node {freeze} is not built before its connection. Create it "
            "in the same network as the connection, or in one around it."
        )
    return model.sig[freeze]["out"]
