"""How well a default Microcomplex learns smooth functions of synthetic inputs.

Errors are RMS over the last tenth of the run, unfiltered, in % of the target's RMS.
"""

import nengo
import numpy as np
from figures import main

import nengo_cerebellum as nc

SECONDS = {1: 60, 2: 120, 4: 300, 12: 300, 30: 300}
FUNCTIONS = {
    1: lambda a: 0.9 * np.sin(2.5 * a) - 0.3 * a**2,
    2: lambda a, b: 0.6 * np.sin(2 * a + b) + 0.4 * a * b,
    4: lambda a, b, c, d: 0.4 * (a * b + np.sin(2 * c) - d**2 * np.cos(a)),
    12: lambda *x: 0.12 * np.sin(1.5 * np.array(x)).sum(axis=0),
}
# Of three among 30 inputs. Only the first two played a part in tuning.
AMONG_MANY = {
    "0.8 a": lambda a, b, c: 0.8 * a,
    "0.4 (ab + sin 2c)": lambda a, b, c: 0.4 * (a * b + np.sin(2 * c)),
    "0.5 sin(2a + b) + 0.3 bc": lambda a, b, c: 0.5 * np.sin(2 * a + b) + 0.3 * b * c,
    "0.8 tanh(a + bc)": lambda a, b, c: 0.8 * np.tanh(a + b * c),
    "0.9 c exp(-a² - b²)": lambda a, b, c: 0.9 * c * np.exp(-(a**2) - b**2),
    "0.5 (a² - bc)": lambda a, b, c: 0.5 * (a**2 - b * c),
}


def learning_curve(
    size_in,
    seed,
    seconds=None,
    dt=0.001,
    frozen=False,
    function=None,
    target=None,
    **circuit,
):
    """The error in each tenth of the run. Inputs are sines of 0.2 to 1 Hz.

    A ``function`` takes three of them. It is tested in an eleventh tenth, frozen. A
    ``target`` takes all, in place of the usual function.
    """
    seconds, tenths = seconds or SECONDS[size_in], 11 if function else 10
    t = dt * np.arange(tenths * round(seconds / dt / 10))[:, None]
    rng = np.random.default_rng(seed)
    hz = 0.2 + 0.8 * (np.arange(size_in) + rng.uniform(0.1, 0.9, size_in)) / size_in
    x = np.sin(2 * np.pi * (rng.permutation(hz) * t + rng.random(size_in)))
    used = rng.permutation(size_in)[:3] if function else slice(None)
    y = (function or target or FUNCTIONS[size_in])(*x.T[used])[:, None]
    freeze = nengo.processes.Piecewise({0 if frozen else seconds: 1})
    with nengo.Network(seed=seed) as model:
        cb = nc.Microcomplex(size_in, 1, **circuit)
        nengo.Connection(nengo.Node(nengo.processes.PresentInput(x, dt)), cb.input)
        target = nengo.Node(nengo.processes.PresentInput(y, dt))
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(target, cb.error, transform=-1)
        nengo.Connection(nengo.Node(freeze), cb.freeze, synapse=None)
        probe = nengo.Probe(cb.output)
    with nc.Simulator(model, dt=dt, progress_bar=False) as sim:
        sim.run_steps(len(t))
    squares = np.square(sim.data[probe] - y).reshape(tenths, -1).mean(axis=1)
    return 100 * np.sqrt(squares / np.square(y).mean())


def functions(seed):
    return {f"{n} inputs, %": learning_curve(n, seed)[-1] for n in FUNCTIONS}


def many_inputs(seed, names=AMONG_MANY, **circuit):
    figures = {}
    for name in names:
        curve = learning_curve(30, seed, function=AMONG_MANY[name], **circuit)
        figures[f"{name}, %"], figures[f"{name}, frozen, %"] = curve[-2:]
    return figures


def fixed_wiring(seed):
    figures = many_inputs(seed, ["0.4 (ab + sin 2c)"], salience=1)
    return figures | {"12 inputs, %": learning_curve(12, seed, salience=1)[-1]}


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
    main([functions, many_inputs, fixed_wiring, invariance], seeds=5)
