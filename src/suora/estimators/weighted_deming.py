"""Linnet's (1990) weighted Deming line, for errors that are proportional to the level, with jackknife errors."""

import numpy as np

from suora.core.types import Matrix, Vector
from suora.estimators.deming import RATIO, deming_slope
from suora.estimators.estimator import Answer, Estimator, UnsolvableError, not_converged
from suora.estimators.problem import MAX_ITERATIONS, Line

REFITTED = 500
"""Of more rows than this, most move the line so little that one Newton step finds the line without them."""
SWAYING = 0.03
"""A row that makes up this share of a variance is left out in earnest."""


def solve(line: Line, ratio: float) -> Answer:
    coef, n = _coefficients(line, ratio), len(line.x)
    left_out, refitted = np.zeros((n, 2)), np.arange(n)
    if n > REFITTED:
        left_out = _steps_without_each(line, coef, ratio)
        refitted = np.flatnonzero((left_out**2 > SWAYING * (left_out**2).sum(axis=0)).any(axis=1))
    for k in refitted:
        left_out[k] = _coefficients(line.taken(np.delete(np.arange(n), k), coef), ratio) - coef
    root = np.linalg.qr((left_out - left_out.mean(axis=0)) * np.sqrt(1 - 1 / n), mode="r")
    return Answer(coef, np.transpose(root), f"Weighted Deming regression, error ratio {ratio:g}", "jackknife", df=n - 2)


def _steps_without_each(line: Line, coef: Vector, ratio: float) -> Matrix:
    lowest = float((line.y + line.origin[1]).min())
    nudges = 1e-4 * np.diag([lowest, lowest / np.abs(line.x).max()])
    changes = [
        (_scores(line, coef + nudge, ratio) - _scores(line, coef - nudge, ratio)) / (2 * nudge.sum())
        for nudge in nudges
    ]
    derivatives = np.stack(changes, axis=-1)
    others = derivatives.sum(axis=0) - derivatives
    return np.asarray(np.linalg.solve(others, _scores(line, coef, ratio)[..., None])[..., 0])


def _scores(line: Line, coef: Vector, ratio: float) -> Matrix:
    """Each row's part of the two sums that are zero at the answer."""
    height, slope = coef
    residual = line.y - height - slope * line.x
    true_x, level = _on_line(line, residual, slope, ratio)
    pull = residual / level**2
    return np.column_stack([pull, pull * true_x])


def _on_line(line: Line, residual: Vector, slope: float, ratio: float) -> tuple[Vector, Vector]:
    """Each point is moved onto the line, to estimate its x and the level that was measured."""
    step = residual / (ratio + slope**2)
    x, y = line.x + slope * step, line.y - ratio * step
    return x, (ratio * (x + line.origin[0]) + y + line.origin[1]) / (ratio + 1)


def _coefficients(line: Line, ratio: float) -> Vector:
    x, y = line.x + line.origin[0], line.y + line.origin[1]
    if (least := np.minimum(x, y)).min() <= 0:
        raise UnsolvableError(f"needs positive x and y, unlike those on {line.place(int(least.argmin()))}.")
    level, slope = (ratio * x + y) / (ratio + 1), np.nan
    for _ in range(MAX_ITERATIONS):
        weights = level**-2.0
        mean_x, mean_y = weights @ line.x / weights.sum(), weights @ line.y / weights.sum()
        u, v = line.x - mean_x, line.y - mean_y
        previous, slope = slope, float(deming_slope(weights @ u**2, weights @ v**2, weights @ (u * v), ratio))
        if abs(slope - previous) <= 1e-11 * abs(slope) or not np.isfinite(slope):
            return np.array([mean_y - slope * mean_x, slope])
        level = _on_line(line, v - slope * u, slope, ratio)[1]
    raise not_converged()


ESTIMATOR = Estimator(
    "weighted-deming",
    "line",
    solve,
    (RATIO,),
    withstands=frozenset({"constant_variance"}),
    coefficients=_coefficients,
    compares=True,
)
