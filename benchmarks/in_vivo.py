"""`Physiology.in_vivo` in eyeblink conditioning, on functions and in reaching.

Seed by seed it goes through intervals, amplitudes and trial lengths that played no
part in tuning. A blink is the mean of four tones alone, with plasticity frozen.
"""

import time

import nengo
import numpy as np
from figures import main
from function_learning import learning_curve

import nengo_cerebellum as nc
from nengo_cerebellum.cerebellum import firing

IN_VIVO = nc.Physiology.in_vivo()
SETTINGS = [  # interval and trial in s, tone, puff, and the input's range
    (0.2, 1.7, 0.8, 1.0, (-1, 1)),
    (0.33, 2.6, 0.5, 0.6, (0, 1)),
    (0.42, 3.2, 0.5, 0.8, (-1, 1)),
    (0.61, 1.7, 0.8, 0.6, (0, 1)),
    (0.75, 2.6, 1.0, 1.0, (-1, 1)),
]
FUNCTIONS = {
    "0.8 tanh 2a": lambda a: 0.8 * np.tanh(2 * a),
    "0.7 cos 3a": lambda a: 0.7 * np.cos(3 * a),
}
CBMSIM = {"n_granule": 2**20, "n_purkinje": 32}
PAIRED, ALONE, TEST = (1, 0), (0, 0), (0, 1)  # a trial's puff, and whether it is frozen
SAMPLED = {"purkinje": slice(0, 200, 4), "olive": slice(0, 200, 4)}
SAMPLED |= {"nuclei": slice(0, None, 10), "granule": slice(0, 1000)}


def condition(seed, trials, intervals=None, lesion=None, populations=(), **circuit):
    """Time, closure over the puff's size (trials × time), and sampled cells' spikes."""
    interval, seconds, tone, puff, input_range = SETTINGS[seed % len(SETTINGS)]
    t = np.arange(round(1000 * seconds)) / 1000 - 0.3
    times = np.resize(intervals or interval, len(trials))[:, None]
    puffed, frozen = np.transpose(trials)
    puffs = puff * puffed[:, None] * np.exp(-0.5 * ((t - times) / 0.04) ** 2)

    def play(values, step=0.001):
        return nengo.Node(nengo.processes.PresentInput(values.reshape(-1, 1), step))

    circuit.setdefault("physiology", IN_VIVO)
    with nengo.Network(seed=seed) as model:
        cb = nc.Microcomplex(1, 1, input_range=input_range, **circuit)
        nengo.Connection(play(tone * ((t >= 0) & (t < times.max() + 0.15))), cb.input)
        nengo.Connection(play(puffs), cb.error, transform=-1)
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(play(frozen, seconds), cb.freeze, synapse=None)
        eyelid = nengo.Probe(cb.output, synapse=0.01)
        probes = {
            name: nengo.Probe(cb.spikes(name)[SAMPLED[name]]) for name in populations
        }
        if lesion:
            cb.lesion(lesion[0], 1, lesion[1] * seconds)
    spikes = {name: [] for name in probes}
    with nc.Simulator(model, progress_bar=False) as sim:
        for _ in trials:
            sim.run_steps(t.size)
            for name, probe in probes.items():
                fired = np.asarray(sim.data.raw[probe]) > 0
                spikes[name].append(fired.mean(axis=1) if name == "granule" else fired)
                del sim.data.raw[probe][:]
    closure = sim.data[eyelid].reshape(len(trials), -1) / puff
    return t, closure, {name: np.array(fired) for name, fired in spikes.items()}


def statistics(t, interval, spikes):
    """The firing over all trials, and what a complex spike does to the next trial."""
    figures, trains = {}, {}
    for name in "purkinje", "olive", "nuclei":
        cells = spikes[name].reshape(-1, spikes[name].shape[-1]).T
        trains[name] = [np.flatnonzero(cell) / 1000 for cell in cells]
        figures[f"{name}, Hz"] = 1000 * cells.mean()
        figures[f"{name}, CV2"] = firing.cv2(trains[name])
    simple, complex_ = trains["purkinje"], trains["olive"]
    seconds = spikes["olive"][..., 0].size / 1000
    rates = 1000 * spikes["purkinje"][:, abs(t - interval) < 0.05].mean(axis=1)
    taught = spikes["olive"][:, abs(t - interval) < 0.05].any(axis=1)
    return figures | {
        "synchrony within 5 ms, over chance": firing.synchrony(complex_, seconds),
        "pause, ms": 1000 * firing.pause(simple, complex_),
        "granule cells at rest, Hz": 1000 * spikes["granule"][:, t < 0].mean(),
        "fall after a complex spike, Hz": firing.depression(rates, taught),
    }


