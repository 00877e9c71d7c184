"""Runs Nengo's own backend tests against our Simulator."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def run_suite(simulator, folder, *selection):
    (folder / "pytest.ini").write_text(
        f"[pytest]\nnengo_simloader = nengo_plugin.{simulator}\n"
    )
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-c",
        folder / "pytest.ini",
        "-p",
        "no:nengo",
    ]
    command += [
        "-p",
        "nengo_plugin",
        "-p",
        "no:cacheprovider",
        "-q",
        "--tb=line",
        "--disable-warnings",
        "-rfE",
        *selection,
    ]
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parent),
        "COLUMNS": "300",
    }
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True
    ).stdout


def failures(report):
    return set(re.findall(r"^(?:FAILED|ERROR) \S*?(\w+\.py\S*)", report, re.MULTILINE))


@pytest.mark.slow
def test_it_passes_wherever_the_reference_does(tmp_path):
    suite = "--pyargs", "nengo", "--noexamples", "--continue-on-collection-errors"
    ours = run_suite("compiled", tmp_path, *suite, "-n", "2")
    assert int(re.findall(r"(\d+) passed", ours)[-1]) > 500, ours
    names = " or ".join(re.split(r"::|\[", f)[:2][-1] for f in failures(ours))
    reference = run_suite("reference", tmp_path, *suite, "-k", names) if names else ""
    assert failures(ours) <= failures(reference), ours
