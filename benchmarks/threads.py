"""Wall time of a step on one thread and on two, in turn. It needs two idle cores."""

import argparse
import statistics
import time

import workload

import nengo_cerebellum as nc
from nengo_cerebellum.experiments.participants import Participant
from nengo_cerebellum.experiments.protocol import read_protocol


def step_times(model, seconds, rounds):
    """The median µs a step, for one thread and for two."""
    times = {}
    with (
        nc.Simulator(model, progress_bar=False, threads=1) as one,
        nc.Simulator(model, progress_bar=False, threads=2) as two,
    ):
        for sim in (one, two) * (rounds + 1):
            start = time.perf_counter()
            sim.run(seconds)
            times.setdefault(sim, []).append(time.perf_counter() - start)
    return [1e3 / seconds * statistics.median(each[1:]) for each in times.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--granule", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    models = {"reach": Participant(read_protocol("reach"), "all", 0).task()}
    models |= {f"{n:,} granule cells": workload.network(n)[0] for n in args.granule}
    for name, model in models.items():
        one, two = step_times(model, workload.PERIOD, args.rounds)
        print(f"{name}: {one:.1f} and {two:.1f} µs, {one / two:.2f} ×", flush=True)


if __name__ == "__main__":
    main()
