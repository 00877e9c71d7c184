from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nengo_cerebellum.synergies import OutOfRangeWarning


def random_reaches(region, n, seed):
    return region.synergies.hand(region.sample(2 * n, seed)).reshape(2, n, 3)


def worst_miss(paths, targets):
    return np.linalg.norm(paths[:, 29:] - targets[:, None], axis=-1).max()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10_000), scale=st.sampled_from([0, 0.1, 1, 1000]))
def test_reaches_and_holds_whatever_the_weights(stable, region, seed, scale):
    weights = np.random.default_rng(seed).normal(0, scale, len(stable.weights))
    starts, targets = random_reaches(region, 4, seed)
    assert (
        worst_miss(replace(stable, weights=weights).reach(starts, targets), targets)
        < 1e-5
    )


@pytest.mark.slow
def test_holds_a_thousand_targets_for_a_thousand_steps(stable, region):
    starts, targets = random_reaches(region, 1000, seed=31)
    assert worst_miss(stable.reach(starts, targets, steps=1030), targets) < 0.001


@pytest.mark.parametrize("switch", [8, 17, 25])
def test_follows_a_switch_as_smoothly_as_it_reaches(stable, movements, switch):
    start, first = movements.hand[:, 0], movements.hand[:, -1]
    second = np.roll(first, 5, axis=0)
    shown = np.stack([start] * 5 + [first] * (switch - 5) + [second] * 30, axis=1)
    paths = stable.follow(start, shown)
    np.testing.assert_allclose(paths[:, -1], second, atol=1e-6)

    def sharpest_turn(paths):
        return np.linalg.norm(np.diff(paths, 2, axis=1), axis=-1).max()

    assert sharpest_turn(paths) < 1.5 * sharpest_turn(movements.hand)


def test_goes_as_near_as_it_can_to_a_far_target_and_says_so(stable, region, movements):
    target = [0.3, 1.5, 0.1]
    with pytest.warns(OutOfRangeWarning, match="mm outside the working range"):
        path = stable.reach(movements.hand[0, 0], target)
    assert worst_miss(path[None], region.nearest([target])) < 1e-5


@pytest.mark.parametrize("steps", [0, -1, 2.5, 10**12])
def test_bad_steps(stable, movements, steps):
    with pytest.raises(ValueError, match="steps"):
        stable.reach(*movements.hand[0, [0, -1]], steps)
