"""The Theil-Sen line: the median of the slopes between all pairs of points."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from suora.core.slopes import Slopes
from suora.core.types import Index, Matrix, Vector
from suora.estimators.estimator import TOO_FEW, TOO_TIED, Answer, Estimator
from suora.estimators.m_estimation import mad
from suora.estimators.problem import Line
from suora.model.ranks import Ranks

Z = float(special.ndtri(0.975))


def solve(line: Line) -> Answer:
    return _Sen(line, Slopes(line.x, line.y)).answer()


def kendall_variance(n: int, *ties: Index) -> float:
    """Of Kendall's S, when there is no trend (Sen 1968)."""
    counts = np.concatenate([[0], *ties]).astype(float)
    return max(n * (n - 1) * (2 * n + 5) - float(np.sum(counts * (counts - 1) * (2 * counts + 5))), 0) / 18


def median_line(line: Line, slope: float, slope_bounds: Vector) -> tuple[Vector, Matrix]:
    """The line of this slope through the median residual, with a covariance that matches the rank intervals."""
    residual, n = line.y - slope * line.x, len(line.x)
    slope_se = (slope_bounds[1] - slope_bounds[0]) / (2 * Z)
    reach = min(Z * 0.5 / np.sqrt(n), 0.5)
    level_se = np.diff(np.quantile(residual, [0.5 - reach, 0.5 + reach], method="hazen"))[0] / (2 * Z)
    # The line turns about the rows that lie nearest to it, which under unequal spread are the precise ones.
    nearest = np.argpartition(np.abs(residual - np.median(residual)), n // 4)[: n // 4 + 1]
    pivot = np.median(line.x[nearest] if n > 100 else line.x)
    with np.errstate(invalid="ignore"):
        root = np.array([[level_se, -pivot * slope_se], [0, slope_se]])
    root[~np.isfinite(root)] = np.nan
    return through_median(line, slope), root


@dataclass
class _Sen:
    line: Line
    slopes: Slopes

    def answer(self) -> Answer:
        count = self.slopes.count
        *middle, low, high = self.slopes.select([(count - 1) // 2, count // 2, *self._ranks(0.95)])
        slope = float(np.mean(middle))
        residual = self.line.y - slope * self.line.x
        scale = mad(residual - np.median(residual))
        ranks = Ranks(self.bounds, self.z, {0.95: np.array([[np.nan, low], [np.nan, high]])})
        coef, root = median_line(self.line, slope, np.array([low, high]))
        errors = "Sen's interval and Kendall's test for the slope"
        margin = self.slopes.margin(slope)
        tied = self.slopes.below(slope + margin) - self.slopes.below(slope - margin)
        is_coarse = max(Z * self._deviation / 2, 2) < tied < count
        no_errors = TOO_FEW if np.isinf(high - low) else TOO_TIED if is_coarse else None
        return Answer(coef, root, "Theil-Sen regression", errors, scale, ranks=ranks, no_errors=no_errors)

    @property
    def _deviation(self) -> float:
        return float(np.sqrt(kendall_variance(self.slopes.n, self.slopes.ties)))

    def _ranks(self, level: float) -> list[int]:
        reach = special.ndtri((1 + level) / 2) * self._deviation
        return [round((self.slopes.count - reach) / 2) - 1, round((self.slopes.count + reach) / 2)]

    def bounds(self, level: float) -> Matrix:
        return np.column_stack([[np.nan, np.nan], self.slopes.select(self._ranks(level))])

    def z(self, slope: float) -> float:
        margin = self.slopes.margin(slope)
        above, below = self.slopes.count - self.slopes.below(slope + margin), self.slopes.below(slope - margin)
        return (above - below) / self._deviation


def _coefficients(line: Line) -> Vector:
    slopes = Slopes(line.x, line.y)
    return through_median(line, float(np.mean(slopes.select([(slopes.count - 1) // 2, slopes.count // 2]))))


def through_median(line: Line, slope: float) -> Vector:
    return np.array([np.median(line.y - slope * line.x), slope])


ESTIMATOR = Estimator(
    "theil-sen", "line", solve, withstands=frozenset({"normality", "outliers", "influence"}), coefficients=_coefficients
)