def eyeblink(seed):
    interval = SETTINGS[seed % len(SETTINGS)][0]
    trials = [PAIRED] * 200 + [TEST] * 4 + [ALONE] * 100 + [TEST] * 4 + [PAIRED] * 60
    lesion = "purkinje", len(trials)
    t, closure, spikes = condition(seed, trials + [TEST] * 4, None, lesion, SAMPLED)
    blink, extinct, lesioned = (
        closure[k : k + 4].mean(axis=0) for k in (200, 304, 368)
    )
    sizes = closure[:, abs(t - interval - 0.01) < 0.02].mean(axis=1)
    due, early = abs(t - interval) < 0.05, abs(t - 0.09) < 0.03
    return {
        "blink over puff": blink.max(),
        "its peak, % off the interval": 100 * abs(t[blink.argmax()] / interval - 1),
        "left after 100 tones alone": extinct.max() / blink.max(),
        "trials to half the puff": np.argmax(sizes > 0.5),
        "the same in relearning": np.argmax(sizes[308:] > 0.5),
        "without Purkinje cells, at the puff": lesioned[due].mean(),
        "without Purkinje cells, at 90 ms": lesioned[early].mean(),
    } | statistics(t, interval, {name: fired[:200] for name, fired in spikes.items()})


def two_intervals(seed):
    t, closure, _ = condition(seed, [PAIRED] * 200 + [TEST] * 4, [0.2, 0.7])
    blink, figures = closure[200:].mean(axis=0), {}
    for interval, half in (0.2, t < 0.45), (0.7, t > 0.45):
        figures[f"peak near {interval} s, over puff"] = blink[half].max()
        figures[f"peak near {interval} s, at"] = t[half][blink[half].argmax()]
    return figures | {"between them": blink[abs(t - 0.45) < 0.05].mean()}


def functions(seed):
    return {
        f"{name}, %": learning_curve(1, seed, target=target, physiology=IN_VIVO)[-1]
        for name, target in FUNCTIONS.items()
    }


def reaching(seed):
    errors = []
    for n, options in (
        (16, {"models": "none"}),
        (320, {"models": "inverse", "inverse": {"physiology": IN_VIVO}}),
    ):
        task = nc.ReachingTask(nc.centre_out(n, seed), seed, **options)
        with nc.Simulator(task, progress_bar=False) as sim:
            errors.append(1e3 * task.run(sim)[-16:].error.mean())
    return {"last 16, mm": errors[1], "cut, %": 100 * (1 - errors[1] / errors[0])}


def times_real_time(seed, threads=1, **sizes):
    """Simulated seconds of conditioning per second of CPU time, and of the clock."""
    t = np.arange(2000)[:, None] / 1000
    with nengo.Network(seed=seed) as model:
        cb = nc.Microcomplex(1, 1, physiology=IN_VIVO, **sizes)
        for values, post in (t < 0.6, cb.input), (-1 * (abs(t - 0.5) < 0.04), cb.error):
            source = nengo.Node(nengo.processes.PresentInput(1.0 * values, 0.001))
            nengo.Connection(source, post)
        nengo.Connection(cb.output, cb.error)
        nengo.Probe(cb.output)
    with nc.Simulator(model, progress_bar=False, threads=threads) as sim:
        sim.run(2)
        start = np.array([time.process_time(), time.perf_counter()])
        sim.run(6)
        return 6 / ([time.process_time(), time.perf_counter()] - start)


def speed(seed):
    figures = {}
    for name, sizes in {
        "default sizes": {},
        "100,000 granule cells": {"n_granule": 100_000},
        "CbmSim's size": CBMSIM,
        "CbmSim's size on two threads": CBMSIM | {"threads": 2},
    }.items():
        cpu, clock = times_real_time(seed, **sizes)
        figures |= {f"{name}, by CPU time": cpu, f"{name}, by the clock": clock}
    return figures


if __name__ == "__main__":
    main([eyeblink, two_intervals, functions, reaching, speed], seeds=5)
