"""Steps the neurons of many ensembles as one population."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from nengo.builder import Model, Operator
from nengo.builder.neurons import SimNeurons
from nengo.builder.signal import SignalDict
from nengo.params import equal

from nengo_cerebellum.compiled.kernels import Array, Step, Steps
from nengo_cerebellum.simulator.frames import fits
from nengo_cerebellum.simulator.operators.divergence import check_all_finite
from nengo_cerebellum.simulator.parts import split
from nengo_cerebellum.simulator.registry import factory_for, register_kernel
from nengo_cerebellum.simulator.signals import store_together

NEURON_WORK = 6  # a neuron's step takes as long as touching so many values


def merge_neurons(
    stages: Sequence[Sequence[SimNeurons]],
    signals: SignalDict,
    model: Model,
    python: bool,
) -> dict[Operator, Step]:
    """One step for the ensembles of a stage that have the same neuron type.

    Types without a kernel are merged if ``python``, and if they treat each cell alone.
    """
    built = {op: k for k, op in enumerate(model.operators)}
    groups = [
        group
        for stage in stages
        for group in _alike(sorted(filter(_is_plain, stage), key=built.__getitem__))
        if factory_for(group[0].neurons) or (python and _is_cellwise(group, model.dt))
    ]
    steps: dict[Operator, Step] = {}
    for group, whole in zip(groups, store_together(groups, signals), strict=True):
        if whole:
            steps |= dict.fromkeys(group, _population(group[0], whole, model.dt))
    return steps


def _is_plain(op: SimNeurons) -> bool:
    """Whether all its state is vectors of its own, with a value for each cell."""
    return not op.state_extra and all(
        each.shape == (op.J.size,) and not (each.is_view or each.readonly)
        for each in op.all_signals
    )


def _alike(ops: Sequence[SimNeurons]) -> list[list[SimNeurons]]:
    groups: dict[Any, list[list[SimNeurons]]] = defaultdict(list)
    for op in ops:
        similar = groups[op.neurons, op.J.dtype, op.output.dtype]
        for group in similar:
            if _same_attributes(op.neurons, group[0].neurons):
                group.append(op)
                break
        else:
            similar.append([op])
    return [group for similar in groups.values() for group in similar if len(group) > 1]


def _same_attributes(a: Any, b: Any) -> bool:
    """Nengo compares neuron types by their declared parameters alone."""
    names = (vars(a).keys() | vars(b).keys()) - {
        "_paramdict",
        "_FrozenObject__argreprs",
    }
    return a is b or all(equal(vars(a).get(name), vars(b).get(name)) for name in names)


def _is_cellwise(group: Sequence[SimNeurons], dt: float) -> bool:
    """Whether a copy of the type steps the cells together as another does apart.

    The trial's inputs range from very weak to far stronger than cells are tuned to.
    """
    neurons, sizes = group[0].neurons, [op.J.size for op in group]
    rng, scales = np.random.default_rng(0), np.geomspace(0.1, 1e4, 6)[:, None]
    levels = np.repeat(rng.random((len(scales), len(sizes))), sizes, axis=1)
    inputs = scales * levels * rng.normal(1, 1, levels.shape)

    def trial(cuts: Any) -> list[Array]:
        cells, outputs = copy.deepcopy(neurons), np.zeros(inputs.shape)
        state = {
            name: np.concatenate([op.state[name].initial_value for op in group])
            for name in group[0].state
        }
        for whole in zip(inputs.copy(), outputs, strict=True):
            pieces = (np.split(each, cuts) for each in (*whole, *state.values()))
            for J, output, *own in zip(*pieces, strict=True):
                cells.step(dt, J, output, **dict(zip(state, own, strict=True)))
        if not _same_attributes(cells, neurons):
            raise ValueError("It remembers its calls.")
        return [*outputs, *state.values()]

    outer, results = np.random.get_state(), []  # noqa: NPY002
    for cuts in (1, np.cumsum(sizes[:-1])):  # in one piece, and by ensemble
        try:
            with np.errstate(all="ignore"):
                results.append(trial(cuts))
        except Exception:  # users' code; a fault of its own shows again in the run
            return False
        finally:
            np.random.set_state(outer)  # noqa: NPY002
    return bool(np.allclose(results[0], results[1], rtol=1e-12, atol=0, equal_nan=True))


@register_kernel(SimNeurons)
def _ensemble(op: SimNeurons, signals: SignalDict, dt: float, rng: Any) -> Step:
    return _population(op, signals, dt)


def _population(op: SimNeurons, arrays: Any, dt: float) -> Step:
    J, output = arrays[op.J], arrays[op.output]
    state = {name: arrays[signal] for name, signal in op.state.items()}
    in_python = partial(op.neurons.step, dt, J, output, **state, **op.state_extra)
    if J.ndim != 1 or not fits((J, output, *state.values())):
        return in_python
    factory = factory_for(op.neurons) or (lambda *_, **__: None)

    def part(cells: slice) -> Any:
        own = {name: array[cells] for name, array in state.items()} | op.state_extra
        step = factory(op.neurons, dt, J[cells], output[cells], **own)
        return step and Steps([partial(check_all_finite, J[cells]), step])

    if (whole := part(slice(None))) is None:
        return Steps([partial(check_all_finite, J), in_python])
    return split(part, J.size, NEURON_WORK * J.size) if _is_plain(op) else whole
