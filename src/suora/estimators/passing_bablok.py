"""Passing and Bablok's (1983) line for comparing two methods of measurement."""

import numpy as np
from scipy import special

from suora.core.slopes import Slopes, tied_pairs
from suora.core.types import Matrix, Vector
from suora.estimators.estimator import TOO_FEW, TOO_TIED, Answer, Estimator, UnsolvableError
from suora.estimators.problem import Line
from suora.estimators.theil_sen import kendall_variance, median_line, through_median
from suora.model.ranks import Ranks

RESAMPLED_ROWS = 1000


def solve(line: Line) -> Answer:
    shifted = _ShiftedSlopes(line)
    if 2 * shifted.slopes.below(0.0) > shifted.count:
        raise UnsolvableError("compares two measurements of one thing, so y must rise with x.")
    ranks = Ranks(shifted.bounds, shifted.z)
    with np.errstate(invalid="ignore"):
        low, high = bounds = ranks.bounds(0.95)[:, 1]
        coef, root = median_line(line, shifted.median, bounds)
    errors = "Passing and Bablok's rank intervals for the coefficients"
    answer = Answer(
        coef, root, "Passing-Bablok regression", errors, ranks=ranks, is_rough=len(line.x) <= RESAMPLED_ROWS
    )
    if not np.isfinite(bounds).all():
        return answer._replace(no_errors=TOO_FEW)
    is_scattered = np.ptp(line.y - coef[1] * line.x) > 1e-9 * np.ptp(line.y)
    return answer._replace(no_errors=TOO_TIED) if is_scattered and high - low <= 1e-9 * abs(coef[1]) else answer


def _coefficients(line: Line) -> Vector:
    return through_median(line, _ShiftedSlopes(line).median)


class _ShiftedSlopes:
    """Slopes of -1 are left out and those below it move to the top, so that x and y are treated alike."""

    def __init__(self, line: Line) -> None:
        self.line, self.slopes = line, Slopes(line.x, line.y)
        self._skipped = self.slopes.below(-1 + 1e-9)
        identical = tied_pairs(np.unique_counts(line.x + 1j * line.y).counts)
        vertical = tied_pairs(self.slopes.ties) - identical
        self.count = self.slopes.count - self._skipped + self.slopes.below(-1 - 1e-9) + vertical
        self._deviation = np.sqrt(kendall_variance(len(line.x)))

    @property
    def median(self) -> float:
        return float(self.select([(self.count - 1) // 2, self.count // 2]).mean())

    def select(self, ranks: list[int]) -> Vector:
        return self.slopes.select([rank + self._skipped if rank >= 0 else -1 for rank in ranks])

    def bounds(self, level: float) -> Matrix:
        first = round((self.count - special.ndtri((1 + level) / 2) * self._deviation) / 2)
        slopes = self.select([first - 1, self.count - first])
        if not np.isfinite(slopes).all():
            return np.column_stack([[-np.inf, np.inf], slopes])
        x, y = self.line.x + self.line.origin[0], self.line.y + self.line.origin[1]
        # The published interval of the intercept takes all x to be positive.
        intercepts = [np.median(y - slope * x) for slope in slopes[::-1]] if x.min() >= 0 else [np.nan, np.nan]
        return np.column_stack([intercepts, slopes])

    def z(self, slope: float) -> float:
        margin = self.slopes.margin(slope)
        below = self.slopes.below(slope - margin) + self.slopes.below(slope + margin) - 2 * self._skipped
        return float((self.count - below) / self._deviation)


ESTIMATOR = Estimator(
    "passing-bablok",
    "line",
    solve,
    withstands=frozenset({"constant_variance", "normality", "outliers", "influence"}),
    coefficients=_coefficients,
    compares=True,
)
