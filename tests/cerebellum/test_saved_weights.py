import copy
import json
import pickle
from pathlib import Path

import nengo
import numpy as np
import pytest

import nengo_cerebellum as nc
from nengo_cerebellum.cerebellum.saved_weights import learned_state, restore_state
from nengo_cerebellum.cerebellum.saved_weights.format_1 import RELEASED_PHYSIOLOGY

from .saved_models import SMALL, errors, learner, mixed, teach, tracking

HERE = Path(__file__).parent
OTHER = SMALL | {
    "input_range": (-1.1, 1.1),
    "output_scale": 0.8,
    "physiology": nc.Physiology(fibres_per_input=30, granule_rate=7),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "learned.npz"
    errors(learner(seed=3, **OTHER), 30, path)
    return path


def state(model, seconds=0.001):
    with nc.Simulator(model, progress_bar=False) as sim:
        sim.run(seconds)
        header, arrays = learned_state(sim, model)
    return json.loads(json.dumps(header)), arrays


@pytest.mark.parametrize(
    "circuit",
    [{}, {"consolidation": 0.1}, {"rule": nengo.PES(1e-2)}, {"rule": nc.Covariance()}],
)
def test_a_default_model_with_other_connections_goes_on(tmp_path, circuit):
    trained = errors(learner(seed=3, **OTHER, **circuit), 30, tmp_path / "w")
    model = learner(frozen=True, rule=circuit.get("rule"))
    nc.load_weights(model, tmp_path / "w")
    assert errors(model) < trained + 0.03
    assert errors(learner(frozen=True, **OTHER, **circuit)) > 2 * (trained + 0.03)


def test_a_rebuilt_circuit_is_the_saved_one_spike_for_spike():
    first, second = learner(seed=3, forgetting=0.1, **OTHER), learner()
    with nc.Simulator(first, progress_bar=False) as sim:
        restore_state(second, *learned_state(sim, first))
    np.testing.assert_allclose(errors(second), errors(first), rtol=1e-6)
    assert second.cb.settings == first.cb.settings


def test_what_refers_to_a_circuit_outlives_its_rebuilding(saved, Simulator):
    model = learner(frozen=True)
    cb, granule, fibres = model.cb, model.cb.granule, model.cb.parallel_fibres
    cb.lesion("granule", 0.5, onset=0.5)
    cb.purkinje.label = "mine"
    with model:
        probes = [
            nengo.Probe(granule.neurons),
            nengo.Probe(cb.mossy.neurons[:5]),
            nengo.Probe(cb.olive),
            nengo.Probe(fibres.learning_rule, "teaching"),
            nengo.Probe(fibres, "weights", sample_every=1),
        ]
    with cb:
        nengo.Connection(nengo.Node(0), cb.nuclei)
    nc.load_weights(model, saved)
    assert (cb.granule, cb.parallel_fibres, cb.purkinje.label) == (
        granule,
        fibres,
        "mine",
    )
    with Simulator(model) as sim:
        sim.run(1)
    shapes = [sim.data[probe].shape[1:] for probe in probes]
    assert shapes == [(300,), (5,), (40,), (40,), (40, 300)]
    np.testing.assert_array_equal(sim.data[probes[2]], sim.data[probes[3]])
    fired = sim.data[probes[0]]
    assert fired[:500].any(axis=0).sum() > 0
    assert (
        not fired[550:, cb.networks[0].cells].any() and len(cb.networks[0].cells) == 150
    )


@pytest.mark.filterwarnings("ignore:'Node.size_out'")
@pytest.mark.parametrize(
    "again", [lambda m: m, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_one_model_takes_file_after_file(saved, again):
    model = learner(frozen=True)
    for path in (saved, HERE / "weights_format_1.npz", saved):
        model = again(model)
        nc.load_weights(model, path)
        assert errors(model) < 0.1


def test_a_tracking_loop_loads_on_a_new_path(tmp_path):
    errors(tracking(seed=0, **SMALL), 40, tmp_path / "w")
    model = tracking(0.4, learning_speed=0)
    naive = errors(tracking(0.4, learning_speed=0), 4)
    nc.load_weights(model, tmp_path / "w")
    assert errors(model, 4) < naive / 3


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("weights", lambda: learner(frozen=True)),
        ("mixed", lambda: mixed(frozen=True)),
        ("tracking", lambda: tracking(learning_speed=0)),
    ],
)
def test_files_of_format_1_do_what_they_had_learned(name, make):
    model = make()
    nc.load_weights(model, HERE / f"{name}_format_1.npz")
    assert (errors(model, 4) < errors(make(), 4) / 4).all()


def test_each_field_of_physiology_has_a_released_value():
    assert set(RELEASED_PHYSIOLOGY) == set(nc.Physiology().values)


FULL = nengo.solvers.LstsqL2(weights=True)


@pytest.mark.parametrize(
    "arguments",
    [
        {"learning_rule_type": nengo.PES(), "transform": [[1, 0], [1, 1]]},
        {"learning_rule_type": {"main": nengo.RLS()}},
        {"learning_rule_type": nengo.Voja()},
        {"learning_rule_type": [nengo.Voja(), nengo.PES()]},
        {"learning_rule_type": nengo.PES(), "solver": FULL},
        {"learning_rule_type": [nengo.BCM(), nengo.Oja()], "solver": FULL},
    ],
    ids=["pes", "rls", "voja", "voja and pes", "full pes", "bcm and oja"],
)
def test_nengos_rules_come_back_exactly(Simulator, arguments):
    def build(**cells):
        with nengo.Network() as model:
            a, b = nengo.Ensemble(20, 2, **cells), nengo.Ensemble(10, 2, **cells)
            x = nengo.Node([0.5, -0.3])
            nengo.Connection(x, a)
            conn = nengo.Connection(a, b, **arguments)
            rules = conn.learning_rule
            rules = list(rules.values()) if isinstance(rules, dict) else rules
            for rule in rules if isinstance(rules, list) else [rules]:
                if rule.size_in == 2:
                    nengo.Connection(x, rule)
            out = nengo.Connection(b, nengo.Node(size_in=2))
        return model, [
            (conn, "weights"),
            (b, "encoders"),
            (a, "encoders"),
            (out, "weights"),
        ]

    def read(sim, signals):
        return [sim.signals[sim.model.sig[obj][name]].copy() for obj, name in signals]

    model, signals = build(radius=2, neuron_type=nengo.LIFRate(0.03))
    with Simulator(model) as sim:
        initial = read(sim, signals)
        sim.run(0.2)
        learned, stored = read(sim, signals), learned_state(sim, model)
    assert not all(map(np.array_equal, initial, learned))
    model, signals = build()
    for _ in range(2):
        restore_state(model, *stored)
        with Simulator(model) as sim:
            for found, expected in zip(read(sim, signals), learned, strict=True):
                np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-12)
            stored = learned_state(sim, model)
            sim.run(0.01)


