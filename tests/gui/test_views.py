import re
from importlib import resources

import nengo
import numpy as np
import pytest

import nengo_cerebellum as nc
from nengo_cerebellum import gui
from nengo_cerebellum.gui.arms import _Synergy


def strokes(picture, colour):
    """The numbers in each of the picture's paths of this colour."""
    paths = re.findall(rf'd="([^"]+)" stroke="{colour}"', picture)
    return [np.array(re.findall(r"-?\d+", path), int) for path in paths]


@pytest.mark.parametrize(
    ("rule", "frozen"), [(None, 0), (None, 1), (nengo.PES(), 0)], ids=str
)
def test_the_circuit_shows_its_rates_and_what_it_learned(rule, frozen):
    with nengo.Network(seed=0) as model:
        cb = nc.Microcomplex(1, 1, n_granule=400, rule=rule)
        nengo.Connection(nengo.Node(0.5), cb.error)
        nengo.Connection(nengo.Node(frozen), cb.freeze, synapse=None)
        view = gui.circuit_view(model).output
        spikes = nengo.Probe(cb.purkinje.neurons)
    with nengo.Simulator(model, progress_bar=False) as view.sim:
        view.sim.run(0.6)
    picture = view._nengo_html_
    rate = re.search(r"Purkinje cells.*?>(\d+) Hz", picture)[1]
    assert int(rate) == pytest.approx(view.sim.data[spikes][-200:].mean(), rel=0.1)
    changed = strokes(picture, "#17b") + strokes(picture, "#e60")
    assert bool(changed) != frozen


def test_the_reaching_script_runs_without_a_cerebellum(tmp_path):
    script = (resources.files("nengo_cerebellum.models") / "reaching.py").read_text()
    names = {"__file__": tmp_path / "reaching.py"}
    exec(script.replace('models="both"', 'models="none"'), names)
    with nengo.Simulator(names["model"], progress_bar=False) as sim:
        sim.run(0.05)
    assert "There is none" in names["circuit"].output._nengo_html_


def test_a_far_target_stays_in_the_picture():
    view = _Synergy()
    view(0.0, np.append(np.zeros(12), [-5, 5, 5]))
    dots = strokes(view._nengo_html_, "#d22")
    assert len(dots) == 2
    assert all(0 < dot[0] < view.size[0] and 0 < dot[1] < view.size[1] for dot in dots)


def test_traces_keep_the_first_period_and_names_stay_text():
    with nengo.Network():
        view = gui.trace_view({"<b>": nengo.Node(0)}, 1).output
    for t in np.arange(1, 250) / 100:
        view(t, np.array([1.0 if t < 1 else 2.0]))
    first = strokes(view._nengo_html_, "#bbb")[1]
    (latest,) = strokes(view._nengo_html_, "#17b")
    assert latest[1::2].max() < first[1::2].min()
    assert "<b>" not in view._nengo_html_


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda node: gui.trace_view({"both": node}, 1), "signals"),
        (lambda node: gui.trace_view({}, 1), "signals"),
        (lambda node: gui.trace_view({"level": 3}, 1), "level"),
        (lambda node: gui.learning_curve(node, 1, signed=["one"]), "signed"),
        (lambda node: gui.learning_curve(node, 1, signed=True), "signed"),
        (gui.circuit_view, "network"),
        (gui.schema_view, "arm"),
    ],
)
def test_wrong_arguments_are_named(make, name):
    with nengo.Network(), pytest.raises(ValueError, match=name):
        make(nengo.Node([0, 0]))
