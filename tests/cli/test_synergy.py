import json

import numpy as np
import pytest
from typer.testing import CliRunner

from nengo_cerebellum.cli.app import app
from nengo_cerebellum.cli.output import OUTPUTS
from nengo_cerebellum.mocap import synthetic_catches
from nengo_cerebellum.plants.chain import JOINTS
from nengo_cerebellum.synergies import load_controller


def synergy(*arguments):
    return CliRunner().invoke(app, ["synergy", *map(str, arguments)])


@pytest.mark.slow
def test_the_synthetic_run(tmp_path):
    result = synergy("--out", tmp_path, "--restarts", 1, "--seed", 4)
    assert result.exit_code == 0, result.output
    assert "Synthetic" in result.output
    saved = np.load(tmp_path / "trajectories.npz")
    assert saved["recorded"].shape == (16, 40, 3)
    assert saved["held_out"].sum() == 8
    for kind in ("feedforward", "elman", "stable"):
        controller = load_controller(tmp_path / f"{kind}.npz")
        again = controller.reach(saved["recorded"][:, 0], saved["target"])
        np.testing.assert_allclose(saved[kind], again)
    page = (tmp_path / "report.html").read_text()
    assert (page.count('src="data:image/png'), page.count("data:image/gif")) == (5, 1)
    assert json.loads((tmp_path / "run.json").read_text())["seed"] == 4
    assert {file.name for file in tmp_path.iterdir()} == OUTPUTS["synergy"] - {
        "recorded_arm.png"
    }
    assert "--overwrite" in synergy("--out", tmp_path).output


@pytest.mark.slow
def test_one_file_is_enough_and_its_name_stays_text(tmp_path):
    files = tmp_path / "catch.csv", tmp_path / "still & quiet.csv"
    reach = synthetic_catches().postures[9]
    for file, postures in zip(files, (reach, reach[[0] * 25]), strict=True):
        np.savetxt(file, postures, delimiter=",", header=",".join(JOINTS), comments="")
    result = synergy(
        *files, "--rate", 32, "--restarts", 1, "--plain", "--out", tmp_path / "run"
    )
    assert result.exit_code == 0, result.output
    page = (tmp_path / "run" / "report.html").read_text()
    assert "trained on those reaches alone" in page
    assert (tmp_path / "run" / "recorded_arm.png").is_file()
    assert "nothing tests generalisation" in page
    assert "No reach was found in still &amp; quiet.csv" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.bvh"], "no such file"),
        (["--body", 12], "from 1 to 9"),
        (["."], "it is a folder"),
        (["--restarts", 0], "restarts"),
        (["--side", "left"], "describe files"),
        (["--model", "arm.osim"], "describe files"),
        (["a.mot", "--model", "arm.osim"], "arm.osim: there is no such file"),
        (["a.bvh", "--body", 2], "Give no file"),
        (["a.bvh", "--map", "elbow"], "PART=NAME"),
        (["a.bvh", "--map", "elbow=a", "--map", "elbow=b"], "twice"),
        (["a.bvh", "--rate", "nan"], "frames per second"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(tmp_path, arguments, message):
    result = synergy(*arguments, "--out", tmp_path / "run")
    assert isinstance(result.exception, SystemExit)
    assert message in result.output
    assert not list(tmp_path.iterdir())
