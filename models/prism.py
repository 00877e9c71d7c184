"""A cerebellum adapts the 10-DoF arm's aim to prism glasses or a tool."""

import nengo
import numpy as np

import nengo_cerebellum as nc
from nengo_cerebellum import gui

gui.repair()

with nengo.Network(seed=0) as model:
    loop = nc.PointingLoop()
    period = loop.clock.period

    targets = [nc.target_at(azimuth, 0) for azimuth in np.radians([0, -15, 15])]
    target = nengo.Node(nengo.processes.PresentInput(targets, period), label="target")
    prism = nengo.Node(10, label="prism °")
    tool = nengo.Node(0, label="tool cm")
    frozen = nengo.Node(0, label="frozen")
    keep = nengo.Node(0, label="keep")
    nengo.Connection(target, loop.target, synapse=None)
    nengo.Connection(prism, loop.prism, transform=np.pi / 180, synapse=None)
    nengo.Connection(tool, loop.tool, transform=0.01, synapse=None)
    nengo.Connection(frozen, loop.freeze, synapse=None)

    with nengo.Network("views"):
        miss = nengo.Node(size_in=3, label="miss")
        nengo.Connection(loop.tip, miss, synapse=None)
        nengo.Connection(target, miss, transform=-1, synapse=None)
        sides = "right", "forward", "up"
        curve = gui.learning_curve(
            miss, period, "mm", 1000, "miss", when=loop.clock.look, signed=sides
        )
        arm = gui.pointing_view(loop)
        circuit = gui.circuit_view(loop)

on_step = gui.keep_weights(model, keep, __file__)
