"""Times three Nengo models that have no cerebellum, under both simulators."""

import statistics
import time

import nengo
import numpy as np
from nengo.processes import WhiteSignal

import nengo_cerebellum as nc


def integrator():
    with nengo.Network(seed=0) as model:
        pulses = nengo.Node(nengo.processes.Piecewise({0.2: 1, 1: 0, 2: -2, 2.5: 0}))
        memory = nengo.Ensemble(200, 1)
        nengo.Connection(pulses, memory, transform=0.1, synapse=0.1)
        nengo.Connection(memory, memory, synapse=0.1)
        return model, nengo.Probe(memory, synapse=0.01)


def circular_convolution(dimensions=16):
    with nengo.Network(seed=0) as model:
        product = nengo.networks.CircularConvolution(100, dimensions)
        for seed, end in enumerate((product.input_a, product.input_b)):
            signal = WhiteSignal(10, high=2, rms=dimensions**-0.5, seed=seed)
            nengo.Connection(nengo.Node(signal, size_out=dimensions), end)
        return model, nengo.Probe(product.output, synapse=0.01)


def pes_learning():
    with nengo.Network(seed=0) as model:
        signal = nengo.Node(WhiteSignal(10, high=5, seed=0), size_out=2)
        pre, post, error = (nengo.Ensemble(120, 2) for _ in range(3))
        nengo.Connection(signal, pre)
        learned = nengo.Connection(
            pre, post, function=lambda x: [0, 0], learning_rule_type=nengo.PES()
        )
        nengo.Connection(post, error)
        nengo.Connection(pre, error, transform=-1)
        nengo.Connection(error, learned.learning_rule)
        return model, nengo.Probe(post, synapse=0.01)


MODELS = (integrator, circular_convolution, pes_learning)


def simulate(simulator, make, seconds):
    """CPU seconds for the run alone, and the probed output."""
    model, probe = make()
    with simulator(model, progress_bar=False) as sim:
        start = time.process_time()
        sim.run(seconds)
        return time.process_time() - start, sim.data[probe]


if __name__ == "__main__":
    for make in MODELS:
        rounds = [
            [simulate(s, make, 10) for s in (nengo.Simulator, nc.Simulator)]
            for _ in range(3)
        ]
        stock, ours = (100 * statistics.median(r[i][0] for r in rounds) for i in (0, 1))
        gap = np.abs(rounds[0][0][1] - rounds[0][1][1]).max()
        print(
            f"{make.__name__:22}{stock:7.1f} and {ours:5.1f} µs a step: "
            f"{stock / ours:4.1f} times; outputs differ by {gap:.0e}"
        )
