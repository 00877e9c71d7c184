import nengo
import numpy as np
import pytest

import nengo_cerebellum as nc
from nengo_cerebellum.plasticity.fading import Fading
from nengo_cerebellum.plasticity.weights import learned_weights


def faded(waits, counting=1, **arguments):
    """Weights that start at 0.8, between 0 and 1. Only the first one's cell fires."""
    with nengo.Network(seed=0) as model:
        pre = nengo.Ensemble(2, 1, gain=[1, 1], bias=[9, 0.5])
        post = nengo.Ensemble(1, 1)
        fibres = nengo.Connection(
            pre.neurons,
            post.neurons,
            transform=np.full((1, 2), 0.8),
            learning_rule_type=nc.LTPLTD(0, bounds=(0, 1)),
        )
        steps = [[n == 19, counting, wait] for wait in waits for n in range(20)]
        clock = nengo.Node(nengo.processes.PresentInput(steps, 0.001))
        Fading(clock, fibres, **arguments)
    with nengo.Simulator(model, progress_bar=False) as sim:
        sim.run_steps(len(steps))
        return learned_weights(sim, fibres)[0]


@pytest.mark.parametrize(
    ("waits", "arguments", "left"),
    [
        ([3], {"time": 2}, np.exp(-1.5)),
        ([0], {"time": 0.02}, np.exp(-0.019 / 0.02)),  # the simulated time counts
        ([0], {"time": 0.02, "counting": 0}, 1),
        ([99], {"time": 2, "practised": True}, 1),
        ([99, 99], {"time": 2, "lasting": 0.4, "wear": 0.25}, [0.3, 0.4]),
    ],
)
def test_weights_fade_with_time_and_wear_with_use(waits, arguments, left):
    expected = 0.5 + 0.3 * np.broadcast_to(left, 2)
    assert faded(waits, **arguments) == pytest.approx(expected, abs=1e-5)
