"""The stable controller's guarantee, on synthetic catches or on recordings.

python benchmarks/synergy_stable.py [FILE...]
"""

import sys

import numpy as np

from nengo_cerebellum.mocap import cut_movements, read_recordings, synthetic_catches
from nengo_cerebellum.synergies import train_controller

files = sys.argv[1:]
movements = (
    cut_movements(read_recordings(files)) if files else synthetic_catches(seed=1)
)
controller = train_controller(movements)
region = controller.working_range
starts, targets = region.synergies.hand(region.sample(2000, seed=777)).reshape(2, -1, 3)

paths = controller.reach(starts, targets, steps=30 + 1000)
misses = np.linalg.norm(paths[:, 29:] - targets[:, None], axis=-1)
print(
    f"1,000 random reaches, held 1,000 steps: at most {1000 * misses.max():.1g} mm off"
)


def sharpest_turn(paths: np.ndarray) -> np.ndarray:
    """Each path's largest change of velocity, in mm per step²."""
    return 1000 * np.linalg.norm(np.diff(paths, 2, axis=1), axis=-1).max(axis=1)


start, first = movements.hand[:, 0], movements.hand[:, -1]
second = np.roll(first, 5, axis=0)
shown = np.stack([start] * 5 + [first] * 12 + [second] * 40, axis=1)
switched = controller.follow(start, shown)
print(
    "Largest change of velocity, mm/step²: "
    f"{sharpest_turn(switched).max():.1f} with a switch in mid-reach, "
    f"{sharpest_turn(controller.reach(start, first)).max():.1f} without, "
    f"{sharpest_turn(movements.hand).max():.1f} in the recordings"
)

outside = np.random.default_rng(0).uniform(-1, 1, (1000, 3))
outside = outside[~region.contains(outside)]
found = np.linalg.norm(region.nearest(outside) - outside, axis=1)
inner = region.sample(200_000, seed=778)
cloud = region.synergies.hand(np.vstack([inner, inner / region.extent(inner)[:, None]]))
searched = np.array([np.linalg.norm(cloud - point, axis=1).min() for point in outside])
print(
    f"{len(outside)} targets out of range: the point found is at most "
    f"{1000 * (found - searched).max():.1f} mm farther than the best of 400,000"
)