def test_a_taught_connection_keeps_its_bounds(Simulator):
    def build():
        with nengo.Network() as model:
            a, b = nengo.Ensemble(20, 1), nengo.Ensemble(5, 1)
            weights, rule = np.full((5, 20), 1e-4), nc.LTPLTD()
            return model, nengo.Connection(
                a.neurons, b.neurons, transform=weights, learning_rule_type=rule
            )

    (header, arrays), (model, conn) = state(build()[0], 0.5), build()
    restore_state(model, header, arrays)
    with Simulator(model) as sim:
        weights = nc.learned_weights(sim, conn)
    np.testing.assert_array_equal(weights, arrays["0.learned.connection.weights"])
    assert weights.max() > 1.1e-4
    np.testing.assert_allclose(sim.data[conn.learning_rule].bounds, (0, 2e-4))


@pytest.mark.parametrize(
    "cells",
    [
        {"radius": 1.0},
        {"encoders": nengo.dists.Choice([[1]])},
        {"max_rates": nengo.dists.Uniform(50, 60)},
        {"neuron_type": nengo.LIFRate()},
        {"seed": 1},
        {"n_neurons": 21},
    ],
)
def test_cells_that_were_stated_otherwise_are_refused(cells):
    def build(**cells):
        with nengo.Network() as model:
            b = nengo.Ensemble(**{"n_neurons": 20, "dimensions": 1} | cells)
            nengo.Connection(nengo.Node(1), b, learning_rule_type=nengo.Voja())
        return model

    restore_state(build(**cells), *state(build(**cells)))
    with pytest.raises(nc.FileError, match=f"{next(iter(cells))}|encoders' shape"):
        restore_state(build(**cells), *state(build(radius=3)))


