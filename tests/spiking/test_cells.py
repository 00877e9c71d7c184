import nengo
import numpy as np
import pytest
from nengo.dists import Gaussian, Uniform
from nengo.processes import WhiteNoise

import nengo_cerebellum as nc
from nengo_cerebellum.spiking.cells import Cells
from nengo_cerebellum.spiking.projection import Projection
from nengo_cerebellum.spiking.transforms import EqualWeights


@pytest.mark.parametrize("dt", [0.001, 0.00025])
@pytest.mark.parametrize("tau_ref", [0, 0.002])
def test_rates_are_those_of_the_lif_equation(Simulator, dt, tau_ref):
    with nengo.Network(seed=0) as model:
        cells = Cells(70, Uniform(-1, 4), tau_ref=tau_ref)
        nengo.Connection(nengo.Node(0.3), cells, synapse=None)
        nengo.Connection(nengo.Node(np.linspace(0, 1, 70)), cells.neurons, synapse=None)
        spikes = nengo.Probe(cells.neurons)
    with Simulator(model, dt=dt) as sim:
        sim.run(2)
    current = sim.data[cells].bias + 0.3 + np.linspace(0, 1, 70)
    expected = cells.neuron_type.rates(current, 1, 0)[:, 0]
    np.testing.assert_allclose(
        sim.data[spikes].mean(axis=0), expected, atol=1, rtol=0.01
    )


def test_event_driven_synapses_act_as_dense_ones(Simulator):
    sources = np.random.default_rng(0).integers(20, size=(30, 4))
    dense = np.zeros((30, 20))
    np.add.at(dense, (np.arange(30)[:, None], sources), 0.004)
    with nengo.Network(seed=0) as model:
        pre = nengo.Ensemble(20, 1)
        by_events, by_matrix = Cells(30), Cells(30)
        Projection(pre, by_events, sources, 4, 0.004)
        nengo.Connection(pre.neurons, by_matrix.neurons, transform=dense)
        count = nengo.Connection(
            pre.neurons,
            nengo.Node(size_in=1),
            transform=EqualWeights((1, 20), 2),
            synapse=None,
        )
        probes = [
            nengo.Probe(x)
            for x in (by_events.neurons, by_matrix.neurons, pre.neurons, count)
        ]
    with Simulator(model) as sim:
        sim.run(2)
    events, matrix, spikes, counted = (sim.data[p] for p in probes)
    assert matrix.mean() > 10
    np.testing.assert_allclose(events.mean(axis=0), matrix.mean(axis=0), atol=1.5)
    np.testing.assert_allclose(counted[:, 0], 2 * spikes.sum(axis=1))


@pytest.mark.parametrize(
    "kind",
    [
        nengo.LIF(),
        nengo.LIF(min_voltage=-1, amplitude=0.5),
        nengo.AdaptiveLIF(),
        nengo.Izhikevich(),
        nengo.SpikingRectifiedLinear(),
        nengo.RegularSpiking(nengo.LIFRate()),
    ],
)
def test_type_gain_and_bias_act_as_in_an_ensemble(kind):
    tuning = {"gain": np.linspace(1, 30, 20), "bias": np.linspace(2, -1, 20)}
    with nengo.Network(seed=0) as model:
        pre = Cells(5, 3.0)
        ours = Cells(20, neuron_type=kind, **tuning)
        theirs = nengo.Ensemble(
            20, 1, encoders=np.ones((20, 1)), neuron_type=kind, **tuning
        )
        Projection(pre, ours, np.tile(np.arange(5), (20, 1)), 5, 0.001)
        nengo.Connection(pre.neurons, theirs.neurons, transform=np.full((20, 5), 0.001))
        probes = []
        for cells in (ours, theirs):
            nengo.Connection(nengo.Node(0.3), cells, synapse=None)
            nengo.Connection(nengo.Node(np.full(20, 0.2)), cells.neurons, synapse=None)
            probes += [
                nengo.Probe(cells.neurons, a, synapse=0.01) for a in ("input", "output")
            ]
    with nc.Simulator(model, progress_bar=False) as sim:
        sim.run(2)
    current, rate, their_current, their_rate = (
        sim.data[p].mean(axis=0) for p in probes
    )
    assert their_rate.mean() > 10
    np.testing.assert_allclose(current, their_current, rtol=0.01)
    np.testing.assert_allclose(rate, their_rate, rtol=0.04, atol=1.5)


def noisy_input(noise, seed=0):
    with nengo.Network(seed=0) as model:
        cells = Cells(150, 0.5, gain=3.0, noise=noise)
        probes = nengo.Probe(cells.neurons, "input"), nengo.Probe(cells.neurons)
    with nc.Simulator(model, seed=seed, progress_bar=False) as sim:
        sim.run(4)
    return [sim.data[probe] for probe in probes]


def test_white_noise_is_gaussian_and_independent():
    current, spikes = noisy_input(WhiteNoise(Gaussian(0.01, 0.1)))
    z = ((current - 0.5) * np.sqrt(0.001) - 0.01) / 0.1
    assert [z.mean(), z.std(), np.mean(z**4) / 3] == pytest.approx([0, 1, 1], abs=0.02)
    assert np.mean(abs(z) > 3) == pytest.approx(0.0027, rel=0.2)
    pairs = np.corrcoef(np.hstack([z[1:], z[:-1]]).T)[np.triu_indices(300, 1)]
    assert pairs.std() == pytest.approx(len(z) ** -0.5, rel=0.05)
    assert abs(pairs).max() < 0.08
    assert spikes.mean() > 5  # the mean input is below the threshold


@pytest.mark.parametrize("dist", [Gaussian(0, 4), Uniform(-7, 7)])
def test_noise_follows_its_own_seed_or_the_simulators(dist):
    own, free = (WhiteNoise(dist, scale=False, seed=seed) for seed in (1, None))
    assert noisy_input(own)[0].std() == pytest.approx(4, rel=0.02)
    assert np.array_equal(noisy_input(own, 0)[1], noisy_input(own, 1)[1])
    assert not np.array_equal(noisy_input(free, 0)[1], noisy_input(free, 1)[1])


def test_a_delayed_projection_closes_a_loop_and_passes_on_whole_spikes(Simulator):
    with nengo.Network(seed=0) as model:
        pre = Cells(1, 1500.0, neuron_type=nengo.SpikingRectifiedLinear())
        prompt, late = Cells(1), Cells(1)
        Projection(pre, prompt, [[0]], 1, 0.001)
        Projection(pre, late, [[0]], 1, 0.001, delayed=True)
        Projection(late, pre, [[0]], 1, 0.0)
        total = nengo.Node(size_in=1)
        nengo.Connection(pre.neurons, total, transform=EqualWeights((1, 1), 0.001))
        probes = [nengo.Probe(cells.neurons, "input") for cells in (prompt, late)]
        probes.append(nengo.Probe(total))
    with Simulator(model) as sim:
        sim.run(0.1)
    first, second, summed = (sim.data[probe] for probe in probes)
    np.testing.assert_allclose(first[:-1], second[1:], atol=1e-6)
    assert [first[50:].mean(), summed[50:].mean()] == pytest.approx(
        [1.5, 1.5], rel=0.01
    )
