"""Drives each GUI model in Chromium. Screenshots go to each test's temporary folder."""

import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from typer.testing import CliRunner

from nengo_cerebellum.cli.app import app

COMMAND = Path(sys.executable).with_name("nengo-cerebellum")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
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


class Gui:
    """A page of the Nengo GUI, used as a person would."""

    def __init__(self, page):
        self.page, self.problems, self.curve = page, [], []
        page.on("websocket", lambda socket: socket.on("framereceived", self._hear))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("console", lambda m: m.type == "error" and self.problems.append(m.text))

    def _hear(self, frame):
        if isinstance(frame, str) and (
            found := re.match(r"(?s)(\S+) .*error: ([\d.e+-]+) ", frame)
        ):
            self.curve.append((float(found[1]), float(found[2])))

    @property
    def now(self):
        return self.page.evaluate("sim.time_slider.last_time")

    def play_until(self, seconds):
        """Returns the error that the learning curve was sent for that simulated time.

        On a busy machine the page itself has moved on by the time that it is read.
        """
        if self.page.evaluate("sim.paused"):
            self.page.click("#pause_button")
        self.page.wait_for_function(
            f"sim.time_slider.last_time > {seconds}", timeout=300_000
        )
        self.page.locator("svg text", has_text=re.compile(r"error: \d")).wait_for()
        while not self.curve or self.curve[-1][0] < seconds:
            self.page.wait_for_timeout(50)
        return next(error for time, error in self.curve if time >= seconds)

    def worst_until(self, seconds, since):
        self.play_until(seconds)
        return max(error for time, error in self.curve if since <= time <= seconds)

    def slide(self, label, share, index=0):
        """Drag a slider's handle to this share of its height."""
        box = self.page.locator(
            "div.graph", has=self.page.get_by_text(label, exact=True)
        )
        track = box.locator(".guideline").nth(index).bounding_box()
        x = track["x"] + track["width"] / 2
        handle = box.locator("div.btn").nth(index)
        handle.hover()
        self.page.mouse.down()
        self.page.mouse.move(x, track["y"] + (1 - share) * track["height"], steps=5)
        self.page.mouse.up()

    def reset(self):
        self.page.click("#pause_button")
        self.page.click("#reset_button")
        self.page.wait_for_function("sim.time_slider.last_time < 0.5")
        self.page.wait_for_timeout(1000)  # for pictures that are still on their way
        self.curve.clear()


@contextmanager
def opened(name, folder, *options):
    from playwright.sync_api import sync_playwright

    command = [COMMAND, "gui", name, "--no-browser", "--port", "0", *options]
    environment = os.environ | {"XDG_CONFIG_HOME": str(folder), "PYTHONUNBUFFERED": "1"}
    server = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    )
    try:
        url = next(line.strip() for line in server.stdout if "token=" in line)
        assert url.startswith("http://localhost:")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)
            gui = Gui(browser.new_page(viewport={"width": 1400, "height": 800}))
            gui.url = url
            gui.page.goto(url, timeout=300_000)
            gui.page.wait_for_selector("div.graph")
            gui.page.evaluate("Nengo.ace.hide_editor()")
            yield gui
            assert not gui.problems
            assert not gui.page.locator("#console_error").text_content()
    finally:
        server.kill()
        server.communicate()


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
