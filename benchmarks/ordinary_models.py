"""Nengo models that have no cerebellum, of the kinds that Nengo's users run.

Each is a function that fills a network. `HELD_OUT` were timed only after tuning.
"""

import nengo
import numpy as np
from nengo.dists import Choice, Gaussian, Uniform
from nengo.networks import EnsembleArray
from nengo.processes import (
    BrownNoise,
    FilteredNoise,
    Piecewise,
    PresentInput,
    WhiteNoise,
    WhiteSignal,
)


def drive(target, seed=0, rms=0.4):
    signal = WhiteSignal(1, high=5, rms=rms, seed=seed)
    source = nengo.Node(signal, size_out=target.size_in)
    nengo.Connection(source, target)
    return source


def watch(target):
    nengo.Probe(target, synapse=0.01)


def bare(size, neuron_type, bias=1.0):
    """Neurons that represent nothing, as in a layer of a converted network."""
    return nengo.Ensemble(
        size,
        1,
        neuron_type=neuron_type,
        gain=Choice([1]),
        bias=Choice([bias]),
        n_eval_points=2,
    ).neurons


def pictures(size):
    return nengo.Node(PresentInput(np.random.default_rng(0).random((3, size)), 0.04))


def imitate(connection, source):
    """Teach the connection to repeat ``source``."""
    nengo.Connection(connection.post, connection.learning_rule)
    nengo.Connection(source, connection.learning_rule, transform=-1)
    watch(connection.post)


def integrator():
    pulses = nengo.Node(Piecewise({0.02: 1, 1: 0, 2: -2, 2.5: 0}))
    memory = nengo.Ensemble(200, 1)
    nengo.Connection(pulses, memory, transform=0.1, synapse=0.1)
    nengo.Connection(memory, memory, synapse=0.1)
    watch(memory)


def circular_convolution(dimensions=16):
    product = nengo.networks.CircularConvolution(100, dimensions)
    for seed, end in enumerate((product.input_a, product.input_b)):
        drive(end, seed, dimensions**-0.5)
    watch(product.output)


def channel(rule, size=120, dimensions=2):
    pre, post = nengo.Ensemble(size, dimensions), nengo.Node(size_in=dimensions)
    zeros = np.zeros((dimensions, size))
    learned = nengo.Connection(
        pre.neurons, post, transform=zeros, learning_rule_type=rule
    )
    imitate(learned, drive(pre))


def unsupervised(rule, size):
    pre, post = nengo.Ensemble(size, 2), nengo.Ensemble(size, 2)
    drive(pre)
    solver = nengo.solvers.LstsqL2(weights=not isinstance(rule, nengo.Voja))
    nengo.Connection(pre, post, solver=solver, learning_rule_type=rule)
    watch(post)


def many(neuron_type, count=100, size=40, **settings):
    array = EnsembleArray(
        size, count, neuron_type=neuron_type, n_eval_points=50, **settings
    )
    drive(array.input)
    watch(array.output)


class Softplus(nengo.RectifiedLinear):
    """A user's own type, which has no kernel."""

    def step(self, dt, J, output):
        output[...] = np.logaddexp(0, J)


def recurrent(neuron_type, size):
    cells = bare(size, neuron_type, bias=1.1)
    nengo.Connection(cells, cells, transform=Gaussian(0, 1e-3 / size**0.5))
    drive(cells[:50])
    watch(cells[:50])


def convolutions(neuron_type, filters=(16, 32, 32), side=24, **settings):
    layer, shape = pictures(side * side * 3), (side, side, 3)
    for count in filters:
        kernel = nengo.Convolution(count, shape, init=Gaussian(0, 0.2), **settings)
        shape = kernel.output_shape.shape
        layer, below = bare(kernel.size_out, neuron_type), layer
        nengo.Connection(below, layer, transform=kernel, synapse=None)
    watch(layer[:100])


def python_plant():
    state = np.zeros(2)

    def mass(t, force):
        state[:] = (t > 0.0015) * (state + 0.001 * np.array([state[1], force[0]]))
        return state

    plant, servo = nengo.Node(mass, size_in=1), nengo.Ensemble(300, 2)
    nengo.Connection(plant, servo)
    nengo.Connection(nengo.Node(np.sin), servo[0], transform=-1)
    nengo.Connection(servo, plant, transform=[[-20, -5]])
    watch(plant)


def action_selection():
    ganglia, thalamus = nengo.networks.BasalGanglia(12), nengo.networks.Thalamus(12)
    drive(ganglia.input)
    nengo.Connection(ganglia.output, thalamus.input)
    watch(thalamus.output)


def balanced_network(size=8000, inputs=80):
    cells, rng = bare(size, nengo.LIF(), bias=1.05), np.random.default_rng(0)
    pairs = rng.integers(size, size=(size * inputs, 2))
    weights = np.where(pairs[:, 1] < 0.8 * size, 1e-4, -5e-4)
    links = nengo.Sparse((size, size), pairs, weights)
    nengo.Connection(cells, cells, transform=links)
    nengo.Probe(cells[:100])


def synfire_chain(links=150):
    last = first = nengo.Ensemble(40, 1, n_eval_points=50)
    drive(first)
    for k in range(links):
        last, before = nengo.Ensemble(30 + k % 7, 1, n_eval_points=50), last
        nengo.Connection(before, last, synapse=nengo.Alpha(0.001) if k % 3 else None)
    watch(last)


