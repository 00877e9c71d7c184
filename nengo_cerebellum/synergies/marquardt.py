"""Levenberg-Marquardt on the normal equations.

SciPy's version factorises the tall Jacobian itself without BLAS, which for these
networks takes many times as long as everything else.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from nengo_cerebellum.synergies.controller import Objective

_PATIENCE, _LEAST_GAIN = 20, 0.005  # stop if so many iterations gain under this share
_MOST_DAMPING = 1e10


def minimise(
    objective: Objective,
    weights: np.ndarray,
    iterations: int,
    decay: float | np.ndarray = 0.0,
) -> tuple[np.ndarray, float]:
    """Better weights, and their cost: the squares of residuals and decay × weights."""

    def cost_of(weights: np.ndarray, residuals: np.ndarray) -> float:
        return float(residuals @ residuals + np.sum((decay * weights) ** 2))

    damping, costs, diagonal = 1.0, [], np.diag_indices(len(weights))
    cost = cost_of(weights, objective(weights, False)[0])
    for _ in range(iterations):
        costs.append(cost)
        if len(costs) > _PATIENCE and cost > (1 - _LEAST_GAIN) * costs[-1 - _PATIENCE]:
            break
        residuals, jacobian = objective(weights, True)
        gradient = residuals @ jacobian + decay**2 * weights
        curvature = jacobian.T @ jacobian
        while damping < _MOST_DAMPING:
            damped = curvature.copy()
            damped[diagonal] += damping + decay**2
            _, step, failed = dposv(damped.T, -gradient, lower=True, overwrite_a=True)
            if not failed and np.isfinite(trial := weights + step).all():
                trial_cost = cost_of(trial, objective(trial, False)[0])
                if trial_cost < cost:
                    weights, cost, damping = trial, trial_cost, damping / 2
                    break
            damping *= 3
        else:
            break
    return weights, cost
