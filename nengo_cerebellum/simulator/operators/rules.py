"""Kernels for Nengo's learning rules.

Each changes the weights by ``delta[i, j] = u[i] v[j] + decay[i] weights[i, j]``. While
nothing else looks at ``delta``, it is never formed, which saves most of the traffic.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from nengo.builder import Operator, Signal
from nengo.builder.learning_rules import SimBCM, SimOja, SimPES, SimRLS, SimVoja
from nengo.builder.operator import Copy
from nengo.builder.signal import SignalDict

from nengo_cerebellum.compiled.kernels import Array, Step, inline, kernel
from nengo_cerebellum.simulator.operators import linear
from nengo_cerebellum.simulator.operators.divergence import check_all_finite
from nengo_cerebellum.simulator.parts import split
from nengo_cerebellum.simulator.registry import kernel_step, register_kernel
from nengo_cerebellum.simulator.signals import Shortcut

RULES = SimBCM, SimOja, SimPES, SimRLS, SimVoja


class Change(Shortcut):
    """A rule's steps. The last forms ``delta``; `apply_to` can take its place."""

    apply_to: Callable[[Array], Step]
    factors: tuple[Array, ...]

    def end(self) -> None:
        if not self.ended[0]:
            super().end()
            self[-1]()

    def reset(self) -> None:
        for each in self.factors:
            each[:] = 0


def _change(
    op: Any, signals: SignalDict, post: Signal, find: Callable[..., Sequence[Step]]
) -> Change | None:
    """``find(u, v, decay)`` gives the steps that fill those."""
    delta, ended = signals[op.delta], np.ones(1, np.int64)
    if delta.shape != post.shape + op.reads[0].shape:
        return None  # for Nengo to refuse
    u, v, decay = (np.zeros(delta.shape[axis], delta.dtype) for axis in (0, 1, 0))

    def pass_over(step: Any, weights: Array) -> Step:
        return split(
            lambda s: partial(step, ended, weights[s], delta[s], u[s], v, decay[s]),
            len(delta),
            delta.size,
        )

    form = pass_over(_form, signals[getattr(op, "weights", op.delta)])
    change = Change([*find(u, v, decay), form])
    change.watched, change.ended = [], ended
    change.apply_to, change.factors = partial(pass_over, _apply), (u, decay)
    return change


def defer_changes(
    operators: Sequence[Operator], signals: SignalDict, dt: float
) -> dict[Operator, Step]:
    """Steps for each rule whose ``delta`` is only added to weights, and for that."""
    users, writers = defaultdict(list), defaultdict(list)
    for op in operators:
        for signal in op.all_signals:
            users[signal.base].append(op)
        for signal in op.sets + op.incs + op.updates:
            writers[signal.base].append(op)
    steps: dict[Operator, Step] = {}
    for rule in (op for op in operators if type(op) in RULES):
        add, *others = [op for op in users[rule.delta] if op is not rule] or [None]
        if others or type(add) is not Copy or not _adds_whole(add, rule):
            continue
        decaying = [rule.weights] if hasattr(rule, "weights") else []
        if any(writers[each] != [add] or each is not add.dst for each in decaying):
            continue
        if isinstance(change := kernel_step(rule, signals, dt), Change):
            change.watched, change.ended[0] = [rule.delta, *decaying], 0
            steps[rule], steps[add] = change, change.apply_to(signals[add.dst])
    return steps


def _adds_whole(add: Copy, rule: Any) -> bool:
    whole = add.src_slice is None and add.dst_slice is None
    alike = add.src is rule.delta and add.src.shape == add.dst.shape
    return bool(add.inc and whole and alike and not add.src.initial_value.any())


@kernel
def _form(
    wanted: Array, weights: Array, delta: Array, u: Array, v: Array, decay: Array
) -> None:
    for i in range(u.size if wanted[0] else 0):
        gain, loss = u[i], decay[i]
        for j in range(v.size):
            delta[i, j] = gain * v[j]
        for j in range(v.size if loss else 0):
            delta[i, j] += loss * weights[i, j]


