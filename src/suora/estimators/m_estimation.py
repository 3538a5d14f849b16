"""What Huber's and the MM estimator share: reweighted least squares."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from suora.core.types import EPSILON, Matrix, Vector
from suora.estimators.estimator import Answer, not_converged
from suora.estimators.problem import MAX_ITERATIONS, Problem, weighted_step
from suora.messages import Message

TOLERANCE = 1e-10
SMALL_STEP, REMEMBERED = 0.01, 4
"""Steps that move the fit by less than this share of the scale are extrapolated, from so many."""
NORMAL_MAD = 0.6745
"""The median size of a standard normal error."""


def mad(residual: Vector) -> float:
    """The median size of the residuals, as a standard deviation."""
    # np.median takes seven times as long as this one partition, and so a third of Huber's whole fit.
    half = len(residual) // 2
    sizes = np.partition(np.abs(residual), half)
    return float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2) / NORMAL_MAD


def reweighted(
    x: Matrix,
    y: Vector,
    coef: Vector,
    weigh: Callable[[Vector], tuple[Vector, float]],
    tolerance: float = TOLERANCE,
) -> tuple[Vector, float]:
    """Iterate until the fitted values stand still. `weigh` gives the weights of residuals and their scale."""
    noise = 100 * EPSILON * (mad(y) or float(np.abs(y).mean()))
    recent: deque[tuple[Vector, Vector]] = deque(maxlen=REMEMBERED)
    for _ in range(MAX_ITERATIONS):
        residual = y - coef @ x
        weights, scale = weigh(residual)
        step = weighted_step(x, residual, weights)
        coef, move = coef + step, np.linalg.norm(step) / np.sqrt(len(y))
        if move <= tolerance * scale + noise:
            return coef, scale
        has_grown = bool(recent) and step @ step > recent[-1][1] @ recent[-1][1]
        if move > SMALL_STEP * scale or has_grown:
            recent.clear()
        recent.append((coef, step))
        coef = coef + _leap(recent)
    raise not_converged()


def _leap(recent: Sequence[tuple[Vector, Vector]]) -> Vector | float:
    """To where small, shrinking steps are heading (Anderson 1965), if that is onward and not far."""
    if len(recent) < 2:
        return 0.0
    places, steps = (np.diff(own, axis=0) for own in zip(*recent, strict=True))
    last = recent[-1][1]
    leap: Vector = -np.linalg.lstsq(steps.T, last, rcond=1e-8)[0] @ places
    return leap if leap @ last > 0 and leap @ leap < 100 * (last @ last) else 0.0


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
