"""p-values and intervals that hold for a whole family of comparisons at once."""

import numpy as np
lazy from scipy.interpolate import PchipInterpolator
lazy from scipy.optimize import brentq
lazy from scipy.stats import multivariate_t, studentized_range

from suora.core.distributions import t_critical, t_p_value
from suora.core.types import Matrix, Vector
from suora.data.tables import Cells
from suora.model.combinations import Combinations

GRID_POINTS = 200
MOST_CORRELATED = 30
"""Dunnett's integral has a dimension for each comparison. With more than this, Bonferroni's bound serves."""


def adjusted(family: Combinations, method: str, levels: int, level: float) -> Cells:
    """The p-values and intervals that replace those of the single tests, if any do."""
    t, known = np.abs(family.t_test()[0]), np.isfinite(family.se) & (family.se > 0)
    count = int(known.sum())
    if method == "none" or count < 2:
        return {}
    p, df = np.full(len(t), np.nan), float(np.broadcast_to(family.df, t.shape)[known].min())
    critical = t_critical(1 - (1 - level) / count, family.df)
    if method == "tukey":
        p[known], critical = _tukey(t[known], levels, df, level)
    elif method == "dunnett" and count <= MOST_CORRELATED:
        unit = family.root[known] / family.se[known, None]
        p[known], critical = _dunnett(t[known], unit @ unit.T, df, level)
    else:
        p = np.minimum(count * t_p_value(t, family.df), 1)
    return {
        "p_value": p,
        "conf_low": family.value - critical * family.se,
        "conf_high": family.value + critical * family.se,
    }


def _tukey(t: Vector, levels: int, df: float, level: float) -> tuple[Vector, float]:
    # Each value is a double integral, so very many are read off a curve.
    at = np.unique(t if len(t) <= GRID_POINTS else np.linspace(0, min(t.max(), 12) + 1e-9, GRID_POINTS))
    tail = studentized_range.sf(np.sqrt(2) * at, levels, df)
    p = np.interp(t, at, tail) if len(t) <= GRID_POINTS else PchipInterpolator(at, tail)(np.minimum(t, at[-1]))
    return _bounded(p, t, df, levels * (levels - 1) // 2), studentized_range.ppf(level, levels, df) / np.sqrt(2)


def _dunnett(t: Vector, correlation: Matrix, df: float, level: float) -> tuple[Vector, float]:
    joint, ones = multivariate_t(shape=correlation, df=min(df, 1e6), allow_singular=True), np.ones(len(t))

    def within(bound: float) -> float:
        return float(joint.cdf(bound * ones, lower_limit=-bound * ones, maxpts=20_000, random_state=0))

    widest = t_critical(1 - (1 - level) / len(t), df)
    critical = brentq(lambda bound: within(bound) - level, 0.9 * t_critical(level, df), 1.1 * widest, xtol=1e-4)
    return _bounded(1 - np.array(list(map(within, t))), t, df, len(t)), critical


def _bounded(p: Vector, t: Vector, df: float, count: int) -> Vector:
    """Numerical integration loses the far tail, which lies between the single p-value and Bonferroni's."""
    single = t_p_value(t, df)
    bonferroni = np.minimum(count * single, 1)
    return np.asarray(np.where(bonferroni < 1e-9, bonferroni, np.clip(p, single, bonferroni)))
