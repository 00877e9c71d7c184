import re

import nengo
import numpy as np
import pytest

from nengo_cerebellum import gui


def readings(error, seconds, period, when=None, dt=0.001):
    """What the curve shows, by the time at which it first shows it."""
    with nengo.Network():
        gate = None if when is None else nengo.Node(0)
        view = gui.learning_curve(nengo.Node(0), period, when=gate).output
    shown, last = {}, None
    for t in np.arange(1, round(seconds / dt) + 1) * dt:
        view(t, np.array([error(t)] + ([] if when is None else [when(t)])))
        if view._nengo_html_ is not last:
            last = view._nengo_html_
            if found := re.search(r"error: ([\d.e+-]+) ", last):
                shown[t] = float(found[1])
    return shown


@pytest.mark.parametrize("period", [1.4, 1.4000000000000001, 0.7, 0.3])
def test_each_period_gives_one_true_point(period):
    def sine(t):
        return np.sqrt(2) * np.sin(2 * np.pi * t / period)

    shown = readings(sine, 150 * period + 0.1, period, dt=0.01)
    assert list(shown.values()) == [1] * 150


def test_a_signed_curve_shows_an_after_effect_on_the_other_side():
    with nengo.Network():
        view = gui.learning_curve(nengo.Node(0), 1, signed=["left"]).output
    for t in np.arange(1, 22) / 10:
        view(t, np.array([4.0 if t < 1.05 else -2.0]))
    grid = re.findall(r'M\d+ (\d+)[\d ]+" stroke="#bbb"', view._nengo_html_)
    curve = re.search(r'(\d+) \d+ (\d+)" stroke="#17b"', view._nengo_html_)
    above, below = int(grid[0]) - np.array(curve.groups(), int)
    assert above == pytest.approx(-2 * below, abs=2)
    assert above > 0


def test_steps_between_two_pictures_count():
    shown = readings(lambda t: 3, 2.1, 1, when=lambda t: 0.5035 < t % 1 < 0.5065)
    assert list(shown.values()) == [3, 3]


def test_a_period_in_which_nothing_counts_gives_no_point():
    shown = readings(lambda t: 2 * (t > 1.5), 2.1, 1, when=lambda t: 1.25 < t < 1.75)
    assert list(shown.values()) == [pytest.approx(np.sqrt(2), abs=0.01)]
