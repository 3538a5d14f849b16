"""Huber's M-estimator, with the scale taken afresh from the median absolute residual at each step."""

from __future__ import annotations

import numpy as np

from suora.core.types import Vector
from suora.estimators.m_estimation import mad, reweighted, variance
from suora.estimators.problem import Problem
from suora.model.model import Method, Model

K = 1.345
"""95% as efficient as least squares on normal errors."""


def estimate(model: Model) -> Model:
    problem = Problem.of(model, "huber")
    effects, scale = reweighted(problem.x, problem.y, problem.start, _weigh, "huber")
    u = problem.residual(effects) / scale
    covariance = variance(np.clip(u, -K, K), (np.abs(u) <= K).astype(float), scale, len(effects)) * np.eye(len(effects))
    return problem.answer(
        effects, covariance, Method("huber", "Huber regression", scale, 2 * K * scale), "Huber's asymptotic"
    )


@np.errstate(all="ignore")
def _weigh(residual: Vector) -> tuple[Vector, float]:
    scale = mad(residual)
    return K * scale / np.maximum(np.abs(residual), K * scale), scale
