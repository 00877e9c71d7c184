"""Eyeblink conditioning: a tone comes to close the eye just when the air puff is due.

The mossy fibres carry a constant tone, and the granular layer makes time from it. The
olive hears the puff, less the closure that shields from it.
"""

import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc

TRIALS = 70  # with the puff, and as many without
t = np.arange(2000) / 1000 - 0.2  # s from the tone's onset


def condition(interval, frozen=False):
    """The eyelid's closure, and one Purkinje cell's spikes, each as trials × time."""
    tone = (t >= 0) & (t < 0.8)
    puff = np.exp(-0.5 * ((t - interval) / 0.04) ** 2)
    puffs = np.outer(np.repeat([1, 0], TRIALS), puff).reshape(-1, 1)
    with nengo.Network(seed=0) as model:
        cb = nc.Microcomplex(1, 1, physiology=nc.Physiology.in_vivo())
        sound = nengo.Node(nengo.processes.PresentInput(tone[:, None] * 1.0, 0.001))
        nengo.Connection(sound, cb.input)
        air = nengo.Node(nengo.processes.PresentInput(puffs, 0.001))
        nengo.Connection(air, cb.error, transform=-1)
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(nengo.Node(float(frozen)), cb.freeze, synapse=None)
        eyelid = nengo.Probe(cb.output, synapse=0.01)
        # The first half of the cells raise the output, and the second half lower it.
        simple = nengo.Probe(cb.spikes("purkinje")[50])
        complex_ = nengo.Probe(cb.spikes("olive")[50])
    with nc.Simulator(model) as sim:
        sim.run_steps(len(puffs))
    return [sim.data[p].reshape(2 * TRIALS, -1) for p in (eyelid, simple, complex_)]


runs = {interval: condition(interval) for interval in (0.25, 0.5)}
closures = {interval: run[0] for interval, run in runs.items()}
figure, (timing, course, cell) = plt.subplots(
    1, 3, figsize=(12, 3.5), layout="constrained"
)
for i, (interval, closure) in enumerate(closures.items()):
    timing.plot(t, closure[TRIALS], f"C{i}", label=f"{interval} s")
    timing.axvline(interval, color=f"C{i}", ls="--")
    course.plot(closure.max(axis=1))
course.axvline(TRIALS, color="k", ls=":")
for spikes, style, size in zip(runs[0.5][1:], ("k.", "r."), (0.7, 4), strict=True):
    trial, step = spikes.nonzero()
    cell.plot(t[step], trial, style, ms=size)
time = {"xlim": (-0.2, 1), "xlabel": "Time from tone (s)"}
timing.set(ylabel="Closure", title="First tone alone", **time)
course.set(xlabel="Trial", ylabel="Peak closure", title="Acquisition and extinction")
cell.set(ylabel="Trial", title="Simple and complex spikes, 0.5 s", **time)
timing.legend(title="Trained interval")
plt.show()
