"""Files from other people's systems, which are kept outside the project."""

from pathlib import Path

import numpy as np
import pytest

from nengo_cerebellum.files import FileError
from nengo_cerebellum.mocap import cut_movements, read_recordings

FORMATS = Path(__file__).resolve().parents[3] / "shared" / "data" / "formats"
pytestmark = pytest.mark.skipif(not FORMATS.is_dir(), reason="no sample files")


def read(pattern):
    if pattern.endswith("c3d"):
        pytest.importorskip("ezc3d")
    (recording,) = read_recordings(FORMATS.glob(pattern))
    return recording


@pytest.mark.parametrize(
    ("pattern", "frames"),
    [
        ("cmu/*.bvh", 1096),
        ("pymo/*.bvh", 1064),
        ("kineticstoolkit/*tennis*.c3d", 1092),
        ("kineticstoolkit/*racing*.c3d", 700),
        ("pyomeca/*.c3d", 580),
        ("pyomeca/*.csv", 580),
        ("pyomeca/*.trc", 93),
        ("handover/*.csv", 801),
    ],
)
def test_reads_an_arm_that_the_chain_follows(pattern, frames):
    recording = read(pattern)
    assert len(recording.time) == frames
    assert 0.24 < recording.lengths[1] < 0.35
    _, shoulder, elbow, *_ = np.nanmean(recording.points, axis=0)
    assert shoulder[0] > 0.1
    assert elbow[2] < shoulder[2]
    assert cut_movements([recording]).fit_error < 0.01


@pytest.mark.parametrize(
    ("pattern", "missing"),
    [
        ("pyomeca/*.sto", "lacks joint angles"),
        ("rmr-solver/*.trc", "lacks the wrist"),
        ("pyomeca/*.mot", "--model"),
        ("rmr-solver/ABD01.mot", "--model"),
    ],
)
def test_refuses_what_is_not_a_whole_arm(pattern, missing):
    with pytest.raises(FileError, match=missing):
        read(pattern)


def test_one_trial_reads_the_same_from_c3d_and_csv():
    np.testing.assert_allclose(
        read("pyomeca/*.c3d").points, read("pyomeca/*.csv").points, atol=1e-4
    )
