"""Eyeblink conditioning: a tone comes to close the eye just when the air puff is due.

The mossy fibres carry the tone and a slowly rising trace of it, which is all that the
circuit knows of time. The olive hears the puff, less the closure that shields from it.
"""

import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc

TRIALS = 60  # with the puff, and as many without
t = np.arange(2500) / 1000 - 0.2  # s from the tone's onset


def condition(interval, frozen=False):
    """The eyelid's closure, as trials × time."""
    tone = (t >= 0) & (t < 0.8)
    puff = np.exp(-0.5 * ((t - interval) / 0.04) ** 2)
    puffs = np.outer(np.repeat([1, 0], TRIALS), puff).reshape(-1, 1)
    with nengo.Network(seed=0) as model:
        cb = nc.Microcomplex(2, 1, input_range=(0, 1))
        sound = nengo.Node(nengo.processes.PresentInput(tone[:, None] * 1.0, 0.001))
        nengo.Connection(sound, cb.input[0])
        nengo.Connection(sound, cb.input[1], synapse=0.4)
        air = nengo.Node(nengo.processes.PresentInput(puffs, 0.001))
        nengo.Connection(air, cb.error, transform=-1)
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(nengo.Node(float(frozen)), cb.freeze, synapse=None)
        eyelid = nengo.Probe(cb.output, synapse=0.01)
    with nc.Simulator(model) as sim:
        sim.run_steps(len(puffs))
    return sim.data[eyelid].reshape(2 * TRIALS, -1)


closures = {interval: condition(interval) for interval in (0.25, 0.5)}
figure, (timing, course) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for i, (interval, closure) in enumerate(closures.items()):
    timing.plot(t, closure[TRIALS], f"C{i}", label=f"{interval} s")
    timing.axvline(interval, color=f"C{i}", ls="--")
    course.plot(closure.max(axis=1))
course.axvline(TRIALS, color="k", ls=":")
timing.set(
    xlim=(-0.2, 1),
    xlabel="Time from tone (s)",
    ylabel="Closure",
    title="First tone alone",
)
course.set(xlabel="Trial", ylabel="Peak closure", title="Acquisition and extinction")
timing.legend(title="Trained interval")
plt.show()
