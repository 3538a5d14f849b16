"""What Huber's and the MM estimator share: reweighted least squares."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from suora.core.types import EPSILON, Matrix, Vector
from suora.errors import ModelError
from suora.estimators.problem import MAX_ITERATIONS, not_converged, weighted_step

TOLERANCE = 1e-10


def median(values: Vector) -> float:
    """One partition, where NumPy's own takes several."""
    half = len(values) // 2
    parted = np.partition(values, half)
    return float(parted[half] if len(values) % 2 else (parted[half] + parted[:half].max()) / 2)


def mad(residual: Vector) -> float:
    return median(np.abs(residual)) / 0.6745


def reweighted(
    x: Matrix,
    y: Vector,
    coef: Vector,
    weigh: Callable[[Vector], tuple[Vector, float]],
    name: str,
    tolerance: float = TOLERANCE,
) -> tuple[Vector, float]:
    """Iterate until the fitted values stand still. `weigh` gives the weights of residuals and their scale."""
    noise = 100 * EPSILON * (median(np.abs(y)) or float(np.abs(y).mean()))
    for _ in range(MAX_ITERATIONS):
        residual = y - coef @ x
        weights, scale = weigh(residual)
        if scale <= 100 * noise:
            raise ModelError(
                f'Over half the rows lie exactly on one line, so method="{name}" has no scale to judge the others by. '
                'Use method="quantile".'
            )
        step = weighted_step(x, residual, weights)
        coef = coef + step
        if np.linalg.norm(step) <= (tolerance * scale + noise) * np.sqrt(len(y)):
            return coef, scale
    raise not_converged(name)
