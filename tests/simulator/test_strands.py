import nengo
import numpy as np
import pytest

import nengo_cerebellum as nc
from nengo_cerebellum.simulator import threads


def two_circuits(scale=1.0):
    with nengo.Network(seed=0) as model:
        x = nengo.Node(nengo.processes.WhiteSignal(1, 3, 0.3 * scale))
        first, second = (nc.Microcomplex(1, 1, 500, 40) for _ in range(2))
        nengo.Connection(x, first.input, synapse=None)
        nengo.Connection(first.output, second.input, synapse=None)
        for cb in first, second:
            nengo.Connection(x, cb.error, transform=0.1, synapse=None)
            nengo.Probe(cb.granule.neurons), nengo.Probe(cb.output)
    return model


@pytest.fixture(autouse=True)
def always_helped(monkeypatch):
    monkeypatch.setattr(threads, "RETRY", 2)
    monkeypatch.setattr(threads, "WAKING", -1)


def test_circuits_run_side_by_side_as_they_do_in_turn():
    model = two_circuits()
    with nc.Simulator(model, progress_bar=False, threads=2) as sim:
        assert max(map(len, sim._program._sections())) >= 2
        sim.run(0.3)
    with nengo.Simulator(model, progress_bar=False, optimize=False) as reference:
        reference.run(0.3)
    for probe in model.probes:
        assert sim.data[probe].any()
        np.testing.assert_allclose(sim.data[probe], reference.data[probe], atol=1e-9)


def test_warnings_stay_on_the_callers_thread():
    with nc.Simulator(two_circuits(20), progress_bar=False, threads=2) as sim:
        shared = [section for section in sim._program._sections() if len(section) > 1]
        steps = [frame._owners[2] for part in shared[0] for frame in part]
        assert not any("monitor" in step.func.__module__ for step in steps)
        with pytest.warns(nc.RangeWarning):
            sim.run(1)
