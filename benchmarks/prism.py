"""Adaptation of pointing to prisms, a shift and a tool, each with a frozen control."""

import time

import numpy as np
from figures import main

import nengo_cerebellum as nc

# Azimuth and elevation in degrees. The last two lie beyond the trained ones.
TRAINED = [(0, 0), (-15, -10), (-15, 10), (15, -10), (15, 10)]
UNTRAINED = [(-15, 0), (15, 0), (0, -10), (0, 10), (-25, 0), (25, 0)]


def subject(seed, frozen=False, **change):
    """The reaches of each phase. Probes are frozen, and give no sight of the tip."""
    rng = np.random.default_rng(seed)
    trained, untrained = (
        [nc.target_at(*np.radians(angles)) for angles in group]
        for group in (TRAINED, UNTRAINED)
    )

    def practice(cycles, **change):
        order = np.concatenate([rng.permutation(len(trained)) for _ in range(cycles)])
        return [nc.Point(trained[i], frozen=frozen, **change) for i in order]

    def probes(targets):
        return [nc.Point(t, frozen=True, feedback=False, **change) for t in targets]

    phases = {
        "baseline": practice(2),
        "trained before": probes(trained),
        "untrained before": probes(untrained),
        "exposure": practice(20, **change),
        "untrained after": probes(untrained),
        "washout": practice(6),
    }
    task = nc.PointingTask([t for phase in phases.values() for t in phase], seed=seed)
    with nc.Simulator(task, progress_bar=False) as sim:
        ends = task.run(sim)
    names = np.repeat(list(phases), [len(phase) for phase in phases.values()])
    return {name: ends[names == name] for name in phases}


def figures(phases):
    miss = {name: 1000 * ends.miss for name, ends in phases.items()}
    turn = {name: np.degrees(ends.azimuth_error) for name, ends in phases.items()}
    first, last = miss["trained before"].mean(), miss["exposure"][-10:].mean()
    before, after = miss["untrained before"], miss["untrained after"]
    return {
        "baseline miss, mm": miss["baseline"].mean(),
        "initial miss, mm": first,
        "initial azimuth error, °": turn["trained before"].mean(),
        "miss of reaches 91 to 100, mm": last,
        "cut, %": 100 * (1 - last / first),
        "cut on untrained targets, %": 100 * (1 - after.sum() / before.sum()),
        "cut on the worst untrained target, %": 100 * (1 - after / before).min(),
        "after-effect, °": turn["washout"][0],
        "miss of the last 5 of washout, mm": miss["washout"][-5:].mean(),
    }


def measure(seed, **change):
    control = figures(subject(seed, frozen=True, **change))
    start = time.perf_counter()
    found = figures(subject(seed, **change))
    found["time for one subject, s"] = time.perf_counter() - start
    for name in "cut, %", "cut on untrained targets, %", "after-effect, °":
        found[f"frozen: {name}"] = control[name]
    return found


def prism(seed):
    return measure(seed, prism=np.radians(10))


def opposite_prism(seed):
    return measure(seed, prism=np.radians(-10))


def shift(seed):
    return measure(seed, shift=(-0.05, 0, 0.05))


def tool(seed):
    return measure(seed, tool=0.15)


if __name__ == "__main__":
    main([prism, opposite_prism, shift, tool], seeds=5)
