"""The 10-DoF arm adapts to prism glasses, and errs the other way when they come off.

The arm's controller is trained on synthetic catches. The hand is seen only at the end
of each reach. With a frozen cerebellum there is neither adaptation nor after-effect.
"""

import matplotlib.pyplot as plt
import numpy as np

import nengo_cerebellum as nc

PRISMS = np.radians([0] * 5 + [10] * 25 + [0] * 20)
targets = [nc.target_at(azimuth, 0) for azimuth in np.radians([0, -15, 15])]


def aiming_errors(frozen):
    """In degrees to the left, for each reach."""
    trials = [
        nc.Point(targets[i % len(targets)], prism, frozen=frozen)
        for i, prism in enumerate(PRISMS)
    ]
    task = nc.PointingTask(trials, seed=0)
    with nc.Simulator(task, progress_bar=False) as sim:
        return np.degrees(task.run(sim).azimuth_error)


errors = {"learning": aiming_errors(False), "frozen": aiming_errors(True)}
for name, error in errors.items():
    plt.plot(range(1, len(error) + 1), error, "o-", markersize=4, label=name)
worn = np.flatnonzero(PRISMS) + 1
plt.axvspan(worn[0] - 0.5, worn[-1] + 0.5, color="0.92", label="10° prisms")
plt.axhline(0, color="0.6", lw=1, zorder=1)
plt.xlabel("Reach")
plt.ylabel("Aiming error (° to the left)")
plt.legend()
plt.show()
