"""What Huber's and the MM estimator share: reweighted least squares."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from suora.core.types import EPSILON, Matrix, Vector
from suora.estimators.estimator import UnsolvableError, not_converged
from suora.estimators.problem import MAX_ITERATIONS, weighted_step
from suora.messages import Option

TOLERANCE = 1e-10


def mad(residual: Vector) -> float:
    """np.median takes seven times as long as this one partition, and so a third of Huber's whole fit."""
    half = len(residual) // 2
    sizes = np.partition(np.abs(residual), half)
    return float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2) / 0.6745


def reweighted(
    x: Matrix,
    y: Vector,
    coef: Vector,
    weigh: Callable[[Vector], tuple[Vector, float]],
    tolerance: float = TOLERANCE,
) -> tuple[Vector, float]:
    """Iterate until the fitted values stand still. `weigh` gives the weights of residuals and their scale."""
    noise = 100 * EPSILON * (mad(y) or float(np.abs(y).mean()))
    for _ in range(MAX_ITERATIONS):
        residual = y - coef @ x
        weights, scale = weigh(residual)
        if scale <= 100 * noise:
            raise UnsolvableError(
                "has no scale to judge rows by, since over half of them lie exactly on one line. Use ",
                Option("method", "quantile"),
                ".",
            )
        step = weighted_step(x, residual, weights)
        coef = coef + step
        if np.linalg.norm(step) <= (tolerance * scale + noise) * np.sqrt(len(y)):
            return coef, scale
    raise not_converged()
