import nengo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nengo_cerebellum as nc
from nengo_cerebellum.spiking import parts


def learn():
    with nengo.Network(seed=0) as model:
        cb = nc.Microcomplex(1, 1, n_granule=2000, n_purkinje=20, teaching_delay=0.03)
        cb.granule.noise = nengo.processes.WhiteNoise(nengo.dists.Gaussian(0, 0.01))
        nengo.Connection(nengo.Node(nengo.processes.WhiteSignal(1, 3, 0.3)), cb.input)
        spikes, sent = nengo.Probe(cb.granule.neurons), nengo.Probe(cb.parallel_fibres)
    with nc.Simulator(model, progress_bar=False) as sim:
        sim.run(0.5)
        return (
            sim.data[spikes],
            sim.data[sent],
            nc.learned_weights(sim, cb.parallel_fibres),
        )


def test_a_circuit_in_parts_is_the_same_circuit(monkeypatch):
    whole = learn()
    monkeypatch.setattr(parts, "FEWEST_CELLS", 500)
    assert parts.cut(2000).parts == 4
    spikes, sent, weights = learn()
    assert spikes.mean() > 3
    np.testing.assert_array_equal(spikes, whole[0])
    np.testing.assert_allclose(sent, whole[1], rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(weights, whole[2], rtol=1e-3)
    assert weights.std() > 0.003 * weights.mean()


@pytest.mark.parametrize("size", [1, 19_999, 20_000, 40_001, 160_001, 10**7])
def test_parts_cover_all_cells_and_none_is_empty(size):
    count, cells = parts.cut(size)
    assert (count - 1) * cells < size <= count * cells


@given(st.lists(st.integers(0, 30)), st.integers(0, 30), st.integers(0, 30))
def test_within_finds_what_numpy_does(cells, first, end):
    listed = np.array([99, *sorted(cells)], np.int32)
    expected = 1 + np.searchsorted(listed[1:], [first, end])
    assert parts.within(listed, 1, listed.size, first, end) == tuple(expected)
