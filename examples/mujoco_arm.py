"""Gymnasium's MuJoCo Reacher under a weak PD controller, which a cerebellum helps."""

import gymnasium
import matplotlib.pyplot as plt
import nengo
import numpy as np

import nengo_cerebellum as nc

env = gymnasium.make("Reacher-v5").unwrapped
env.reset(seed=0)
env.model.opt.timestep = 0.001  # Nengo's dt


def plant(t, command):
    env.do_simulation(command, 1)
    return [*env.data.qpos[:2], *env.data.qvel[:2]]


def path(t):
    return 0.4 * (1 - np.cos([2 * np.pi * 0.5 * t, 2 * np.pi * 0.75 * t]))


loop = nc.TrackingLoop(plant, path, kp=0.1, kd=0.025, command_scale=0.06, seed=0)
with loop:
    probe = nengo.Probe(loop.error)
with nc.Simulator(loop) as sim:
    sim.run(120)

error = np.sqrt(np.square(sim.data[probe]).reshape(30, -1).mean(axis=1))
plt.plot(range(4, 121, 4), error)
plt.gca().set(xlabel="Time (s)", ylabel="RMS error (rad)", ylim=(0, None))
plt.show()
