"""What two-stage least squares knows of its instruments, and the interval that holds when they are weak."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.distributions import f_p_value
from suora.core.types import Matrix, Vector
from suora.model.combinations import Combinations, FTest
from suora.wording import figure

ANGLES = 1000
"""Slopes are tried at so many angles, before the ends of those accepted are found by bisection."""
WEAK = "The instruments are weak, so these intervals may be far too narrow."


def least_strong_f(instruments: int) -> float:
    """Above this first-stage F, Wald's 95% interval covers at least 90% (a line over Stock and Yogo's 2005 table)."""
    return min(14 + 2.5 * instruments, 104)


class AndersonRubin(NamedTuple):
    """A slope is rejected if the instruments explain y less that slope times x. Slopes are `centre` + `unit` t."""

    centre: float
    unit: float
    fitted: Matrix
    """The instruments' coefficients, as a polynomial in t."""
    covariance: Matrix
    """Theirs, likewise."""
    scaling: float
    """Of Wald's statistic, to make it an F."""
    df: float

    def p_value(self, slope: float) -> float:
        angle = np.arctan([(slope - self.centre) / self.unit])
        return float(f_p_value(self._f(angle)[0], self.fitted.shape[1], self.df))

    def _f(self, angles: Vector) -> Vector:
        """At t = tan(angle), so that the ends of the line are points like any other."""
        cos, sin = np.cos(angles), np.sin(angles)
        values = np.column_stack([cos, sin]) @ self.fitted
        covariance = np.tensordot(np.column_stack([cos * cos, cos * sin, sin * sin]), self.covariance, 1)
        solved = np.linalg.solve(covariance, values[..., None])[..., 0]
        return np.asarray(self.scaling * np.einsum("aj,aj->a", values, solved))

    def bounds(self, level: float) -> tuple[float, float]:
        """Infinite if the set is two rays or the whole line, and NaN if it is empty."""
        critical = special.fdtri(self.fitted.shape[1], self.df, level)
        angles = np.linspace(-np.pi / 2, np.pi / 2, ANGLES + 1)
        accepted = np.flatnonzero(self._f(angles) < critical)
        if not len(accepted):
            return np.nan, np.nan
        if accepted[0] == 0 or accepted[-1] == ANGLES:
            return -np.inf, np.inf
        inside, outside = angles[accepted[[0, -1]]], angles[[accepted[0] - 1, accepted[-1] + 1]]
        for _ in range(40):
            is_in = self._f(middle := (inside + outside) / 2) < critical
            inside, outside = np.where(is_in, middle, inside), np.where(is_in, outside, middle)
        low, high = self.centre + self.unit * np.tan(inside)
        return float(low), float(high)


class Stages(NamedTuple):
    first: dict[str, FTest]
    """Of the excluded instruments, for each instrumented column."""
    joint: float = np.inf
    """Cragg and Donald's F. Several columns may each be moved strongly, and yet too much alike to tell apart."""
    weak: AndersonRubin | None = None
    """For the last column, if it alone is instrumented, and weakly."""

    @property
    def weakest(self) -> tuple[str, FTest]:
        return min(self.first.items(), key=lambda item: np.nan_to_num(item[1].statistic))

    @property
    def is_weak(self) -> bool:
        return not self.f >= least_strong_f(self.weakest[1].df)

    @property
    def f(self) -> float:
        return float(np.minimum(self.weakest[1].statistic, self.joint))

    @property
    def strength(self) -> str:
        return f"{'joint ' * (self.f == self.joint)}first-stage F = {figure(self.f, 3)}"


@dataclass
class WeaklyInstrumented(Combinations):
    """Coefficients of which the last has Anderson and Rubin's interval and p-value."""

    rule: AndersonRubin

    def interval(self, level: float) -> tuple[Vector, Vector]:
        low, high = super().interval(level)
        low[-1], high[-1] = self.rule.bounds(level)
        return low, high

    def t_test(self, null: Vector | None = None, alternative: str = "two-sided") -> tuple[Vector, Vector]:
        t, p = super().t_test(null, alternative)
        # If every slope is rejected, it is the instruments that fail, not this one.
        is_test = alternative == "two-sided" and not np.isnan(self.rule.bounds(0.95)[0])
        p[-1] = self.rule.p_value(0.0 if null is None else null[-1]) if is_test else np.nan
        return t, p
