"""Huber's M-estimator, with the scale taken afresh from the median absolute residual at each step."""

from functools import partial

import numpy as np

from suora.core.types import Vector
from suora.estimators.estimator import Answer, Estimator
from suora.estimators.m_estimation import allowing_for_ties, mad, reweighted
from suora.estimators.problem import Problem

K = 1.345
"""95% as efficient as least squares on normal errors."""


def solve(problem: Problem) -> Answer:
    coef, scale = reweighted(problem.x, problem.y, problem.start, partial(_weigh, least=problem.least_scale))
    u = problem.residual(coef) / scale
    variance = _variance(np.clip(u, -K, K), (np.abs(u) <= K).astype(float), scale, len(coef))
    root = np.sqrt(variance) * np.eye(len(coef))
    answer = Answer(coef, root, "Huber regression", "Huber's asymptotic", scale, cutoff=2 * K * scale)
    return allowing_for_ties(answer, problem)


@np.errstate(all="ignore")
def _weigh(residual: Vector, least: float) -> tuple[Vector, float]:
    scale = max(mad(residual), least)
    return K * scale / np.maximum(np.abs(residual), K * scale), scale


def _variance(psi: Vector, slope: Vector, scale: float, rank: int) -> float:
    """What stands for σ² in the covariance, with its small-sample factor (Huber 1981, section 7.6)."""
    n, mean = len(psi), slope.mean()
    correction = 1 + rank * slope.var(ddof=1) / (n * mean**2)
    return float((scale * correction / mean) ** 2 * (psi @ psi) / (n - rank))


ESTIMATOR = Estimator("huber", "rows", solve, withstands=frozenset({"normality", "outliers"}))
