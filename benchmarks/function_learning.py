"""How well a default Microcomplex learns smooth functions of synthetic inputs.

Errors are RMS over the last tenth of the run, unfiltered, in % of the target's RMS.
"""

import nengo
import numpy as np
from figures import main

import nengo_cerebellum as nc

SECONDS = {1: 60, 2: 120, 4: 300}
FUNCTIONS = {
    1: lambda a: 0.9 * np.sin(2.5 * a) - 0.3 * a**2,
    2: lambda a, b: 0.6 * np.sin(2 * a + b) + 0.4 * a * b,
    4: lambda a, b, c, d: 0.4 * (a * b + np.sin(2 * c) - d**2 * np.cos(a)),
}


def learning_curve(size_in, seed, seconds=None, dt=0.001, frozen=False, **circuit):
    """The error in each tenth of the run. Inputs are sines of 0.2 to 1 Hz."""
    t = np.arange(0, seconds or SECONDS[size_in], dt)[:, None]
    rng = np.random.default_rng(seed)
    hz = 0.2 + 0.8 * (np.arange(size_in) + rng.uniform(0.1, 0.9, size_in)) / size_in
    x = np.sin(2 * np.pi * (rng.permutation(hz) * t + rng.random(size_in)))
    y = FUNCTIONS[size_in](*x.T)[:, None]
    with nengo.Network(seed=seed) as model:
        cb = nc.Microcomplex(size_in, 1, **circuit)
        nengo.Connection(nengo.Node(nengo.processes.PresentInput(x, dt)), cb.input)
        target = nengo.Node(nengo.processes.PresentInput(y, dt))
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(target, cb.error, transform=-1)
        nengo.Connection(nengo.Node(float(frozen)), cb.freeze, synapse=None)
        probe = nengo.Probe(cb.output)
    with nc.Simulator(model, dt=dt, progress_bar=False) as sim:
        sim.run_steps(len(t))
    squares = np.square(sim.data[probe] - y).reshape(10, -1).mean(axis=1)
    return 100 * np.sqrt(squares / np.square(y).mean())


def functions(seed):
    return {f"{n} inputs, %": learning_curve(n, seed)[-1] for n in FUNCTIONS}


def invariance(seed):
    """The largest gap between learning curves, in % of the target's RMS."""
    usual = learning_curve(2, seed, 60)
    return {
        "half the dt": abs(learning_curve(2, seed, 60, dt=0.0005) - usual).max(),
        "ten times the cells": abs(
            learning_curve(2, seed, 60, n_granule=40_000) - usual
        ).max(),
    }


if __name__ == "__main__":
    main([functions, invariance], seeds=5)
