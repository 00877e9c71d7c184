"""A kernel and a rule of your own, each in a few lines."""

import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc


class Triangle(nc.EligibilityKernel):
    duration = 0.04

    def shape(self, age):
        return 0.02 - abs(age - 0.02)


class SoftCovariance(nc.TaughtRule):
    """The covariance rule, with steps that shrink toward the bounds."""

    def change(self, eligibility, usual, weights):
        return 4 * weights * (1 - weights) * (usual - eligibility) / self.balance_rate


rules = {
    "default": nc.LTPLTD(),
    "own kernel": nc.LTPLTD(kernel=Triangle()),
    "own rule": SoftCovariance(),
}
errors = {}
for name, rule in rules.items():
    with nengo.Network(seed=0) as model:
        x = nengo.Node(lambda t: np.sin(np.pi * t))
        cb = nc.Microcomplex(1, 1, n_granule=1000, rule=rule)
        nengo.Connection(x, cb.input)
        nengo.Connection(cb.output, cb.error)
        nengo.Connection(x, cb.error, function=lambda x: -0.8 * np.sin(3 * x))
        probe = nengo.Probe(cb.error, synapse=0.02)
    with nc.Simulator(model) as sim:
        sim.run(30)
    errors[name] = np.sqrt(np.square(sim.data[probe]).reshape(15, -1).mean(axis=1))
    plt.plot(range(2, 31, 2), errors[name], label=name)

plt.xlabel("Time (s)")
plt.ylabel("RMS error")
plt.legend()
plt.show()
