"""Each kernel, merger and shortcut gives what Nengo's own operators do."""

import gc
import pickle
from contextlib import suppress
from functools import partial

import nengo
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nengo.dists import Gaussian
from nengo.exceptions import SimulatorClosed
from ordinary_models import HELD_OUT, TUNED_ON, bare, drive, network, pictures

import nengo_cerebellum as nc
from nengo_cerebellum.simulator.operators import elementary


def agree(model, use=lambda sim: sim.run_steps(40), **settings):
    """Our simulator, after ``use`` has led both to the same probed data."""
    with (
        nengo.Simulator(model, progress_bar=False, optimize=False) as theirs,
        nc.Simulator(model, progress_bar=False, **settings) as ours,
    ):
        use(theirs), use(ours)
    for probe in model.all_probes:
        expected = theirs.data[probe]
        tolerance = 1e-9 * abs(expected).max()
        np.testing.assert_allclose(ours.data[probe], expected, 0, tolerance)
    assert any(ours.data[probe].any() for probe in model.all_probes)
    return ours


@given(st.floats(-700, 700), st.floats(1e-300, 1e300))
def test_elementary_functions(x, y):
    ours = elementary.exp(x), elementary.expm1(x), elementary.log(y)
    np.testing.assert_allclose(ours, [np.exp(x), np.expm1(x), np.log(y)], rtol=1e-13)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Number of eval_points", "ignore:Duplicate")
@pytest.mark.parametrize(
    "name", sorted({*TUNED_ON, *HELD_OUT} - {"2,000 LIF ensembles"})
)
def test_ordinary_models_agree(name):
    ours = agree(network((TUNED_ON | HELD_OUT)[name]), threads=2)
    assert bool(ours.fallbacks) == ("Python" in name or name == "swarm")


