"""Huber's M-estimator, with the scale taken afresh from the median absolute residual at each step."""

from __future__ import annotations

import numpy as np

from suora.core.types import Vector
from suora.estimators.m_estimation import mad, reweighted
from suora.estimators.problem import Problem
from suora.model.model import Method, Model

K = 1.345
"""95% as efficient as least squares on normal errors."""


def estimate(model: Model) -> Model:
    problem = Problem.of(model, "huber")
    effects, scale = reweighted(problem.x, problem.y, problem.start, _weigh, "huber")
    u = problem.residual(effects) / scale
    covariance = _variance(np.clip(u, -K, K), (np.abs(u) <= K).astype(float), scale, len(effects)) * np.eye(
        len(effects)
    )
    return problem.answer(
        effects, covariance, Method("huber", "Huber regression", scale, 2 * K * scale), "Huber's asymptotic"
    )


@np.errstate(all="ignore")
def _weigh(residual: Vector) -> tuple[Vector, float]:
    scale = mad(residual)
    return K * scale / np.maximum(np.abs(residual), K * scale), scale


def _variance(psi: Vector, slope: Vector, scale: float, rank: int) -> float:
    """What stands for σ² in the covariance, with its small-sample factor (Huber 1981, section 7.6)."""
    n, mean = len(psi), slope.mean()
    factor = 1 + rank * slope.var(ddof=1) / (n * mean**2)
    return float((scale * factor / mean) ** 2 * (psi @ psi) / (n - rank))
