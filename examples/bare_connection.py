"""The LTP/LTD rule on a connection of your own.

Sixty cells fire in turn, once a second, and a teaching spike comes at 0.6 s. The
synapses of the cells that fired 100 ms before it weaken, and the others grow.
"""

import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc

turns = np.arange(60) / 60  # s
teacher = np.zeros(1000)
teacher[600] = 1000  # in Nengo a spike is 1 / dt

with nengo.Network(seed=0) as model:
    pre = nengo.Ensemble(60, 1, gain=np.full(60, 4), bias=np.zeros(60))
    post = nengo.Ensemble(1, 1)
    bursts = nengo.Node(nengo.processes.PresentInput(np.eye(60), 1 / 60))
    nengo.Connection(bursts, pre.neurons, synapse=None)

    rule = nc.LTPLTD(0.002, kernel=nc.SineKernel(peak=0.1), balance_rate=1)
    weights = np.full((1, 60), 1e-3)
    conn = nengo.Connection(
        pre.neurons, post.neurons, transform=weights, learning_rule_type=rule
    )
    spikes = nengo.Node(nengo.processes.PresentInput(teacher[:, None], 0.001))
    nengo.Connection(spikes, conn.learning_rule, synapse=None)

with nc.Simulator(model) as sim:
    sim.run(5)
    learned = nc.learned_weights(sim, conn)[0]

plt.plot(turns, learned / weights[0], ".-")
plt.axvline(0.6, color="k", ls="--", label="teaching spike")
plt.xlabel("When the presynaptic cell fires (s)")
plt.ylabel("Weight, relative to the start")
plt.legend()
plt.show()
