"""Each setting of a circuit is honoured or refused."""

import nengo
import numpy as np
import pytest
from nengo.exceptions import BuildError, ValidationError

import nengo_cerebellum as nc
from nengo_cerebellum.cerebellum.granular_layer import GolgiInhibition
from nengo_cerebellum.spiking.projection import Projection

from .saved_models import SMALL, errors, learner

CELLS = [
    ("neuron_type", nengo.LIFRate()),
    ("gain", nengo.dists.Choice([-5])),
    ("encoders", nengo.dists.Choice([[-1]])),
    ("radius", 2),
    ("max_rates", nengo.dists.Choice([50])),
    ("intercepts", nengo.dists.Choice([0])),
    ("n_eval_points", 10),
]


@pytest.mark.parametrize(("name", "value"), CELLS)
def test_what_the_cells_cannot_be_is_refused_by_name(name, value):
    model = learner(**SMALL)
    setattr(model.cb.purkinje, name, value)
    with pytest.raises(BuildError, match=name):
        errors(model)
    with nengo.Network() as model, pytest.raises(ValidationError, match=name):
        setattr(model.config[nengo.Ensemble], name, value)
        nc.Microcomplex(1, 1)
    assert not model.all_objects


class Deaf(nc.LTPLTD):
    def change(self, eligibility, usual, weights):
        return 0 * weights


def dendrites(cb):
    return next(conn for conn in cb.connections if isinstance(conn, Projection))


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda cb: nengo.Probe(dendrites(cb)), "no 'output' to probe"),
        (lambda cb: nengo.Probe(dendrites(cb), "weights"), "no 'weights' to probe"),
        (lambda cb: setattr(dendrites(cb), "synapse", 0.1), "its synapse cannot"),
        (lambda cb: nc.Microcomplex(1, 1, rule=Deaf()), "does not call"),
        (
            lambda cb: nengo.Connection(
                cb.input, cb.nuclei, learning_rule_type=nengo.Voja()
            ),
            "cannot learn",
        ),
    ],
)
def test_what_would_not_be_built_is_refused(act, message):
    with learner(**SMALL) as model:
        act(model.cb)
    with pytest.raises(BuildError, match=message):
        errors(model)


@pytest.mark.parametrize("rule", [nengo.PES(), nc.LTPLTD(0.01)])
def test_a_rule_with_its_own_rate_takes_no_stated_speed(rule):
    nc.Microcomplex(1, 1, rule=rule, defaults={"learning_speed": 2})
    with pytest.raises(ValidationError, match="learning_speed"):
        nc.Microcomplex(1, 1, rule=rule, learning_speed=2)


def test_pes_has_no_olive_to_lose():
    with pytest.raises(ValidationError, match="PES"):
        nc.Microcomplex(1, 1, rule=nengo.PES()).lesion("olive", 0.5)


def test_lesions_add_up():
    cb = nc.Microcomplex(1, 1, **SMALL)
    first, second = cb.lesion("granule", 0.3), cb.lesion("granule", 0.3, onset=1)
    assert len({*first, *second}) == 180
    assert len(cb.lesion("granule", 1)) == 300


@pytest.mark.parametrize("frozen", ["neither", "rule", "circuit"])
def test_a_rules_own_freeze_and_the_circuits_both_count(frozen):
    with nengo.Network(seed=0) as model:
        rule = nc.LTPLTD(freeze=nengo.Node(float(frozen == "rule")))
        inner = learner(frozen=frozen == "circuit", rule=rule, **SMALL)
    model.errors = inner.errors
    assert (errors(model, 6) > 0.25) == (frozen != "neither")


def test_probes_of_inputs_give_all_of_them(Simulator):
    with learner(seed=0, **SMALL) as model:
        cb = model.cb
        targets = dendrites(cb), cb.nuclei.neurons
        heard, current = (nengo.Probe(target, "input") for target in targets)
        mossy, nuclei = nengo.Probe(cb.mossy.neurons), nengo.Probe(cb.nuclei.neurons)
    with Simulator(model) as sim:
        sim.run(0.5)
    np.testing.assert_array_equal(sim.data[heard], sim.data[mossy])
    expected = cb.nuclei.neuron_type.rates(sim.data[current].mean(axis=0), 1, 0)
    assert sim.data[nuclei].mean() == pytest.approx(expected.mean(), rel=0.1)


def test_descriptions_compare_by_value_and_show_what_was_stated():
    assert GolgiInhibition(5) == GolgiInhibition(5.0) != GolgiInhibition(50)
    usual = nc.Physiology()
    assert nc.Physiology(olive_rate=usual.olive_rate) == usual
    assert nc.Physiology(olive_rate=3) != usual
    assert repr(nc.Physiology(40).replace(olive_rate=3)) == (
        "Physiology(fibres_per_input=40, olive_rate=3.0)"
    )
    olives = [nc.Microcomplex(1, 1, output_scale=s).olive.output for s in (1, 1, 2)]
    assert olives[0] == olives[1] != olives[2]
    with pytest.raises(ValidationError, match="mossy_rate"):
        nc.Physiology(mossy_rate=0)
