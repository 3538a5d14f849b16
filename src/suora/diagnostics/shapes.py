"""What kind of response it is, and the sign that its errors are not normal."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.types import Vector
from suora.diagnostics.residuals import normal_scores, standard_scores
from suora.diagnostics.signs import Repair, Sign, charge_for, chi_square_for
from suora.diagnostics.study import Study
from suora.diagnostics.tests import anderson_darling

LEAST_MISFIT = 0.02
"""In 1 - r² of the normal quantile plot."""
FEW_DISTINCT = 5


class Nature(NamedTuple):
    distinct: int
    step: float
    """That to which the values are rounded, if they are."""
    is_count: bool

    @classmethod
    def of(cls, response: Vector) -> Nature:
        values = np.unique(response)
        gaps = np.diff(values)
        step = float(gaps.min()) if 1 < len(values) <= 0.8 * len(response) else 0.0
        is_even = step > 0 and np.allclose(gaps / step, np.round(gaps / step), 0, 1e-3)
        is_count = step == 1 and values[0] in (0, 1) and len(values) > FEW_DISTINCT
        return cls(len(values), step if is_even else 0.0, bool(is_count))


class Shape:
    def __init__(self, study: Study) -> None:
        self.study, is_judged = study, study.leverage < 1
        # Spread evenly over their step, rounded values look as they would have without rounding.
        step = Nature.of(study.rows.response).step * study.root_weights / np.sqrt(study.sse / study.df)
        dither = step * (np.random.default_rng(0).random(study.n) - 0.5) if step.any() else 0
        self.z = standard_scores(np.sort((study.std + dither)[is_judged]))

    @cached_property
    def sign(self) -> Sign:
        z = self.z
        misfit = 1 - float(z @ standard_scores(normal_scores(len(z))) / len(z)) ** 2
        skew, kurtosis = np.mean(z * z * z), np.mean((z * z) ** 2) - 3
        if abs(skew) > 0.5 and 4 * skew**2 > kurtosis:
            sort = f"skewed to the {'right' if skew > 0 else 'left'}"
        else:
            sort = "heavy-tailed" if kurtosis > 0 else "short-tailed or in clumps"
        return Sign(anderson_darling(z)[1], misfit, 2 * misfit >= LEAST_MISFIT, sort=sort)

    @property
    def is_skewed(self) -> bool:
        return bool(abs(np.mean(self.z**3)) > 0.5)

    @property
    def is_long_tailed(self) -> bool:
        return self.inflation > 1

    @property
    def inflation(self) -> float:
        """By how much its tails inflate a likelihood ratio of variances."""
        return max(float(np.mean(self.z**4) - 1) / 2, 1)

    def repairs(self) -> list[Repair]:
        """Errors of another shape: a shifted lognormal, the tails of t, or whatever the test saw."""
        if not self.sign.size >= LEAST_MISFIT:
            return []
        gain = max(self._as_lognormal(), self._as_t(), chi_square_for(self.sign.p_value))
        return [Repair("normality", f"let the errors be {self.sign.sort}", gain, charge_for(1))]

    def _as_lognormal(self) -> float:
        z = self.z if np.mean(self.z**3) > 0 else -self.z
        logs = np.log(z - z.min() + np.array([0.15, 0.3, 0.6, 1.2, 2.5])[:, None])
        return float(np.max(-self.study.df * (np.log(logs.var(axis=1)) + 2 * logs.mean(axis=1))))

    def _as_t(self) -> float:
        df, z = np.array([[3.0], [6.0]]), self.z - np.median(self.z)
        variance = np.ones_like(df)
        for _ in range(12):
            variance = np.mean((df + 1) * z * z / (df + z * z / variance), axis=1, keepdims=True)
        constant = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(df * np.pi * variance) / 2
        loglik = np.mean(constant - (df + 1) / 2 * np.log1p(z * z / (df * variance)), axis=1)
        return float(self.study.df * (2 * loglik.max() + np.log(2 * np.pi) + 1))
