"""A cerebellum that fires as a mouse's does learns to blink just before an air puff."""

import nengo
import numpy as np

import nengo_cerebellum as nc
from nengo_cerebellum import gui

gui.repair()

TRIAL, ONSET, TONE = 1.5, 0.2, 0.8  # s


def stimuli(t, sliders):
    """The tone, the puff, and whether the puff is due."""
    interval, strength = sliders
    since_tone = t % TRIAL - ONSET
    due = np.exp(-0.5 * ((since_tone - interval) / 0.04) ** 2)
    return 0 <= since_tone < TONE, strength * due, due


with nengo.Network(seed=0) as model:
    interval = nengo.Node(300, label="interval ms")
    strength = nengo.Node(1, label="puff")
    frozen = nengo.Node(0, label="frozen")
    keep = nengo.Node(0, label="keep")

    trial = nengo.Node(stimuli, size_in=2, label="trial")
    tone, puff, due = trial[0], trial[1], trial[2]
    nengo.Connection(interval, trial[0], transform=0.001, synapse=None)
    nengo.Connection(strength, trial[1], synapse=None)

    # The mossy fibres hear only the tone. The olive gets the puff, less the closure.
    cb = nc.Microcomplex(1, 1, physiology=nc.Physiology.in_vivo(), label="cerebellum")
    nengo.Connection(tone, cb.input)
    nengo.Connection(puff, cb.error, transform=-1)
    nengo.Connection(cb.output, cb.error)
    nengo.Connection(frozen, cb.freeze, synapse=None)

    with nengo.Network("views"):
        circuit = gui.circuit_view(cb)
        closing = cb.spikes("olive")[
            :200:4
        ]  # the first half of the cells close the eye
        traces = gui.trace_view(
            {"closure": cb.output, "puff": puff, "tone": tone},
            TRIAL,
            "one trial",
            spikes={"complex spikes": closing},
        )
        curve = gui.learning_curve(
            cb.error, TRIAL, when=due, signed=["closure less puff, when that is due"]
        )

on_step = gui.keep_weights(model, keep, __file__)
