"""Deming's line, for x and y both measured with error, with jackknife errors."""

from typing import Any

import numpy as np

from suora.estimators.estimator import Answer, Estimator, Setting
from suora.estimators.problem import Line


def solve(line: Line, ratio: float) -> Answer:
    n, mean_x, mean_y = len(line.x), line.x.mean(), line.y.mean()
    x, y = line.x - mean_x, line.y - mean_y
    slope = float(deming_slope(x @ x, y @ y, x @ y, ratio))
    # Leaving a row out also moves the means, so it takes a little more than its own product from each sum.
    share = n / (n - 1)
    slopes = deming_slope(x @ x - share * x * x, y @ y - share * y * y, x @ y - share * x * y, ratio)
    with np.errstate(invalid="ignore"):
        heights = (slopes * x - y) / (n - 1) - slopes * mean_x
        left_out = np.array([heights, slopes])
        deviations = (left_out.T - left_out.mean(axis=1)) / np.sqrt(share)
        root = np.transpose(np.linalg.qr(deviations, mode="r"))
    coef = np.array([mean_y - slope * mean_x, slope])
    return Answer(coef, root, f"Deming regression, error ratio {ratio:g}", "jackknife")


@np.errstate(all="ignore")
def deming_slope(sxx: Any, syy: Any, sxy: Any, ratio: float) -> Any:
    """Of the two forms of the quadratic's root, the one that does not cancel."""
    gap = syy - ratio * sxx
    root = np.hypot(gap, 2 * np.sqrt(ratio) * sxy)
    return np.where(gap > 0, (gap + root) / (2 * sxy), 2 * ratio * sxy / (root - gap))


RATIO = Setting("ratio", "the error variance of y over that of x", default=1, above=0)
ESTIMATOR = Estimator("deming", "line", solve, (RATIO,), compares=True)
