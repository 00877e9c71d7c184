"""A spiking controller moves a 10-DoF arm through three synergies."""

import nengo

import nengo_cerebellum as nc
from nengo_cerebellum import gui

gui.repair()

catches = nc.synthetic_catches()
controller = nc.train_controller(catches, restarts=1)

with nengo.Network(seed=0) as model:
    # Right, forward and up, in metres: one of the synthetic catches' targets at a time.
    ends = nengo.processes.PresentInput(catches.hand[::3, -1], presentation_time=3)
    target = nengo.Node(ends, label="target: right, forward, up")
    synergy_arm = nc.SynergyArm(controller, spiking=True, n_neurons=300)
    nengo.Connection(target, synergy_arm.target, synapse=None)

    with nengo.Network("views"):
        miss = nengo.Node(size_in=3, label="miss")
        nengo.Connection(synergy_arm.hand, miss, synapse=None)
        nengo.Connection(target, miss, transform=-1, synapse=None)
        curve = gui.learning_curve(
            miss, period=0.25, unit="mm", scale=1000, label="distance to target"
        )
        arm = gui.synergy_view(synergy_arm)
        schema = gui.schema_view(synergy_arm)
