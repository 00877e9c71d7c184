from pathlib import Path

import pytest

from nengo_cerebellum.mocap import cut_movements, read_recordings, synthetic_catches
from nengo_cerebellum.synergies.study import run_study

CATCHES = Path(__file__).resolve().parents[3] / "shared" / "data" / "mocap" / "catching"
pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("body", "start"), [(1, "ready"), (9, "low")])
def test_the_papers_claims(body, start):
    movements = synthetic_catches(body, start, seed=2)
    errors = run_study(movements, restarts=4, sizes=[5, 10]).errors
    five, ten = errors.loc["feedforward", 5], errors.loc["feedforward", 10]
    assert ten.training < five.training < 0.025
    assert max(five.held_out, ten.held_out) < 0.05
    assert five.hold < 0.015 < errors.hold["plain_feedforward", 5]
    assert errors.training["plain_elman", 5] < errors.training["plain_feedforward", 5]
    assert errors.held_out.idxmin() == ("stable", 5)


@pytest.mark.skipif(not CATCHES.is_dir(), reason="no recorded catches")
def test_the_controllers_generalise_on_recorded_catches():
    movements = cut_movements(read_recordings(sorted(CATCHES.glob("*.bvh"))))
    assert len(movements.names) == 20
    assert movements.fit_error < 0.01
    study = run_study(movements, sizes=[5])
    assert study.errors.end["stable", 5] < 0.02
    assert study.errors.held_out.idxmin() == ("stable", 5)
    assert study.errors.held_out["stable", 5] < 0.8 * study.straight_error
    assert study.errors.held_out["feedforward", 5] < study.straight_error
