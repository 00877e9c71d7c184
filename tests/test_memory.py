from types import SimpleNamespace

import nengo
import psutil
import pytest

import nengo_cerebellum as nc


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    memory = SimpleNamespace(available=100e6)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)


@pytest.mark.parametrize("cells", [(10**8, 200), (10, 100_000), (10**6, 4)])
def test_a_microcomplex_that_does_not_fit(cells):
    with (
        nengo.Network() as model,
        pytest.raises(MemoryError, match=r"B of memory, but 100\.0 MB is free\. Use"),
    ):
        nc.Microcomplex(1, 1, *cells)
    assert not model.networks


def test_microcomplexes_that_fit_only_one_at_a_time():
    with nengo.Network():
        with nengo.Network():
            nc.Microcomplex(1, 1, 60_000)
        with pytest.raises(MemoryError, match="with the 1 before it"):
            nc.Microcomplex(1, 1, 60_000)


def test_a_rule_whose_state_does_not_fit(Simulator):
    with nengo.Network() as model:
        nc.Microcomplex(1, 1, 20_000, 4, rule=nc.Covariance(), teaching_delay=2)
    with pytest.raises(MemoryError, match="shorter delay"):
        Simulator(model)


def test_a_run_whose_probes_do_not_fit():
    with nengo.Network() as model:
        probe = nengo.Probe(nengo.Node([0] * 1000), sample_every=0.1)
    with nc.Simulator(model, progress_bar=False) as sim:
        with pytest.raises(MemoryError, match=r"160\.0 MB .* `sample_every`"):
            sim.run(1000)
        sim.run(100)
    assert len(sim.data[probe]) == 1000
