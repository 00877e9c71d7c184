"""Builds `LTPLTD`: event-driven operators take the place of Nengo's dense ones."""

import nengo
import numpy as np
from nengo.builder import Builder, Model, Signal
from nengo.builder.operator import DotInc, Reset
from nengo.connection import LearningRule
from nengo.exceptions import BuildError, SimulatorClosed

from nengo_cerebellum.compiled import Incs, KernelOperator, Reads, Sets, Updates
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal, padded
from nengo_cerebellum.compiled.simd import LANES, WORD
from nengo_cerebellum.plasticity import lazy_ltd
from nengo_cerebellum.plasticity.eligibility import AlphaKernel
from nengo_cerebellum.plasticity.ltp_ltd import LTPLTD
from nengo_cerebellum.spiking.spike_lists import spike_list

DEFAULTS = {"learning_rate": 1e-3, "kernel": AlphaKernel(peak=0.1, onset=0.07)}
SPARE_STEPS = 256  # in the ring of debts: the time that silent cells have to pay


class LeanDense(nengo.Dense):
    """A dense transform that is not copied, so a broadcast ``init`` takes no memory."""


@Builder.register(LeanDense)
def build_lean_dense(
    model: Model, transform: LeanDense, sig_in: Signal, **_: object
) -> tuple[Signal, Signal]:
    """Add the same operators as for `nengo.Dense`."""
    weights = FilledSignal(_compact(transform.init), transform.shape, float, "weights")
    weighted = Signal(shape=transform.size_out, name=f"{transform}.weighted")
    model.add_op(Reset(weighted))
    model.add_op(DotInc(weights, sig_in, weighted, reshape=False))
    return weighted, weights


