"""Every shipped experiment with the human parameter set, beside people's figures.

DATA is a folder with tworate/tworatedata.csv and clamp/kim2019_exp1.csv.gz.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import nengo_cerebellum as nc
from nengo_cerebellum.experiments.measures import take_all

EXPERIMENTS = "two-rate", "clamp", "generalisation", "savings", "lesion", "force-field"
RECORDED = {"two-rate": "tworate/tworatedata.csv", "clamp": "clamp/kim2019_exp1.csv.gz"}


def against_people(trials, people, last):
    print(nc.score(trials, people).round(2).to_string())
    for name, rows in ("model", trials), ("people", people):
        ends = rows[rows.trial.isin(last)].groupby(["group", "subject"]).hand_deg.mean()
        print(f"  {name}: asymptotes' SD {ends.std():.2f}°")


def mirroring(trials):
    """How the after-effects' paths deviate, against the first paths in the field."""

    def mean_paths(rows):
        return np.stack(
            [np.mean(list(t.path), axis=0) for _, t in rows.groupby("target_deg")]
        )

    def phase(name):
        return trials[(trials.phase == name) & ~trials.catch]

    straight = mean_paths(phase("baseline"))
    first = mean_paths(phase("field").groupby("subject").head(8)) - straight
    after = mean_paths(phase("after-effect")) - straight
    each = [
        np.corrcoef(a.ravel(), b.ravel())[0, 1]
        for a, b in zip(first, after, strict=True)
    ]
    print(f"  Correlation of deviations, by target: {np.round(each, 2).tolist()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=EXPERIMENTS)
    parser.add_argument("--subjects", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=501)
    args = parser.parse_args()
    for name in args.names:
        protocol, start = nc.read_protocol(name), time.perf_counter()
        trials = nc.run_experiment(protocol, args.subjects, args.first_seed)
        print(f"{name}, {time.perf_counter() - start:.0f} s")
        for m, value in zip(
            protocol.measures, take_all(protocol.measures, trials), strict=True
        ):
            print(f"  {m.name:48}{value:8.3g}   {m.people}", flush=True)
        if name in RECORDED:
            people = nc.read_human(args.data / RECORDED[name], protocol)
            against_people(
                trials, people, protocol.measures[0].select(trials).trial.unique()
            )
        if name == "force-field":
            mirroring(trials)
