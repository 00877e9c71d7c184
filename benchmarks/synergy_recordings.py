"""The three controllers on recordings, over five seeds and five random halves.

python benchmarks/synergy_recordings.py FILE...
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from nengo_cerebellum.mocap import MovementSet, cut_movements, read_recordings
from nengo_cerebellum.synergies.study import run_study


def measure(movements: MovementSet, seed: int) -> dict[str, float]:
    study = run_study(movements, sizes=[5], seed=seed)
    errors = 1000 * study.errors.droplevel("n_hidden")
    paths = errors.held_out.to_dict() | {"straight": 1000 * study.straight_error}
    return paths | errors.hold.add_suffix(" at 110").to_dict()


def show(title: str, rows: list[dict[str, float]]) -> None:
    table = pd.DataFrame(rows)
    table.loc["median"] = table.median()
    print(f"\n{title}: held-out errors in mm", table.round().to_string(), sep="\n")


movements = cut_movements(read_recordings(sys.argv[1:]))
print(f"The chain follows the hand within {1000 * movements.fit_error:.2f} mm RMS.")
show("The command's halves, by seed", [measure(movements, seed) for seed in range(5)])
halves = [
    np.random.default_rng(100 + n).permutation(movements.held_out) for n in range(5)
]
show(
    "Random halves",
    [measure(replace(movements, held_out=half), n) for n, half in enumerate(halves)],
)
