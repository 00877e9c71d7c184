from pathlib import Path

import nengo
import numpy as np
import pytest

import nengo_cerebellum as nc


def learner(seed=None, frozen=False, **circuit):
    """Learns to square a sine."""
    x = np.sin(2 * np.pi * np.arange(2000) / 2000)[:, None]
    with nengo.Network(seed=seed) as model:
        model.cb = cb = nc.Microcomplex(
            1, 1, **{"n_granule": 300, "n_purkinje": 40, **circuit}
        )
        signal = nengo.Node(
            nengo.processes.PresentInput(np.hstack([x, x**2 - 0.5]), 0.001)
        )
        nengo.Connection(signal[0], cb.input)
        nengo.Connection(signal[1], cb.error, transform=-1)
        nengo.Connection(cb.output, cb.error)
        if frozen:
            nengo.Connection(nengo.Node(1), cb.freeze, synapse=None)
        model.error = nengo.Probe(cb.error, synapse=0.05)
    return model


def final_error(model, seconds=2, save=None, Simulator=nc.Simulator):
    with Simulator(model, progress_bar=False) as sim:
        sim.run(seconds)
        if save:
            nc.save_weights(sim, model, save)
    return np.sqrt(np.square(sim.data[model.error][-1700:]).mean())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "learned.npz"
    final_error(learner(seed=3), 30, path)
    return path


@pytest.mark.parametrize(
    "circuit",
    [{}, {"consolidation": 0.1}, {"rule": nengo.PES(1e-2)}, {"rule": nc.Covariance()}],
)
def test_an_unseeded_model_with_other_connections_goes_on(Simulator, tmp_path, circuit):
    trained = final_error(learner(seed=3, **circuit), 30, tmp_path / "w")
    model = learner(frozen=True, **circuit)
    nc.load_weights(model, tmp_path / "w")
    assert final_error(model, Simulator=Simulator) < trained + 0.03
    assert final_error(learner(seed=3, frozen=True, **circuit)) > 2 * (trained + 0.03)


def test_a_file_of_format_1_still_opens():
    model = learner(frozen=True)
    nc.load_weights(model, Path(__file__).with_name("weights_format_1.npz"))
    assert final_error(model) < 0.1


def test_users_own_learning_connections_are_kept_too(Simulator, tmp_path):
    def build():
        with nengo.Network() as model:
            a, b = nengo.Ensemble(20, 1), nengo.Ensemble(5, 1)
            decoded = nengo.Connection(
                a, b, transform=0.5, learning_rule_type=nengo.PES()
            )
            taught = nengo.Connection(
                a.neurons,
                b.neurons,
                transform=np.full((5, 20), 1e-4),
                learning_rule_type=nc.LTPLTD(),
            )
            nengo.Connection(nengo.Node(1), decoded.learning_rule)
        return model, (decoded, taught)

    model, before = build()
    with Simulator(model) as first:
        first.run(0.5)
        nc.save_weights(first, model, tmp_path / "w.npz")
        learned = [nc.learned_weights(first, conn) for conn in before]
    model, after = build()
    nc.load_weights(model, tmp_path / "w.npz")
    with nc.Simulator(model, progress_bar=False) as second:
        for conn, weights in zip(after, learned, strict=True):
            np.testing.assert_array_equal(nc.learned_weights(second, conn), weights)
    np.testing.assert_array_equal(
        *(s.data[c[0].pre].gain for s, c in ((first, before), (second, after)))
    )
    np.testing.assert_array_equal(
        *(
            s.model.params[c[1].learning_rule].bounds
            for s, c in ((first, before), (second, after))
        )
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"n_granule": 301}, "n_granule is 300 in the file and 301 here"),
        ({"output_scale": 2}, r"output_scale is \[1.0\] in the file and \[2.0\] here"),
        ({"seed": 4}, "its seed is 3 and this model's is 4"),
        ({"consolidation": 0.1}, "nuclear synapses"),
        ({"rule": nengo.PES()}, "shape is"),
    ],
)
def test_a_different_network_is_named_and_left_alone(saved, other, message):
    model = learner(**other)
    transform = model.cb.parallel_fibres.transform
    with pytest.raises(nc.FileError, match=message):
        nc.load_weights(model, saved)
    assert model.cb.parallel_fibres.transform is transform
    assert model.cb.granule.seed is None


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
        final_error(learner(), 0.01, path)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["earlier"]
