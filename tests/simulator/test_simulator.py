import os
import signal
import threading

import nengo
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nengo.processes import (
    FilteredNoise,
    Piecewise,
    PresentInput,
    WhiteNoise,
    WhiteSignal,
)

import nengo_cerebellum as nc

NEURONS = [
    nengo.LIF(),
    nengo.LIF(tau_ref=0.0005, min_voltage=-1, amplitude=2),
    nengo.LIFRate(),
    nengo.RectifiedLinear(),
    nengo.SpikingRectifiedLinear(),
    nengo.Sigmoid(),
    nengo.Tanh(),
    nengo.RegularSpiking(nengo.Tanh()),
    nengo.LIF(tau_rc=0.005),
    nengo.AdaptiveLIF(inc_n=0.5, tau_n=0.05),
    nengo.AdaptiveLIFRate(inc_n=0.5, tau_n=0.05),
    nengo.PoissonSpiking(nengo.Tanh(tau_ref=2e-5)),  # means on both sides of 10
    nengo.StochasticSpiking(nengo.Tanh(tau_ref=5e-4), amplitude=2),
    nengo.Direct(),
]
SYNAPSES = [
    nengo.Lowpass(0.005),
    nengo.Lowpass(0),
    nengo.Alpha(0.01),
    nengo.LinearFilter([0.002, 1], [0.01, 1]),
    nengo.Triangle(0.005),
    nc.Delay(0.004),
]
INPUTS = [
    WhiteSignal(0.08, high=50),
    WhiteNoise(scale=False),
    WhiteNoise(nengo.dists.Uniform(-0.01, 0.03)),
    WhiteNoise(nengo.dists.Exponential(0.01)),
    FilteredNoise(nengo.Alpha(0.005), nengo.dists.Gaussian(0.01, 0.03), seed=3),
    PresentInput([[0.1, -0.5], [0.7, 0.2], [0, 0]], 0.007),
    Piecewise({0.01: [1, -1], 0.05: [0, 0.5]}),
    Piecewise({0.0105: [1, -1], 0.05: [0, 0.5], 0.07: [1, 1]}, "linear"),
    lambda t: [np.sin(50 * t), t],
]
SLICES = [slice(None), slice(None, None, -1), [1, 0], 0]


@st.composite
def networks(draw):
    def pick(options):
        return draw(st.sampled_from(options))

    rng = np.random.default_rng(draw(st.integers(0, 99)))
    with nengo.Network(seed=draw(st.integers(0, 99))) as model:
        parts = [nengo.Node(pick(INPUTS), size_out=2)]
        kinds = [pick(NEURONS), pick(NEURONS)]
        for _ in range(draw(st.integers(1, 4))):
            cells = nengo.Ensemble(
                pick([8, 30]),
                2,
                neuron_type=pick(kinds),
                noise=pick([None, None, WhiteNoise(nengo.dists.Gaussian(0, 0.01))]),
                n_eval_points=100,
                intercepts=nengo.dists.Uniform(-0.9, 0.5),
            )
            where = pick(SLICES)
            nengo.Connection(
                pick(parts)[where], cells[where], synapse=pick([None, *SYNAPSES])
            )
            parts.append(cells)
            transform = pick([0.5, [0.3, -0.3], rng.normal(0, 0.3, (2, 2))])
            loop = nengo.Connection(
                cells, pick(parts[1:]), transform=transform, synapse=pick(SYNAPSES)
            )
            nengo.Probe(
                cells, synapse=pick(SYNAPSES), sample_every=pick([None, 0.0035])
            )
            if not isinstance(cells.neuron_type, nengo.Direct):
                sparse = nengo.Sparse(
                    (2, cells.n_neurons), [[0, 1], [1, 5]], [1e-3, -1e-3]
                )
                nengo.Connection(cells.neurons, cells, transform=sparse)
                nengo.Probe(cells.neurons[::2])
                if draw(st.booleans()):
                    loop.learning_rule_type = nengo.PES()
                    nengo.Connection(parts[0], loop.learning_rule)
                    nengo.Probe(loop, "weights", sample_every=0.02)
    return model


@settings(max_examples=60)
@given(networks(), st.integers(0, 2))
def test_random_networks_agree_with_nengo(model, again):
    with (
        nengo.Simulator(model, progress_bar=False, optimize=False) as reference,
        nc.Simulator(model, progress_bar=False) as ours,
    ):
        if again:
            for sim in (reference, ours):
                sim.run_steps(7)
                sim.reset(seed=sim.seed + again - 1)
        reference.run(0.1)
        ours.run(0.04)
        ours.step()
        ours.run_steps(59)
    np.testing.assert_array_equal(ours.trange(), reference.trange())
    for probe in model.probes:
        np.testing.assert_allclose(
            ours.data[probe], reference.data[probe], atol=1e-8, strict=True
        )


def test_the_reaching_loop_needs_no_python():
    with nc.Simulator(nc.ReachingTask(nc.centre_out(1)), progress_bar=False) as sim:
        assert not sim.fallbacks


def test_only_the_users_own_code_falls_back():
    class Doubled(nengo.RectifiedLinear):
        def step(self, dt, J, output):
            output[:] = 2 * np.maximum(J, 0)

    with nengo.Network() as model:
        cells = nengo.Ensemble(
            1, 1, neuron_type=Doubled(), gain=[1], bias=[0], encoders=[[1]]
        )
        nengo.Connection(nengo.Node(lambda t: 3), cells, synapse=None)
        probe = nengo.Probe(cells.neurons)
    with nc.Simulator(model, progress_bar=False) as sim:
        sim.run(0.01)
    assert [type(op).__name__ for op in sim.fallbacks] == ["SimPyFunc", "SimNeurons"]
    assert (sim.data[probe] == 6).all()


@pytest.mark.parametrize(
    "source", [WhiteSignal(1, 5, seed=0), np.sin], ids=["compiled", "python"]
)
def test_ctrl_c_stops_after_a_whole_step_and_the_run_can_go_on(source, ctrl_c):
    with nengo.Network(seed=0) as model:
        cells = nengo.Ensemble(500, 1)
        nengo.Connection(nengo.Node(source), cells)
        probe = nengo.Probe(cells, synapse=0.01)
    with nc.Simulator(model, progress_bar=False) as sim:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            sim.run(1e6)
        assert len(sim.data[probe]) == len(sim.trange()) > 0
        sim.run(0.05)
        interrupted, steps = sim.data[probe], sim.n_steps
        sim.reset()
        sim.run_steps(steps)
    np.testing.assert_array_equal(interrupted, sim.data[probe])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_probes_outgrow_their_buffer_and_can_be_emptied_as_the_gui_does():
    with nengo.Network() as model:
        probe = nengo.Probe(
            nengo.Node(PresentInput(np.arange(7000.0).reshape(7, -1), 0.001))
        )
    with nc.Simulator(model, progress_bar=False) as sim:
        sim.run(1)
        np.testing.assert_array_equal(sim.data[probe][:, 0], np.arange(1000) % 7 * 1000)
        del sim.data.raw[probe][:]
        sim.step()
        assert [row[0] for row in sim.data.raw[probe][:]] == [6000]
