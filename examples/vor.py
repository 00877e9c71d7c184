"""The vestibulo-ocular reflex adapts to spectacles that magnify or shrink the world.

The brainstem turns the eye against the head with a gain of 1. The cerebellum adds to
that, taught by the slip of the image on the retina, which arrives 100 ms late.
"""

import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc


def reflex_gain(magnification, frozen=False):
    """Eye velocity over head velocity, in each 2 s cycle."""
    with nengo.Network(seed=0) as model:
        head = nengo.Node(lambda t: np.sin(np.pi * t))  # rad/s
        eye = nengo.Node(size_in=1)  # against the head
        cb = nc.Microcomplex(1, 1, teaching_delay=0.1, learning_speed=0.3)
        nengo.Connection(head, eye, synapse=None)
        nengo.Connection(head, cb.input)
        nengo.Connection(cb.output, eye, synapse=None)
        nengo.Connection(eye, cb.error, synapse=nc.Delay(0.1))
        nengo.Connection(
            head, cb.error, transform=-magnification, synapse=nc.Delay(0.1)
        )
        nengo.Connection(nengo.Node(float(frozen)), cb.freeze, synapse=None)
        probes = nengo.Probe(head), nengo.Probe(eye)
    with nc.Simulator(model) as sim:
        sim.run(60)
    head, eye = (sim.data[probe].reshape(30, -1) for probe in probes)
    return (head * eye).sum(axis=1) / (head * head).sum(axis=1)


gains = {magnification: reflex_gain(magnification) for magnification in (1.6, 0.5)}
for magnification, gain in gains.items():
    plt.plot(range(2, 61, 2), gain, label=f"× {magnification}")
    plt.axhline(magnification, color="0.6", ls="--")
plt.xlabel("Time (s)")
plt.ylabel("Gain of the reflex")
plt.legend(title="Spectacles")
plt.show()
