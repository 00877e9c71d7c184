"""A population of spiking cells whose synapses are visited only at spikes."""

from typing import Any

import nengo
import numpy as np
from nengo.builder import Builder, Model, Signal
from nengo.builder.ensemble import BuiltEnsemble
from nengo.dists import Choice, Distribution, get_samples
from nengo.exceptions import BuildError, ValidationError
from nengo.params import equal, iter_params

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal
from nengo_cerebellum.spiking.inputs import build_inputs, build_whole_input
from nengo_cerebellum.spiking.lif import build_lif, is_plain_lif
from nengo_cerebellum.validation import FiniteParam

# The parameters of an Ensemble that `Cells` have no use for.
FIXED = {
    "radius": 1.0,
    "encoders": Choice([[1.0]]),
    "intercepts": nengo.Ensemble.intercepts.default,
    "max_rates": nengo.Ensemble.max_rates.default,
    "eval_points": nengo.Ensemble.eval_points.default,
    "n_eval_points": None,
    "normalize_encoders": True,
}


class Cells(nengo.Ensemble):
    """Spiking cells, connected and probed as any Ensemble.

    Their input is J = ``gain`` × I + ``bias`` + ``noise``, as in Nengo. I is the sum of
    the ensemble's one-dimensional input, whatever is connected to ``neurons``, and the
    current of its `Projection` synapses, which decays with ``tau_synapse``.

    Without another ``neuron_type``, τ_rc dv/dt = J - v, with v ≥ 0. At v = 1 a cell
    fires, and rests at 0 for τ_ref. These cells are the fastest. Times are in seconds.
    """

    tau_synapse: Any = FiniteParam("tau_synapse", low=0, low_open=True)

    def __init__(
        self,
        n_neurons: int,
        bias: float | Array | Distribution = 0.0,
        tau_rc: float = 0.02,
        tau_ref: float = 0.002,
        tau_synapse: float = 0.005,
        label: str | None = None,
        *,
        gain: float | Array | Distribution = 1.0,
        noise: nengo.Process | None = None,
        neuron_type: nengo.neurons.NeuronType | None = None,
    ):
        super().__init__(
            n_neurons,
            dimensions=1,
            neuron_type=neuron_type or nengo.LIF(tau_rc, tau_ref),
            gain=Choice([gain]) if np.isscalar(gain) else gain,
            noise=noise,
            bias=Choice([bias]) if np.isscalar(bias) else bias,
            label=label,
            **FIXED,
        )
        self.tau_synapse = tau_synapse


def refuse_ensemble_config() -> None:
    """Refuse defaults for Ensembles in the open networks, which `Cells` do not take."""
    for name in sorted(set(iter_params(Cells)) - {"label", "seed"}):
        param = getattr(Cells, name)
        if param.configurable and not equal(
            value := nengo.Config.default(Cells, name), param.default
        ):
            raise ValidationError(
                f"Must not be set by config for a Microcomplex's cells (got {value}). "
                "Set it on a population, or in a network that holds only your own "
                "ensembles",
                name,
            )


def _refuse_what_is_not_built(model: Model, cells: Cells) -> None:
    if not cells.neuron_type.spiking:
        raise BuildError(
            f"{cells}: neuron_type cannot be {cells.neuron_type}, which has no "
            "spikes. Use a spiking type, or wrap it in `nengo.RegularSpiking`."
        )
    for name, value in FIXED.items():
        if not equal(getattr(cells, name), value):
            raise BuildError(
                f"{cells}: {name} cannot be set for these cells. Change their `gain`, "
                "their `bias` or the circuit's `Physiology`."
            )
    for conn in model.toplevel.all_connections:
        if conn.post_obj is cells and any(
            rule.modifies == "encoders" for rule in rules_of(conn)
        ):
            raise BuildError(f"{conn}: the encoders of {cells} cannot learn.")


def rules_of(conn: nengo.Connection) -> list[nengo.learning_rules.LearningRuleType]:
    """A connection's rules, whether it has none, one, a list or a dict."""
    rules = conn.learning_rule_type or []
    rules = rules.values() if isinstance(rules, dict) else rules
    return list(rules) if np.iterable(rules) else [rules]


@Builder.register(Cells)
def build_cells(model: Model, cells: Cells) -> None:
    """Add the cells' inputs, and the step of their neuron type."""
    _refuse_what_is_not_built(model, cells)
    size, neurons, seed = cells.n_neurons, cells.neurons, model.seeds[cells]
    rng = np.random.RandomState(seed)
    bias = _sample(cells, "bias", rng)
    gain = _sample(cells, "gain", np.random.RandomState([seed, 1]))
    if gain.min() <= 0:
        raise BuildError(
            f"{cells}: a gain of {gain.min():g} would take the sign from its synapses. "
            "Give gains above 0."
        )
    inputs = build_inputs(model, cells, gain, bias)
    output = Signal(shape=size, name=f"{neurons}.out")
    model.sig[cells]["out"] = model.sig[neurons]["out"] = output
    if is_plain_lif(cells.neuron_type):
        build_lif(model, cells, inputs, rng)
    else:
        build_whole_input(model, cells, inputs)
        model.build(cells.neuron_type, neurons)

    scaled = gain[:, None]
    model.sig[cells]["encoders"] = FilledSignal(scaled, scaled.shape, float, "encoders")
    firing = np.linspace(0, 5, 200)[:, None]
    model.params[cells] = BuiltEnsemble(
        eval_points=(firing - inputs.bias) / gain.mean(),
        encoders=np.broadcast_to(1.0, (size, 1)),
        intercepts=None,
        max_rates=None,
        scaled_encoders=scaled,
        gain=gain,
        bias=bias,
    )


def _sample(cells: Cells, name: str, rng: np.random.RandomState) -> Array:
    given = getattr(cells, name)
    values = get_samples(given, cells.n_neurons, rng=rng)
    if given is None or not np.isfinite(values).all():
        raise BuildError(f"{cells}: {name} needs finite numbers, but is {given}.")
    return values