@pytest.mark.slow
@settings(max_examples=40)
@given(st.data())
def test_convolutions(data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    kind, last = pick(nengo.Convolution, nengo.ConvolutionTranspose), pick(True, False)
    sides = [pick(5, 8) for _ in range(pick(1, 2))]
    conv = kind(
        pick(4, 16),
        (*sides, 4) if last else (4, *sides),
        kernel_size=[pick(1, 2, 3) for _ in sides],
        strides=[pick(1, 2) for _ in sides],
        padding=pick("same", "valid"),
        channels_last=last,
        **({"groups": pick(1, 2, 4)} if kind is nengo.Convolution else {}),
    )
    with nengo.Network(seed=0) as model:
        image = np.sin(np.arange(conv.size_in) + 1.0)
        image *= np.arange(conv.size_in) % pick(1, 7) == 0  # dense, or sparse
        result = nengo.Node(size_in=conv.size_out)
        nengo.Connection(nengo.Node(image + 0), result, transform=conv, synapse=None)
        nengo.Connection(nengo.Node(1), result[0], synapse=None)
        nengo.Probe(result)
    assert not agree(model, lambda sim: sim.run_steps(2)).fallbacks


def test_izhikevich_cells_and_a_voltage_above_threshold():
    with nengo.Network(seed=0) as model:
        high = nengo.LIF(initial_state={"voltage": nengo.dists.Uniform(0, 2)})
        for cells in bare(20, nengo.Izhikevich(), 10), bare(20, high, 3):
            drive(cells)
            nengo.Probe(cells, "voltage")
    assert not agree(model).fallbacks


RULES = {
    "PES": nengo.PES(1e-3),
    "RLS": nengo.RLS(),
    "Voja": nengo.Voja(),
    "BCM": nengo.BCM(1e-8),
    "Oja": nengo.Oja(1e-5),
    "both": [nengo.BCM(1e-8), nengo.Oja(1e-5)],
}


@pytest.mark.parametrize("look", ["never", "probe", "delta", "weights", "pickle"])
@pytest.mark.parametrize("name", RULES)
def test_a_rule_agrees_however_its_change_is_looked_at(name, look):
    with nengo.Network(seed=0) as model:
        pre, post = (nengo.Ensemble(n, 2, n_eval_points=50) for n in (21, 18))
        solver = nengo.solvers.LstsqL2(weights=name in ("BCM", "Oja", "both"))
        conn = nengo.Connection(
            pre, post, solver=solver, learning_rule_type=RULES[name]
        )
        rule = conn.learning_rule[1] if name == "both" else conn.learning_rule
        source = drive(pre)
        if name in ("PES", "RLS"):
            nengo.Connection(source, rule)
        nengo.Probe(post.neurons, "input")
        if look == "probe":
            nengo.Probe(rule, "delta")

    def use(sim):
        sim.run_steps(9)
        sim.reset()
        sim.run_steps(25)
        sig = sim.model.sig
        if look == "delta":
            sim.signals[sig[rule]["delta"]] *= 30
        elif look == "weights":
            learned = sig[post]["encoders"] if name == "Voja" else sig[conn]["weights"]
            sim.signals[learned][::2] = 0
        elif look == "pickle":
            twin = pickle.loads(pickle.dumps(sim))
        sim.run_steps(25)
        if look == "pickle":
            with twin:
                twin.run_steps(25)
            copied, own = (s.data[s.model.probes[0]] for s in (twin, sim))
            np.testing.assert_allclose(copied, own, atol=1e-11)

    assert not agree(model, use).fallbacks


class Scaled(nengo.RectifiedLinear):
    calls = 0

    def __init__(self, scale=1):
        super().__init__()
        self.scale = scale  # which Nengo does not compare

    def step(self, dt, J, output):
        Scaled.calls += 1
        output[...] = self.scale * np.maximum(J, 0)


class Normalised(Scaled):
    def step(self, dt, J, output):
        super().step(dt, J - J.mean(), output)


class Capped(Scaled):
    def step(self, dt, J, output):
        super().step(dt, J * min(1, 300 / abs(J).mean()), output)


def layer(*kinds):
    with nengo.Network(seed=0) as model:
        for seed, kind in enumerate(kinds):
            cells = bare(5 + seed, kind)
            drive(cells, seed)
            nengo.Probe(cells[1:])
    return model


@pytest.mark.parametrize(
    ("kinds", "optimize", "calls"),
    [
        ([Scaled(), Scaled(), Scaled()], True, 1),
        ([Scaled(), Scaled(), Scaled()], False, 3),
        ([Scaled(), Scaled(2), Scaled()], True, 2),
        ([Normalised()] * 3, True, 3),
        ([Capped()] * 3, True, 3),
    ],
)
def test_neurons_in_python_are_merged_where_that_is_the_same(kinds, optimize, calls):
    def use(sim):
        sim.run_steps(20)
        Scaled.calls = 0
        sim.step()

    assert len(agree(layer(*kinds), use, optimize=optimize).fallbacks) == 3
    assert Scaled.calls == calls


def test_a_users_kernel_serves_a_type_and_the_subclasses_that_keep_its_step():
    class Own(Scaled): ...

    class Heir(Own): ...

    class Rebel(Own):
        def step(self, dt, J, output):
            output[...] = J

    @nc.kernel
    def rectify(J, output, scale):
        for i in range(J.size):
            output[i] = scale * max(J[i], 0)

    nc.register_kernel(Own)(
        lambda own, dt, *arrays: partial(rectify, *arrays, own.scale)
    )
    [slow] = agree(layer(Own(2), Heir(3), Rebel())).fallbacks
    assert type(slow.neurons) is Rebel
    with pytest.raises(nengo.exceptions.ValidationError, match="subclass of"):
        nc.register_kernel(nengo.PES)


def test_functions_run_in_nengos_order_and_see_the_simulator_as_there():
    seen, running = [], []
    with nengo.Network(seed=0) as model:
        for k in range(6):

            def note(t, x, k=k):
                sim = running[-1]
                seen.append((k, t, sim.n_steps, sim.time, len(sim.data[probe])))

            cells = nengo.Ensemble(10, 1, n_eval_points=20)
            source = cells if k % 2 else nengo.Node(1)
            nengo.Connection(source, nengo.Node(note, 1, 0), synapse=None)
        probe = nengo.Probe(pictures(2))
    agree(model, lambda sim: (running.append(sim), sim.run_steps(30)))
    assert seen[:180] == seen[180:]


def test_a_reset_reads_a_schedule_and_a_learning_rate_again():
    schedule = nengo.processes.Piecewise({0: 0.1})
    with nengo.Network(seed=0) as model:
        cells, out = bare(5, nengo.LIF(), 9), nengo.Node(size_in=1)
        rule = nengo.PES()
        conn = nengo.Connection(
            cells, out, transform=[[0] * 5], learning_rule_type=rule
        )
        nengo.Connection(nengo.Node(schedule), conn.learning_rule)
        nengo.Probe(out)

    def use(sim):
        schedule.data[0][:] = 0.7
        next(
            op for op in sim.step_order if hasattr(op, "learning_rate")
        ).learning_rate = 1
        sim.reset()
        sim.run_steps(30)

    agree(model, use)


def test_probes_lose_nothing_when_the_clock_is_set_back():
    with nengo.Network() as model:
        nengo.Probe(pictures(3000), sample_every=0.005)

    def use(sim):
        for _ in range(20):
            sim.signals[sim.model.step] = 4
            sim.step()

    assert len(agree(model, use).data[model.probes[0]]) == 20


@pytest.mark.parametrize("method", ["close", "reset"])
def test_a_node_may_close_or_reset_its_simulator(method):
    calls = []

    def meddle(t):
        calls.append(t)
        if len(calls) == 300:
            getattr(sim, method)()
            gc.collect()

    with nengo.Network() as model:
        nengo.Node(meddle, size_out=0)
        nengo.Probe(nengo.Node(nengo.processes.Piecewise({0: 1})), synapse=0.01)
    with nc.Simulator(model, progress_bar=False) as sim, suppress(SimulatorClosed):
        sim.run(1)
    assert np.all(sim.data[model.probes[0]][-9:] > 0.99)


def large(rule=None):
    with nengo.Network(seed=0) as model:
        cells = [bare(size, nengo.LIF(), 1.5) for size in (600, 9000, 700, 20)]
        nengo.Connection(cells[0], cells[2], transform=Gaussian(0, 1e-4))
        conn = nengo.Connection(
            cells[1],
            cells[3],
            transform=Gaussian(0, 1e-5),
            learning_rule_type=rule,
        )
        nengo.Connection(cells[3], cells[2][:20], transform=1e-3)
        nengo.Probe(cells[2], "input", sample_every=0.05)
    return model, cells, conn


def test_the_number_of_threads_changes_no_bit():
    model, _, _ = large(nengo.Oja())
    results = []
    for threads in (1, 2, 3):
        with nc.Simulator(model, progress_bar=False, threads=threads) as sim:
            sim.run(0.6)
        results.append(sim.data[model.probes[0]].tobytes())
    assert len(set(results)) == 1
    agree(model, lambda sim: sim.run(0.1), threads=2)


def test_a_rule_of_the_wrong_shape_is_refused_as_in_nengo():
    with nengo.Network() as model:
        pre, post = bare(5, nengo.LIF()), bare(9, nengo.LIF())
        rule = nengo.Oja()
        nengo.Connection(
            pre, post[:2], transform=Gaussian(0, 1), learning_rule_type=rule
        )
    with nc.Simulator(model) as sim, pytest.raises(ValueError, match="broadcast"):
        sim.step()


def test_an_error_on_any_thread_stops_the_run():
    model, cells, _ = large()
    with model:
        late = nengo.processes.PresentInput([[0], [np.nan]], 0.5)
        nengo.Connection(nengo.Node(late), cells[1][-1], synapse=None)
    with nc.Simulator(model, progress_bar=False, threads=2) as sim:
        with pytest.raises(nengo.exceptions.SimulationError, match="diverges"):
            sim.run(1)
        assert sim.n_steps == 500
