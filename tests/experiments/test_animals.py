import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nengo.exceptions import ValidationError
from typer.testing import CliRunner

import nengo_cerebellum as nc
from nengo_cerebellum.cerebellum import firing
from nengo_cerebellum.cli.app import app
from nengo_cerebellum.experiments.shipped import ANIMALS

OPTO = """
task = "eyeblink"
seconds = 1
groups = ["wild", "mutant"]
mutants.mutant.pause = 0

[[phases]]
name = "pairing"
trials = 4
probe_every = 2

[[phases]]
name = "light"
trials = 2
rest = 0.5
silence = { population = "purkinje", window = [0, 0.2] }
stimulate = { population = "olive", window = [0.4, 0.5], rate = 20 }
"""


def protocol(folder, text=OPTO):
    (folder / "p.toml").write_text(text)
    return nc.read_animal_protocol(folder / "p.toml")


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return nc.record_animals(protocol(tmp_path_factory.mktemp("p")), 1, cores=1)


@pytest.mark.slow
def test_a_protocol_silences_stimulates_and_mutates(recordings):
    wild, mutant = recordings
    assert wild.table.catch.tolist() == [False, True, False, True, False, False]
    for cell in wild.spikes["purkinje"]:
        trial, time = wild.aligned("purkinje", cell)
        assert set(trial[(time > 0.002) & (time < 0.198)]) == {0, 1, 2, 3}
        trial, time = wild.aligned("olive", cell)
        assert {0.4, 0.45} <= set(time[trial == 5].round(3))
    pauses = [
        firing.pause(*([*r.spikes[name].values()] for name in ("purkinje", "olive")))
        for r in (wild, mutant)
    ]
    assert pauses[0] > 1.5 * pauses[1]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_elephant_reads_the_spikes_and_agrees(recordings):
    from elephant import statistics

    segment = nc.to_neo(recordings).segments[0]
    trains = segment.filter(population="purkinje")
    ours = list(recordings[0].spikes["purkinje"].values())
    theirs = [statistics.cv2(np.diff(train.magnitude)) for train in trains]
    assert np.median(theirs) == pytest.approx(firing.cv2(ours))
    assert statistics.mean_firing_rate(trains[0]).item() == pytest.approx(
        ours[0].size / 6
    )
    assert segment.events[0].times.magnitude == pytest.approx(0.3 + np.arange(6))


def test_probes_and_runs_export_to_neo(tmp_path):
    [train] = nc.to_neo({"a": [[0], [500], [1000]]}, dt=0.002).segments[0].spiketrains
    assert train.magnitude == pytest.approx([0.004, 0.006, 0.006])
    with pytest.raises(ValidationError, match="unfiltered"):
        nc.to_neo({"a": [[3.0]]})
    task = protocol(tmp_path, OPTO[: OPTO.rindex("[[")]).build("wild", 0)
    with nc.Simulator(task, progress_bar=False) as sim:
        run = task.record(sim, watch=nc.Watch([0], None, ["golgi"], (0, 0.2)))
    spikes = run.activity[0]["cerebellum"].spikes["golgi"]
    for train in nc.to_neo(run).segments[0].spiketrains:
        own = spikes.times[spikes.cell == train.annotations["cell"]]
        np.testing.assert_array_equal(train.magnitude, own)
    assert spikes.cell.size > 50


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"eyeblink"', '"Eyelid"', "Did you mean 'eyeblink'"),
        ("mutant.pause", "mutant.paws", "Did you mean 'pause'"),
        ("pause = 0", "pause = 5", "pause: Must be a number"),
        ("mutants.mutant", "mutants.other", "no group 'other'"),
        ("probe_every = 2", "gain = 2", "no field 'gain'"),
        ("probe_every = 2", "intervals = [0.9]", "over 1.35 seconds"),
        ("[0, 0.2]", "[0, 2]", "within -0.3 and 0.7 s"),
        ('"purkinje"', '"Purkinje cells"', "Did you mean 'purkinje'"),
    ],
)
def test_a_wrong_protocol_is_refused(old, new, message, tmp_path):
    with pytest.raises(nc.ProtocolError, match=message):
        nc.record_animals(protocol(tmp_path, OPTO.replace(old, new)))


def test_the_docs_protocol_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/physiology.md").read_text("utf-8")
    documented = protocol(tmp_path, page.split("```toml")[1].split("```")[0])
    assert documented.build("no LTD", 0).circuits["cerebellum"].physiology.ltd == 0


@pytest.mark.parametrize("name", ANIMALS)
def test_shipped_protocols_are_read_by_their_own_reader(name):
    assert nc.read_animal_protocol(name).measures
    with pytest.raises(nc.ProtocolError, match="read_animal_protocol"):
        nc.read_protocol(name)


@pytest.mark.slow
def test_the_command_writes_a_report_and_spikes(tmp_path):
    words = ["experiment", "saccade", "--subjects", "1", "--out", str(tmp_path)]
    for change in "baseline.trials=2", "adaptation.trials=25", "washout.trials=2":
        words += ["--set", change]
    result = CliRunner().invoke(app, [*words, "--set", "target_deg=15", "--cores", "1"])
    assert result.exit_code == 0, result.output
    trials = pd.read_csv(tmp_path / "trials.csv")
    gains = trials[trials.trial == 27].set_index("group").gain
    assert gains["back"] < 0.9 < 1.1 < gains["on"]
    assert "Firing against recordings" in (tmp_path / "report.html").read_text("utf-8")
    assert (
        json.loads((tmp_path / "run.json").read_text())["protocol"]["target_deg"] == 15
    )
    block = nc.to_neo(tmp_path / "spikes.npz")
    assert [segment.name for segment in block.segments] == ["back", "on"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "gain"), [("gain = -0.5", -0.5), ("gain = 2\nfrozen = true", 1)]
)
def test_the_reflex_reverses_and_keeps_that_over_a_rest(condition, gain, tmp_path):
    trials = 50 if gain < 0 else 8
    text = f"""task = "vor"\nfrequency = 0.8
    [[phases]]\nname = "training"\ntrials = {trials}\n{condition}
    [[phases]]\nname = "test"\ntrials = 3\nrest = 5\ndark = true"""
    [subject] = nc.record_animals(protocol(tmp_path, text), 1, seed=7)
    assert 1 + subject.table.change.iloc[-1] == pytest.approx(gain, abs=0.12)