def pair(gains, labels=(None, None), networks=(None, None)):
    with nengo.Network() as model:
        model.circuits = []
        for gain, label, network in zip(gains, labels, networks, strict=True):
            with nengo.Network(network):
                model.circuits.append(nc.Microcomplex(1, 1, label=label))
                teach(model.circuits[-1], gain)
    return model


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (([1, 1], "ab"), ([1, 1], "ba")),
        (([1, 1], "aa", "xy"), ([1, 1], "aa", "yx")),
        (([1, -1],), ([-1, 1],)),
        (([1, 1],), ([1, 1], ["Microcomplex 2", "Microcomplex 1"])),
    ],
    ids=["label", "network", "wiring", "number"],
)
def test_swapped_circuits_find_their_own_weights(first, second):
    (header, arrays), model = state(pair(*first)), pair(*second)
    restore_state(model, header, arrays)
    seeds = [site["cells"]["granule"]["seed"] for site in header["sites"]]
    assert [cb.granule.seed for cb in model.circuits] == seeds[::-1]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("aa", "aa", "Label them 'a 1', 'a 2'"),
        ("ab", "ac", "holds Microcomplex 'a', Microcomplex 'b', but"),
    ],
)
def test_circuits_that_cannot_be_placed_are_refused(first, second, message):
    with pytest.raises(nc.FileError, match=message):
        restore_state(pair([1, 1], second), *state(pair([1, 1], first)))


def set_bias(cb):
    cb.mossy.bias = nengo.dists.Choice([0.4])


def read_out_cells(cb):
    nengo.Connection(cb.granule.neurons, cb.error, transform=np.zeros((1, 4000)))


def change_a_synapse(cb):
    cb.connections[0].synapse = 0.1


@pytest.mark.parametrize(
    ("other", "edit", "message"),
    [
        ({"n_granule": 4000}, None, "n_granule is 300 in the file and 4000 here"),
        ({"output_scale": 2}, None, r"output_scale is \[0.8\] in the file and \[2.0\]"),
        ({"physiology": nc.Physiology(granule_rate=5)}, None, "granule_rate is 7.0"),
        ({"seed": 4}, None, "seed is 3 in the file and 4 here"),
        ({"consolidation": 0.1}, None, "nuclear synapses"),
        ({"rule": nengo.PES()}, None, "the rule is a TaughtRule in the file"),
        ({"rule": nc.LTPLTD(bounds=(0, 1))}, None, "bounds"),
        ({**SMALL, "rule": nc.LTPLTD(mask=np.eye(40, 300))}, None, "mask"),
        ({}, set_bias, "mossy.bias is Choice"),
        ({}, read_out_cells, "4000 here, and <Connection .* depends on it"),
        ({}, change_a_synapse, "the synapse that was set .* would be lost"),
    ],
)
def test_a_different_network_is_named_and_left_alone(saved, other, edit, message):
    def values():
        parts = model.all_ensembles + model.all_nodes + model.all_connections
        return [id(getattr(part, name)) for part in parts for name in part.params]

    model = learner(**other)
    with model:
        edit and edit(model.cb)
    before = values()
    with pytest.raises(nc.FileError, match=message) as error:
        nc.load_weights(model, saved)
    assert "\n" not in str(error.value)
    assert values() == before


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("wiring.mossy to granule.sources", lambda a: a + 1000),
        ("wiring.mossy to granule.sources", lambda a: a[1:]),
        ("cells.purkinje.bias", lambda a: a[1:]),
        ("learned.parallel fibres.weights", lambda a: a * np.nan),
    ],
)
def test_damaged_arrays_are_refused(name, damage):
    header, arrays = state(learner(**SMALL))
    arrays[f"0.{name}"] = damage(arrays[f"0.{name}"])
    with pytest.raises(nc.FileError):
        restore_state(learner(), header, arrays)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, tmp_path, share):
    content = saved.read_bytes()
    (tmp_path / "cut.npz").write_bytes(content[: int(share * len(content))])
    with pytest.raises(nc.FileError, match="truncated"):
        nc.load_weights(learner(), tmp_path / "cut.npz")


def test_a_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", header=np.array([{}], dtype=object))
    with pytest.raises(nc.FileError, match="not a file of learned weights"):
        nc.load_weights(learner(), tmp_path / "pickled.npz")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fail(file, **_):
        file.write(b"half")
        raise OSError("disk full")

    path = tmp_path / "w.npz"
    path.write_text("earlier")
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(OSError, match="disk full"):
        errors(learner(**SMALL), 0.01, path)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["earlier"]
