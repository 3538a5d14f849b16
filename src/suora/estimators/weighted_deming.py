"""Linnet's (1990) weighted Deming line, for errors that are proportional to the level, with jackknife errors."""

import numpy as np

from suora.core.types import Vector
from suora.estimators.deming import RATIO, deming_slope
from suora.estimators.estimator import Answer, Estimator, UnsolvableError, not_converged
from suora.estimators.problem import MAX_ITERATIONS, Line

SINGLY, BUNCHES = 500, 100
"""Of more rows than the first, so many bunches are left out in turn."""


def solve(line: Line, ratio: float) -> Answer:
    coef, n = _coefficients(line, ratio), len(line.x)
    count = n if n <= SINGLY else BUNCHES
    bunch = np.random.default_rng(0).permutation(n) % count
    left_out = np.array([_coefficients(line.taken(np.flatnonzero(bunch != k), coef), ratio) for k in range(count)])
    root = np.linalg.qr((left_out - left_out.mean(axis=0)) * np.sqrt(1 - 1 / count), mode="r")
    return Answer(
        coef, np.transpose(root), f"Weighted Deming regression, error ratio {ratio:g}", "jackknife", df=count - 2
    )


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
        # Each point is moved onto the line, to estimate the level that was measured.
        step = (v - slope * u) / (ratio + slope**2)
        level = (ratio * (x + slope * step) + y - ratio * step) / (ratio + 1)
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
