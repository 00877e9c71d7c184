"""A microcomplex learns a curve that you can bend."""

import nengo
import numpy as np

import nengo_cerebellum as nc
from nengo_cerebellum import gui

gui.repair()

with nengo.Network(seed=0) as model:
    bend = nengo.Node(3, label="bend")
    frozen = nengo.Node(0, label="frozen")
    keep = nengo.Node(0, label="keep")

    context = nengo.Node(lambda t: np.sin(np.pi * t), label="context")
    target = nengo.Node(
        lambda t, x: 0.8 * np.sin(x[0] * x[1]), size_in=2, label="target"
    )
    nengo.Connection(context, target[0], synapse=None)
    nengo.Connection(bend, target[1], synapse=None)

    cb = nc.Microcomplex(size_in=1, size_out=1, n_granule=2000, label="microcomplex")
    nengo.Connection(context, cb.input)
    nengo.Connection(cb.output, cb.error)
    nengo.Connection(target, cb.error, transform=-1)
    nengo.Connection(frozen, cb.freeze, synapse=None)

    with nengo.Network("views"):
        circuit = gui.circuit_view(cb)
        traces = gui.trace_view(
            {"output": cb.output, "target": target}, 2, "one sweep of the context"
        )
        curve = gui.learning_curve(cb.error, period=2)

on_step = gui.keep_weights(model, keep, __file__)