@kernel
def _apply(
    formed: Array, weights: Array, delta: Array, u: Array, v: Array, decay: Array
) -> None:
    for i in range(u.size):
        gain, loss = u[i], decay[i]
        if formed[0]:
            for j in range(v.size):
                weights[i, j] += delta[i, j]
        elif gain or loss:
            for j in range(v.size):
                weights[i, j] += gain * v[j] + loss * weights[i, j]


@inline
def _keep(pre: Array, u: Array, v: Array) -> None:
    """The input changes before the weights do."""
    check_all_finite(u)
    for j in range(v.size):
        v[j] = pre[j]


@register_kernel(SimPES)
def _pes_step(op: SimPES, signals: SignalDict, dt: float, rng: Any) -> Step | None:
    pre, error = signals[op.pre_filtered], signals[op.error]
    rate = -op.learning_rate * dt / pre.size
    return _change(
        op, signals, op.error, lambda u, v, _: [partial(_pes, pre, error, rate, u, v)]
    )


@kernel
def _pes(pre: Array, error: Array, rate: float, u: Array, v: Array) -> None:
    for i in range(u.size):
        u[i] = rate * error[i]
    _keep(pre, u, v)


@register_kernel(SimBCM)
def _bcm_step(op: SimBCM, signals: SignalDict, dt: float, rng: Any) -> Step | None:
    given = [signals[each] for each in op.reads]
    rate = op.learning_rate * dt
    return _change(
        op,
        signals,
        op.post_filtered,
        lambda u, v, _: [partial(_bcm, *given, rate, u, v)],
    )


@kernel
def _bcm(
    pre: Array, post: Array, theta: Array, rate: float, u: Array, v: Array
) -> None:
    for i in range(u.size):
        u[i] = rate * post[i] * (post[i] - theta[i])
    _keep(pre, u, v)


@register_kernel(SimOja)
def _oja_step(op: SimOja, signals: SignalDict, dt: float, rng: Any) -> Step | None:
    given = signals[op.pre_filtered], signals[op.post_filtered]
    step = partial(_oja, *given, op.learning_rate * dt, float(op.beta))
    return _change(
        op, signals, op.post_filtered, lambda *factors: [partial(step, *factors)]
    )


@kernel
def _oja(
    pre: Array, post: Array, rate: float, beta: float, u: Array, v: Array, decay: Array
) -> None:
    for i in range(u.size):
        u[i] = rate * post[i]
        decay[i] = -beta * u[i] * post[i]
    _keep(pre, u, v)


@register_kernel(SimVoja)
def _voja_step(op: SimVoja, signals: SignalDict, dt: float, rng: Any) -> Step | None:
    given = (signals[s] for s in (op.pre_decoded, op.post_filtered, op.learning_signal))
    step = partial(_voja, *given, op.scale, op.learning_rate * dt)
    return _change(
        op, signals, op.post_filtered, lambda *factors: [partial(step, *factors)]
    )


@kernel
def _voja(
    pre: Array,
    post: Array,
    learning: Array,
    scale: Array,
    rate: float,
    u: Array,
    v: Array,
    decay: Array,
) -> None:
    for i in range(u.size):
        decay[i] = -rate * learning[0] * post[i]
        u[i] = -decay[i] * scale[i]
    _keep(pre, u, v)


@register_kernel(SimRLS)
def _rls_step(op: SimRLS, signals: SignalDict, dt: float, rng: Any) -> Step | None:
    op.make_step(signals, dt, rng)  # checks the signals
    pre, error, inverse = (
        signals[s] for s in (op.pre_filtered, op.error, op.inv_gamma)
    )
    spread, zeros = np.zeros((2, pre.size), inverse.dtype)

    def find(u: Array, v: Array, _: Array) -> list[Step]:
        return [
            linear.add_product(spread, inverse, pre, zeros),
            partial(_rls, pre, spread, error, u, v),
            linear.add_outer(inverse, spread, v),
        ]

    return _change(op, signals, op.error, find)


@kernel
def _rls(pre: Array, spread: Array, error: Array, u: Array, v: Array) -> None:
    total = 1.0
    for j in range(v.size):
        total += pre[j] * spread[j]
    for i in range(u.size):
        u[i] = error[i]
    _keep(spread, u, v)
    for j in range(v.size):
        v[j] /= -total
