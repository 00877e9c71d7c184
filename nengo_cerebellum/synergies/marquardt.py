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
    objective: Objective, weights: np.ndarray, iterations: int
) -> tuple[np.ndarray, float]:
    """Better weights, and their sum of squared residuals."""
    damping, costs = 1.0, []
    for _ in range(iterations):
        residuals, jacobian = objective(weights, True)
        costs.append(cost := residuals @ residuals)
        if len(costs) > _PATIENCE and cost > (1 - _LEAST_GAIN) * costs[-1 - _PATIENCE]:
            break
        gradient, curvature = residuals @ jacobian, jacobian.T @ jacobian
        while damping < _MOST_DAMPING:
            damped = curvature + damping * np.eye(len(weights))
            _, step, failed = dposv(damped.T, -gradient, lower=True, overwrite_a=True)
            if not failed and np.isfinite(step).all():
                trial, _ = objective(weights + step, False)
                if trial @ trial < cost:
                    weights, cost, damping = weights + step, trial @ trial, damping / 2
                    break
            damping *= 3
        else:
            break
    return weights, float(cost)
