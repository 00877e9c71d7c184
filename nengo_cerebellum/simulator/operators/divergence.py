"""Stops a model that has diverged, where NumPy would stop `nengo.Simulator`.

Every feedback loop passes through neurons, a synapse or a learning rule, so their
kernels check a sum of what they get.
"""

import math

from nengo.exceptions import SimulationError

from nengo_cerebellum.compiled.kernels import Array, inline


class DivergenceError(SimulationError, FloatingPointError):
    """A signal is infinite or NaN."""


@inline
def check_finite(total: float) -> None:
    if not math.isfinite(total):
        raise DivergenceError(
            "The input of neurons, a synapse or a learning rule is infinite or NaN. "
            "Look for a signal that diverges, such as a learning rate or a feedback "
            "gain that is too high."
        )


@inline
def check_all_finite(x: Array) -> None:
    total = 0.0
    for i in range(x.size):
        total += x[i]
    check_finite(total)
