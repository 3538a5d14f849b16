"""Linear combinations of the coefficients, with their errors, tests and intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from suora.core.arithmetic import lengths, ratio
from suora.core.distributions import f_p_value, t_critical, t_p_value
from suora.core.types import Matrix, PerGroup, Vector
from suora.model.covariance import Covariance


class FTest(NamedTuple):
    sum_sq: float
    statistic: float
    df: int
    df_resid: float
    p_value: float


@dataclass
class Combinations:
    value: Vector
    directions: Matrix
    """A row for each: the combination is that row times Rb. No variance is formed as x'Vx, which cancels."""
    covariance: Covariance

    @property
    def root(self) -> Matrix:
        """Of their covariance."""
        return self.covariance.root_along(self.directions)

    @cached_property
    def se(self) -> Vector:
        return lengths(self.root)

    @cached_property
    def df(self) -> PerGroup:
        return self.covariance.df_along(self.directions)

    def interval(self, level: float) -> tuple[Vector, Vector]:
        reach = t_critical(level, self.df) * self.se
        return self.value - reach, self.value + reach

    def t_test(self, null: Vector | None = None, alternative: str = "two-sided") -> tuple[Vector, Vector]:
        """The statistic and the p-value of each."""
        t = ratio(self.value if null is None else (self.value.T - null).T, self.se)
        return t, t_p_value(t, self.df, alternative)

    def f_test(self, null: Vector) -> FTest:
        """Of them all together. None may follow from the others."""
        directions, triangle = np.linalg.qr(self.directions.T)
        return f_test(solve_triangular(triangle, self.value - null, trans="T"), directions.T, self.covariance)


def f_test(values: Vector, directions: Matrix, covariance: Covariance) -> FTest:
    """That the values along orthonormal directions are all zero."""
    df = len(values)
    f = float(covariance.f(values, directions, df))
    df_resid = covariance.df_across(directions)
    return FTest(float(values @ values) if df else np.nan, f, df, df_resid, float(f_p_value(f, df, df_resid)))