def filter_bank():
    source = nengo.Node(BrownNoise(seed=1), size_out=300)
    band = nengo.LinearFilter([0.02, 0], [1e-5, 2e-3, 0.1, 1])
    for synapse in (nengo.Triangle(0.02), band, nengo.Alpha(0.03)):
        nengo.Probe(source, synapse=synapse, sample_every=0.01)


def noisy_sheet(size=20_000):
    noise = FilteredNoise(dist=Gaussian(0, 0.02), seed=1)
    cells = bare(size, nengo.AdaptiveLIF(tau_rc=0.008), bias=1.2)
    cells.ensemble.noise = noise
    nengo.Probe(cells[::100])


def autoencoder():
    shape, spiking = (8, 16, 16), nengo.SpikingRectifiedLinear(amplitude=0.01)
    settings = {"channels_last": False, "padding": "same", "init": Gaussian(0, 3)}
    depthwise = nengo.Convolution(8, shape, groups=8, **settings)
    down = nengo.Convolution(24, shape, strides=(2, 2), **settings)
    up = nengo.ConvolutionTranspose(4, down.output_shape, strides=(2, 2), **settings)
    layer = pictures(depthwise.size_in)
    for kernel in (depthwise, down, up):
        layer, below = bare(kernel.size_out, spiking, bias=20), layer
        nengo.Connection(below, layer, transform=kernel)
    watch(layer[:100])


def perceptron(sizes=(784, 1000, 300, 10)):
    layer = pictures(sizes[0])
    for size in sizes[1:]:
        layer, below = bare(size, nengo.RectifiedLinear(), bias=0), layer
        nengo.Connection(below, layer, transform=Gaussian(0, 0.05), synapse=None)
    nengo.Probe(layer)


def cleanup_memory(words=60, dimensions=48):
    keys = np.random.default_rng(0).normal(0, dimensions**-0.5, (words, dimensions))
    memory = nengo.networks.AssociativeMemory(keys)
    memory.add_wta_network()
    nengo.Connection(nengo.Node(PresentInput(keys, 0.03)), memory.input)
    watch(memory.output)


def many_learners(count=40):
    for seed in range(count):
        pre, post = (nengo.Ensemble(60, 1, n_eval_points=50) for _ in range(2))
        solver = nengo.solvers.LstsqL2(weights=True)
        rule = nengo.PES()
        imitate(
            nengo.Connection(pre, post, solver=solver, learning_rule_type=rule),
            drive(pre, seed),
        )


def swarm(agents=50):
    poisson = nengo.PoissonSpiking(nengo.RectifiedLinear())
    for k in range(agents):
        world = nengo.Node(lambda t, x, k=k: [np.cos(k * t), x[0] / 2], size_in=1)
        brain = nengo.Ensemble(50, 2, neuron_type=poisson, n_eval_points=50)
        nengo.Connection(world, brain, synapse=None)
        nengo.Connection(brain[0], world)
    watch(world)


def recorded_cortex():
    """Everything is probed."""
    for seed, kind in enumerate([nengo.LIF(), nengo.AdaptiveLIFRate()] * 8):
        noise = WhiteNoise(Uniform(-0.02, 0.02), seed=seed)
        cells = nengo.Ensemble(150, 3, neuron_type=kind, noise=noise, n_eval_points=99)
        drive(cells, seed)
        watch(cells)
        for name in kind.probeable:
            nengo.Probe(cells.neurons, name)


TUNED_ON = {
    "integrator": integrator,
    "circular convolution": circular_convolution,
    "action selection": action_selection,
    "Python plant": python_plant,
    "PES, 120 × 2": lambda: channel(nengo.PES()),
    "PES, 4,000 × 32": lambda: channel(nengo.PES(), 4000, 32),
    "RLS, 400": lambda: channel(nengo.RLS(), 400),
    "BCM, 600 × 600": lambda: unsupervised(nengo.BCM(1e-10), 600),
    "Oja, 150 × 150": lambda: unsupervised(nengo.Oja(1e-9), 150),
    "Voja, 1,000": lambda: unsupervised(nengo.Voja(), 1000),
    "2,000 LIF ensembles": lambda: many(nengo.LIF(), 2000, 50),
    "adaptive LIF": lambda: many(nengo.AdaptiveLIF()),
    "LIF rate": lambda: many(nengo.LIFRate()),
    "sigmoid": lambda: many(nengo.Sigmoid(), intercepts=Uniform(-1, 0.5)),
    "Izhikevich": lambda: many(nengo.Izhikevich(), 8),
    "Poisson": lambda: many(nengo.PoissonSpiking(nengo.LIFRate())),
    "noisy LIF": lambda: many(nengo.LIF(), noise=WhiteNoise(Gaussian(0, 0.01), seed=0)),
    "neuron type in Python": lambda: many(Softplus()),
    "dense LIF, 3,000": lambda: recurrent(nengo.LIF(), 3000),
    "dense tanh, 3,000": lambda: recurrent(nengo.Tanh(), 3000),
    "spiking convolutions": lambda: convolutions(nengo.LIF(amplitude=0.01)),
    "rate convolutions": lambda: convolutions(nengo.Tanh(tau_ref=1)),
}
HELD_OUT = {
    "sparse balanced network": balanced_network,
    "synfire chain": synfire_chain,
    "filter bank": filter_bank,
    "noisy sheet": noisy_sheet,
    "autoencoder": autoencoder,
    "perceptron": perceptron,
    "clean-up memory": cleanup_memory,
    "40 learners": many_learners,
    "swarm": swarm,
    "all probed": recorded_cortex,
}


def network(fill):
    with nengo.Network(seed=0) as model:
        fill()
    return model
