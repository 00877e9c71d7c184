"""Times `ordinary_models` on `nengo.Simulator` and `nc.Simulator`, which take turns.

Run it with OMP_NUM_THREADS=1. Each figure is how many times faster ours is: in a long
run, in calls of `step`, and in trials of 0.1 s with a reset. With `--threads`, it is
how many times faster ours runs on so many threads than on one.
"""

import argparse
import time
import warnings
from functools import partial

import nengo
import numpy as np
from ordinary_models import HELD_OUT, TUNED_ON, network

import nengo_cerebellum as nc

ROUNDS, ROUND_SECONDS, TRIAL_STEPS = 5, 0.06, 100


def run(sim, steps):
    sim.run_steps(steps)


def step(sim, steps):
    for _ in range(steps):
        sim.step()


def trials(sim, steps):
    for _ in range(steps // TRIAL_STEPS):
        sim.reset()
        sim.run_steps(TRIAL_STEPS)


def pace(advance, sim, steps, clock):
    sim.clear_probes()
    start = clock()
    advance(sim, steps)
    return (clock() - start) / steps


def paces(sims, advance, clock, seconds=ROUND_SECONDS):
    """Each simulator's median seconds a step."""
    trial = [TRIAL_STEPS * pace(advance, sim, TRIAL_STEPS, clock) for sim in sims]
    counts = [TRIAL_STEPS * max(int(seconds / each), 1) for each in trial]
    rounds = [
        [pace(advance, *each, clock) for each in zip(sims, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    return np.median(rounds, axis=0)


def against_nengo(model):
    """Our µs a step, and the three ratios."""
    with (
        nengo.Simulator(model, progress_bar=False) as theirs,
        nc.Simulator(model, progress_bar=False, threads=1) as ours,
    ):
        ways = run, step, trials
        times = np.array([paces([theirs, ours], w, time.process_time) for w in ways])
    return 1e6 * times[0, 1], *(times[:, 0] / times[:, 1])


def against_one_thread(model, threads):
    simulator = partial(nc.Simulator, model, progress_bar=False)
    with simulator(threads=1) as alone, simulator(threads=threads) as team:
        one, more = paces([alone, team], run, time.perf_counter, 5 * ROUND_SECONDS)
    return 1e6 * one, one / more


if __name__ == "__main__":
    suites = {"tuned-on": TUNED_ON, "held-out": HELD_OUT}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=suites, default=suites)
    parser.add_argument("--match", default="", help="only models with this in the name")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    compare = against_nengo
    if arguments.threads:
        compare = partial(against_one_thread, threads=arguments.threads)
    heads = ["threads"] if arguments.threads else ["run", "step", "trials"]
    for suite in arguments.suites:
        print(f"{suite:26}", *(f"{head:>8}" for head in ["µs", *heads]))
        rows = []
        for name, fill in suites[suite].items():
            if arguments.match in name:
                rows.append(compare(network(fill)))
                print(f"{name:26}", *(f"{x:8.2f}" for x in rows[-1]), flush=True)
        for name, summary in (("median", np.median), ("worst", np.min)) if rows else ():
            print(f"{name:35}", *(f"{x:8.2f}" for x in summary(rows, axis=0)[1:]))