@Builder.register(LTPLTD)
def build_ltp_ltd(model: Model, ltp_ltd: LTPLTD, rule: LearningRule) -> None:
    """Add the operators of `lazy_ltd`."""
    conn = rule.connection
    product = _remove_dense_operators(model, rule)
    n_post, n_pre = product.A.shape
    initial = _compact(product.A.initial_value)
    ltp_ltd = ltp_ltd.with_defaults(**DEFAULTS)
    low, high = _bounds(ltp_ltd, initial, conn)
    alpha = ltp_ltd.learning_rate * (high - low)
    per_hz = alpha / ltp_ltd.balance_rate * ltp_ltd.kernel.sample(model.dt) * model.dt
    onset = int(np.argmax(per_hz > 0))
    ring = padded(per_hz.size + SPARE_STEPS, WORD)
    width = padded(n_post, LANES)

    def by_pre(values: Array, name: str) -> Signal:
        rows = np.pad(values.T, [(0, 0), (0, width - n_post if values.size > 1 else 0)])
        return FilledSignal(rows, (n_pre, width), np.float32, name)

    stored = by_pre(initial, "stored weights")
    mask = Signal(np.zeros((0, 0), np.float32))
    if ltp_ltd.mask is not None:
        mask = by_pre(ltp_ltd.mask, "mask")
    debts = FilledSignal(0, (ring, width), np.float32, "debts")
    history = FilledSignal(0, (n_pre, ring // WORD), np.int64, "history")
    teaching = Signal(shape=n_post, name="teaching")
    clock = Reads(model.step), Reads(_freeze_signal(model, ltp_ltd))

    model.add_op(Reset(teaching))
    model.add_op(
        KernelOperator(
            lazy_ltd.depress,
            *clock,
            Reads(teaching),
            Updates(debts),
            per_hz.astype(np.float32),
            onset,
        )
    )
    model.add_op(
        KernelOperator(
            lazy_ltd.transmit,
            *clock,
            Reads(spike_list(model, product.X)),
            Reads(product.X),
            Reads(debts),
            Reads(mask),
            Updates(stored),
            Updates(history),
            Sets(FilledSignal(0, (ring,), np.int64, "open debts")),
            Sets(FilledSignal(0, (width,), np.float32, "total")),
            Incs(product.Y),
            lazy_ltd.Limits(alpha, low, high, onset, per_hz.size),
        )
    )
    state = {"debts": debts, "mask": mask, "stored": stored, "history": history}
    model.sig[rule].update({"in": teaching, "teaching": teaching, **state})
    model.params[rule] = ltp_ltd.with_defaults(bounds=(low, high))

    # The dense weights exist only if a probe asks for them.
    periods = [
        1.0 if p.sample_every is None or p.synapse else p.sample_every / model.dt
        for p in model.toplevel.all_probes
        if p.obj is conn and p.attr == "weights"
    ]
    if periods:
        weights = model.sig[conn]["weights"] = Signal(shape=(n_post, n_pre))
        model.add_op(
            KernelOperator(
                lazy_ltd.settle_for_probes,
                Reads(model.step),
                *map(Reads, state.values()),
                Sets(weights),
                low,
                np.array(periods),
            )
        )


def learned_weights(sim: nengo.Simulator, conn: nengo.Connection) -> Array:
    """The weights (post × pre) that ``conn`` has now, under any learning rule."""
    if sim.closed:
        raise SimulatorClosed(
            "A closed Simulator has no weights. Read them inside its `with` block."
        )
    if not isinstance(conn.learning_rule_type, LTPLTD):
        return sim.signals[sim.model.sig[conn]["weights"]].copy()
    signals = sim.model.sig[conn.learning_rule]
    state = (sim.signals[signals[k]] for k in ("debts", "mask", "stored", "history"))
    weights = np.empty(conn.transform.shape, np.float32, order="F")
    lazy_ltd.settle(*state, weights, sim.data[conn.learning_rule].bounds[0])
    return weights


def _compact(weights: Array) -> Array:
    """``weights``, or a single one of them if they are a broadcast number."""
    return weights if any(weights.strides) else weights[:1, :1]


def _remove_dense_operators(model: Model, rule: LearningRule) -> DotInc:
    """Drop ``weights @ spikes``, which is returned, and ``weights += delta``."""
    conn = rule.connection
    pre = conn.pre_obj
    if not (isinstance(pre, nengo.ensemble.Neurons) and pre.ensemble.neuron_type.spiking):
        raise BuildError(f"{conn}: LTPLTD needs the `.neurons` of a spiking ensemble.")
    if not isinstance(conn.learning_rule_type, LTPLTD):
        raise BuildError(f"{conn}: give LTPLTD as the only rule, not in a list or dict.")
    weights = model.sig[conn]["weights"]
    product, update = (op for op in model.operators if weights in op.all_signals)
    model.operators.remove(product)
    model.operators.remove(update)
    del model.sig[rule]["delta"]
    return product


def _bounds(ltp_ltd: LTPLTD, initial: Array, conn: nengo.Connection) -> tuple[float, float]:
    """The rule's bounds, once the mask and the first weights are seen to fit."""
    if ltp_ltd.mask is not None:
        if ltp_ltd.mask.shape != conn.transform.shape or not ltp_ltd.mask.any():
            raise BuildError(
                f"{conn}: the mask needs the shape {conn.transform.shape} (post × pre) "
                f"and at least one synapse, but has shape {ltp_ltd.mask.shape} and "
                f"{ltp_ltd.mask.sum()} synapses."
            )
        initial = np.broadcast_to(initial, ltp_ltd.mask.shape)[ltp_ltd.mask]
    # Weights are kept in single precision, so that is how they are compared.
    least, most = np.float32([initial.min(), initial.max()])
    low, high = np.float32((0, 2 * most) if ltp_ltd.bounds is None else ltp_ltd.bounds)
    if not (low <= least and most <= high and low < high):
        raise BuildError(
            f"{conn}: the weights start between {least:g} and {most:g}, but the bounds "
            f"are {low:g} and {high:g}. Give LTPLTD `bounds` that hold them."
        )
    return float(low), float(high)


def _freeze_signal(model: Model, ltp_ltd: LTPLTD) -> Signal:
    if ltp_ltd.freeze is None:
        return Signal(shape=1, name="never frozen")
    if not model.has_built(ltp_ltd.freeze):
        raise BuildError(
            f"The freeze Node {ltp_ltd.freeze} is not built before its connection. "
            "Create it in the same network as the connection, or in one around it."
        )
    return model.sig[ltp_ltd.freeze]["out"]
