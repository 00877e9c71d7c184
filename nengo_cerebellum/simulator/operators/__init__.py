"""Kernels for Nengo's operators, true to them within rounding."""

import numpy as np
from nengo.builder import Operator
from nengo.builder.neurons import SimNeurons
from nengo.builder.processes import SimProcess
from nengo.utils.numpy import maxint

from nengo_cerebellum.compiled import KernelOperator
from nengo_cerebellum.compiled.kernels import Step, Steps
from nengo_cerebellum.simulator.operators import (  # noqa: F401
    convolution,
    inputs,
    neurons,
    nodes,
    noise,
    synapses,
)
from nengo_cerebellum.simulator.operators.linear import fuse_sums
from nengo_cerebellum.simulator.operators.populations import NEURON_WORK, merge_neurons
from nengo_cerebellum.simulator.operators.rules import defer_changes
from nengo_cerebellum.simulator.registry import factory_for

__all__ = ["defer_changes", "fuse_sums", "merge_neurons"]

# Processes whose step holds nothing but signals.
STEADY = (
    inputs.present_input,
    synapses.linear_filter,
    synapses.triangle,
)


def has_own_state(op: Operator) -> bool:
    """Whether the step of ``op`` may hold more than signals, or draw from ``rng``."""
    if type(op) is KernelOperator:
        return op.random
    home = getattr(factory_for(op), "__module__", "")
    return isinstance(op, SimProcess) or not home.startswith(__name__)


def restart(
    op: Operator, step: Step, rng: np.random.RandomState, reseeded: bool
) -> bool:
    """Make ``step`` as good as new, if it can be, and draw what a new one would."""
    if type(op) is not SimProcess:
        return False
    factory, seed = factory_for(op.process), op.process.seed
    while isinstance(step, Steps) and not isinstance(step, noise.Draw):
        step = step[0]
    drawing = isinstance(step, noise.Draw) and (
        factory is noise.white_noise or factory_for(op.process.synapse) in STEADY
    )
    repeats = factory is inputs.white_signal and (seed is not None or not reseeded)
    if not (drawing or repeats or factory in STEADY):
        return False
    seed = rng.randint(maxint) if seed is None else seed
    if isinstance(step, noise.Draw):
        step.restart(seed)
    return True


def work(op: Operator) -> int:
    """About how many values the step of ``op`` touches."""
    if isinstance(op, SimNeurons | SimProcess):
        return int(NEURON_WORK * op.output.size)
    return sum(signal.size for signal in op.all_signals)
