"""What Huber's and the MM estimator share: reweighted least squares."""

from collections.abc import Callable

import numpy as np

from suora.core.types import EPSILON, Matrix, Vector
from suora.estimators.estimator import Answer, not_converged
from suora.estimators.problem import MAX_ITERATIONS, Problem, weighted_step
from suora.messages import Message

TOLERANCE = 1e-10


def mad(residual: Vector) -> float:
    """np.median takes seven times as long as this one partition, and so a third of Huber's whole fit."""
    half = len(residual) // 2
    sizes = np.partition(np.abs(residual), half)
    return float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2) / 0.6745


def reweighted(
    x: Matrix,
    y: Vector,
    coef: Vector,
    weigh: Callable[[Vector], tuple[Vector, float]],
    tolerance: float = TOLERANCE,
) -> tuple[Vector, float]:
    """Iterate until the fitted values stand still. `weigh` gives the weights of residuals and their scale."""
    noise = 100 * EPSILON * (mad(y) or float(np.abs(y).mean()))
    for _ in range(MAX_ITERATIONS):
        residual = y - coef @ x
        weights, scale = weigh(residual)
        step = weighted_step(x, residual, weights)
        coef = coef + step
        if np.linalg.norm(step) <= (tolerance * scale + noise) * np.sqrt(len(y)):
            return coef, scale
    raise not_converged()


def allowing_for_ties(answer: Answer, problem: Problem) -> Answer:
    """Where the rows that count lie exactly on the fit, they cannot show its error."""
    assert answer.scale is not None
    if answer.scale > problem.least_scale * (1 + 1e-6):
        return answer
    sizes, exact = np.abs(problem.residual(answer.coef)), 100 * problem.noise
    if sizes.max() <= exact:
        return answer._replace(scale=0.0)
    if sizes[sizes < 4 * answer.scale].max(initial=0) <= max(exact, 1e-3 * answer.scale):
        return answer._replace(no_errors="All rows but the outliers lie exactly on the fit, so it has no error.")
    return answer._replace(notes=(Message("So many rows are tied that the scale is half the step of the response."),))
