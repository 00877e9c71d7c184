"""The paper's study on the synthetic catches of all nine bodies, from both starts.

python benchmarks/synergy_bodies.py [RESTARTS]
"""

import sys
import time

import pandas as pd

from nengo_cerebellum.mocap import synthetic_catches
from nengo_cerebellum.mocap.synthetic import STARTS
from nengo_cerebellum.synergies.study import run_study

SEED = 41  # the training was designed on four sets of seed 11
RESTARTS = int(sys.argv[1]) if sys.argv[1:] else 3

studies, seconds = {}, []
for body in range(1, 10):
    for start in STARTS:
        movements, began = synthetic_catches(body, start, SEED), time.process_time()
        study = run_study(movements, restarts=RESTARTS, seed=SEED + body, n_jobs=1)
        seconds.append(time.process_time() - began)
        studies[body, start] = 1000 * study.errors.assign(straight=study.straight_error)
        explained = study.working_range.synergies.explained[:3].sum()
        print(f"Body {body}, {start} start: three synergies explain {explained:.0%}")

errors = pd.concat(studies, names=["body", "start"])
by_network = errors.groupby(["kind", "n_hidden"])
print(
    "\nMedian over the 18 sets, mm", by_network.median().round(1).to_string(), sep="\n"
)
print("\nWorst of the 18 sets, mm", by_network.max().round(1).to_string(), sep="\n")
held_out = errors.held_out.unstack(["kind", "n_hidden"])
best_of_paper = held_out.drop(columns="stable", level="kind").min(axis=1)
wins = (held_out["stable", 5] <= best_of_paper).sum()
print(f"\nHeld out, stable is no worse than every other network in {wins} of 18 sets.")
print(f"A study takes a median of {pd.Series(seconds).median():.1f} s of CPU time.")
