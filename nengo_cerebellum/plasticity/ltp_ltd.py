"""The parallel fibre rule, as a Nengo learning rule type."""

import inspect
from typing import Any, Self

import nengo
from nengo.exceptions import ValidationError
from nengo.learning_rules import LearningRuleType
from nengo.params import NdarrayParam
from numpy.typing import ArrayLike

from nengo_cerebellum.plasticity.eligibility import EligibilityKernel
from nengo_cerebellum.validation import FiniteParam, InstanceParam, finite_array


class LTPLTD(LearningRuleType):
    """LTP at every presynaptic spike, LTD at every teaching spike.

    A spike of presynaptic cell i is transmitted, and then adds α to the cell's
    synapses. A teaching spike for postsynaptic cell j takes β Σ K(age) from synapse
    (j, i), summed over the earlier spikes of i. These are equations 3 and 4 of
    Vousden-Dishington, "Simulating Cerebellar Learning of Internal Models".

    Connect one teaching spike train per postsynaptic cell to ``conn.learning_rule``.

    Parameters
    ----------
    learning_rate
        α, as a share of the distance between the bounds.
    kernel
        K. By default a `Microcomplex` fits it to its teaching delay, and on any other
        connection it peaks at 100 ms.
    balance_rate
        The teaching rate in Hz at which LTD cancels LTP: β = α / ``balance_rate``.
    bounds
        The least and greatest weight; by default 0 and twice the largest at the start.
    mask
        True where a synapse exists (post × pre). The others stay at 0.
    freeze
        A Node with one output: 1 stops LTP and LTD alike, and 0 lets them run.
    """

    modifies = "weights"
    probeable = ("teaching",)

    learning_rate = FiniteParam("learning_rate", low=0, high=1, optional=True)
    kernel = InstanceParam("kernel", EligibilityKernel)
    balance_rate = FiniteParam("balance_rate", low=0, low_open=True)
    bounds = NdarrayParam("bounds", shape=(2,), optional=True)
    mask = NdarrayParam("mask", shape=("*", "*"), dtype=bool, optional=True)
    freeze = InstanceParam("freeze", nengo.Node)

    def __init__(
        self,
        learning_rate: float | None = None,
        kernel: EligibilityKernel | None = None,
        balance_rate: float = 2.0,
        bounds: tuple[float, float] | None = None,
        mask: ArrayLike | None = None,
        freeze: nengo.Node | None = None,
    ):
        super().__init__(learning_rate, size_in="post")
        self.kernel = kernel
        self.balance_rate = balance_rate
        self.bounds = None if bounds is None else finite_array(bounds, (2,), "bounds")
        self.mask = mask
        self.freeze = freeze
        if bounds is not None and bounds[0] >= bounds[1]:
            raise ValidationError(f"Must be (low, high) (got {bounds})", "bounds", self)
        if freeze is not None and freeze.size_out != 1:
            raise ValidationError("Must be a Node with one output", "freeze", self)

    def with_defaults(self, **defaults: Any) -> Self:
        """A copy in which ``defaults`` stand for the arguments that were left out."""
        names = inspect.signature(type(self)).parameters
        given = {name: getattr(self, name) for name in names}
        return type(self)(**defaults | {k: v for k, v in given.items() if v is not None})
