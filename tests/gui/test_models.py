"""Drives each GUI model in Chromium. Screenshots go to each test's temporary folder."""

import time
import urllib.request

import pytest
from browser import CHROMIUM, opened
from typer.testing import CliRunner

from nengo_cerebellum.cli.app import app

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


def test_models_are_listed_and_a_wrong_name_is_refused():
    listed = CliRunner().invoke(app, ["gui"]).output
    assert [line.split()[0] for line in listed.splitlines()] == [
        "function",
        "prism",
        "reaching",
        "synergy",
    ]
    assert "function, prism" in CliRunner().invoke(app, ["gui", "arm"]).output


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize("simulator", ["compiled", "nengo"])
def test_function(tmp_path, simulator):
    with opened("function", tmp_path, "--simulator", simulator) as gui:
        with urllib.request.urlopen(gui.url.split("?")[0]) as without_token:
            assert without_token.url.endswith("/login")

        first, learned = gui.play_until(2.2), gui.play_until(16.2)
        assert learned < 0.3 * first
        gui.page.screenshot(path=tmp_path / "function.png")
        gui.slide("keep", 0.9)
        gui.play_until(gui.now + 1)
        gui.slide("bend", 0.1)
        assert gui.worst_until(gui.now + 5, since=16.2) > 2 * learned
        gui.reset()
        assert gui.play_until(2.2) == pytest.approx(first, rel=0.1)

    with opened("function", tmp_path, "--simulator", simulator) as gui:
        assert gui.play_until(2.2) < 0.4 * first


@pytest.mark.slow
@needs_chromium
def test_reaching(tmp_path):
    with opened("reaching", tmp_path) as gui:
        first = gui.play_until(1.4)
        start = time.perf_counter()
        learned = gui.play_until(59)  # the same direction as the first reach
        print(f"{57.6 / (time.perf_counter() - start):.2f} times real time")
        assert learned < 0.5 * first
        gui.page.screenshot(path=tmp_path / "reaching.png")
        gui.slide("field", 0.05)
        assert gui.worst_until(gui.now + 5, since=gui.now) > 1.5 * learned
        gui.reset()
        assert gui.play_until(1.4) == pytest.approx(first, rel=0.15)


@pytest.mark.slow
@needs_chromium
def test_synergy(tmp_path):
    with opened("synergy", tmp_path) as gui:
        first = gui.play_until(0.3)
        assert gui.play_until(1.5) < min(15, 0.2 * first)
        gui.play_until(3.6)
        gui.page.screenshot(path=tmp_path / "synergy.png")
        gui.slide("target: right, forward, up", 1, index=1)  # beyond the arm's length
        moved = gui.now
        assert min(gui.play_until(moved + wait) for wait in (3, 4.5, 6)) > 50
        gui.reset()
        assert gui.play_until(1.5) < 15


@pytest.mark.slow
@needs_chromium
def test_prism(tmp_path):
    with opened("prism", tmp_path) as gui:
        first, learned = gui.play_until(2.2), gui.play_until(26.2)
        assert learned < 0.2 * first
        gui.slide("frozen", 1)
        gui.slide("prism °", 0.5)  # off: the after-effect stays, being frozen
        after_effect = gui.worst_until(gui.now + 16, since=gui.now + 10)
        assert after_effect > 0.7 * first
        gui.slide("tool cm", 0.75)
        assert gui.worst_until(gui.now + 8, since=gui.now) > 1.3 * after_effect
        gui.page.screenshot(path=tmp_path / "prism.png")
        gui.reset()
        assert gui.play_until(2.2) == pytest.approx(first, rel=0.1)
