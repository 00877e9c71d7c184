import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from nengo_cerebellum.cli.app import app

COMMAND = [Path(sys.executable).with_name("nengo-cerebellum"), "reach"]
SMALL = ["--trials", "3", "--granule", "300"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reach(*options):
    return CliRunner().invoke(app, ["reach", *options], catch_exceptions=False)


def errors(folder):
    with Path(folder, "trials.csv").open() as file:
        return np.array([float(row["error_mm"]) for row in csv.DictReader(file)])


def test_the_files_tell_one_story():
    result = reach("--trials", "10", "--seed", "5")
    assert "Error, last 10 reaches" in result.output
    folder = Path("runs/reach-1")
    record = json.loads((folder / "run.json").read_text())
    assert (record["seed"], record["delay"], record["versions"]["nengo"][0]) == (
        5,
        0.1,
        "4",
    )
    assert (
        (folder / "report.html").read_text().count("data:image/png")
        == len(list(folder.glob("*.png")))
        == 10
    )

    run = np.load(folder / "movements.npz")
    assert {run[k].shape for k in ("hand", "angles", "torque", "predicted")} == {
        (10, run["t"].size, 2)
    }
    moving = (run["t"] >= 0) & (run["t"] <= 0.5)
    s = run["t"][moving, None] / 0.5
    path = (run["target"] - run["start"])[:, None] * (10 * s**3 - 15 * s**4 + 6 * s**5)
    miss = run["hand"][:, moving] - run["start"][:, None] - path
    np.testing.assert_allclose(
        errors(folder), 1e3 * np.sqrt((miss**2).sum(2).mean(1)), atol=1e-3
    )


@pytest.mark.parametrize(
    "options",
    [
        ["--models", "none"],
        ["--models", "forward"],
        ["--rule", "pes"],
        ["--simulator", "nengo"],
        ["--granule", "1", "--trials", "1"],
    ],
)
def test_every_kind_of_run_gets_its_report(options):
    assert reach(*SMALL, *options).exit_code == 0
    assert Path("runs/reach-1/report.html").exists()


def test_weights_may_be_saved_among_the_results():
    Path("mine").mkdir()
    assert reach(*SMALL, "--out", "mine", "--save-weights", "mine/w.npz").exit_code == 0
    assert {"w.npz", "report.html"} < {path.name for path in Path("mine").iterdir()}


def test_an_earlier_run_is_replaced_only_when_asked():
    Path("mine").mkdir()
    Path("mine/trials.csv").write_text("earlier")
    Path("mine/notes.txt").write_text("keep")
    assert "--overwrite" in reach(*SMALL, "--out", "mine").output
    assert Path("mine/trials.csv").read_text() == "earlier"
    assert reach(*SMALL, "--out", "mine", "--overwrite").exit_code == 0
    assert len(errors("mine")) == 3
    assert Path("mine/notes.txt").read_text() == "keep"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--delay", "100"], "delay"),
        (["--curl", "nan"], "curl"),
        (["--payload", "-1"], "payload"),
        (["--trials", "1000000"], "trials"),
        (["--granule", "1000000000"], "granule"),
        (["--load-weights", "absent.npz"], "absent.npz"),
        (["--save-weights", "absent/w.npz"], "absent/w.npz"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(options, message):
    result = reach(*SMALL, *options)
    assert result.exit_code != 0
    assert message in result.output
    assert not [path for path in Path().rglob("*") if path.is_file()]


@pytest.mark.slow
@pytest.mark.parametrize("simulator", ["compiled", "nengo"])
def test_a_new_process_goes_on_where_the_last_stopped(simulator):
    reach(
        "--seed", "11", "--trials", "160", "--save-weights", "w.npz", "--out", "first"
    )
    options = ["--trials", "16", "--load-weights", "w.npz", "--out", "second"]
    subprocess.run([*COMMAND, *options, "--simulator", simulator], check=True)
    assert errors("second").mean() < 1.25 * errors("first")[-16:].mean() < 3


@pytest.mark.slow
def test_the_comparison_shows_all_four_conditions():
    result = reach(*SMALL, "--compare", "2")
    assert result.output.count("±") == 4
    assert Path("runs/reach-1/comparison.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_ends_cleanly(stop, ctrl_c):
    with subprocess.Popen(
        [*COMMAND, "--trials", "10000"], stderr=subprocess.PIPE, text=True
    ) as process:
        while not Path("runs").exists() and process.poll() is None:
            time.sleep(0.1)
        time.sleep(3)
        process.send_signal(stop)
        message = process.communicate()[1]
    assert "Stopped" in message
    assert "Traceback" not in message
    assert not list(Path("runs").iterdir())
