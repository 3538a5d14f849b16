"""A least-squares solution in double precision, with how many digits it lost and how to lose fewer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from suora.core.columns import Coding
from suora.core.moments import Moments, gram
from suora.core.solve import Solution, solve_fast, unshift
from suora.core.types import Matrix, PerGroup

FLAT = 1e26
"""The squared ratio of mean to spread at which a column may be constant but for rounding."""
LEAST_SSE = 1e-280
"""A smaller sum of squares may have lost digits to underflow."""


@dataclass(slots=True)
class Attempt:
    """A solution in double precision, with how much it amplified rounding."""

    solution: Solution
    gram: Matrix
    conditioning: PerGroup
    cancellation: PerGroup
    """In SSE = SST - SSM."""

    def is_within(self, limit: float) -> PerGroup:
        return (self.conditioning <= limit) & (self.cancellation <= limit)


@np.errstate(all="ignore")
def attempt_from(moments: Moments, coding: Coding, shift: Matrix, trend: Matrix | None = None) -> Attempt:
    products = gram(moments.tables, coding)
    solution = solve_fast(products, moments.n, shift, coding)
    conditioning, cancellation = _losses(solution, products, coding)
    if trend is not None:
        _add_trend(solution, trend, coding)
        # Residuals carry the rounding of the response, not that of its square.
        cancellation = np.maximum(cancellation, np.sqrt(_losses(solution, products, coding)[1]))
        cancellation = np.maximum(cancellation, _intercept_loss(solution, coding))
    return Attempt(solution, products, conditioning, cancellation)


def _losses(solution: Solution, products: Matrix, coding: Coding) -> tuple[PerGroup, PerGroup]:
    """The conditioning and the cancellation; NaN counts as a total loss. A saturated fit's SSE is set to zero."""
    squares, offsets = solution.inverse * solution.inverse, solution.unshifted[0, :-1]
    if products.ndim == 2 and solution.rank == coding.width < solution.n:
        # The usual case, in few calls, for the sake of small fits.
        *pivots, residual = products.diagonal().dot(squares).tolist()
        is_flat = not offsets.dot(offsets) * products.item(0) < FLAT
        conditioning = np.inf if is_flat else max(pivots)
        return conditioning, residual / solution.sse if solution.sse > LEAST_SSE else np.inf
    diagonal = products.diagonal().T
    sizes = np.einsum("j...,jk...->k...", diagonal, squares)
    anchors = coding.anchor[:-1]
    is_dummy = (coding.vector[anchors] == 0).reshape(-1, *[1] * (products.ndim - 2))
    # A level without rows is aliased for certain. Any other column may only seem so.
    is_empty = (diagonal[anchors] == 0) & is_dummy
    is_flat = ~((offsets**2).sum(axis=0) * diagonal[0] < FLAT)
    is_doubtful = (solution.aliased & ~is_empty).any(axis=0) | is_flat
    is_saturated = solution.n <= solution.rank
    solution.sse = np.where(is_saturated, 0.0, solution.sse)[()]
    conditioning = np.where(is_doubtful, np.inf, sizes[:-1].max(axis=0))
    cancellation = np.where(solution.sse > LEAST_SSE, sizes[-1] / solution.sse, np.inf)
    return conditioning, np.where(is_saturated & (diagonal[-1] > 0), 0, cancellation)


def _intercept_loss(solution: Solution, coding: Coding) -> PerGroup:
    """In ȳ - b·x̄, relative to the intercept or its error, whichever is larger."""
    row = solution.unshifted[0]
    se = np.sqrt(solution.sse / solution.n * (row[:-1] ** 2).sum(axis=0))
    return np.fmax(2 * abs(solution.shift[coding.response]) / np.maximum(abs(row[-1]), se), 0)


def _add_trend(solution: Solution, trend: Matrix, coding: Coding) -> None:
    solution.inverse[:-1, -1] += trend
    solution.triangle[:-1, -1] += np.einsum("ij...,j...->i...", solution.triangle[:-1, :-1], trend)
    solution.unshifted = unshift(solution.inverse, solution.shift, coding)


@np.errstate(all="ignore")
def improvement(attempt: Attempt, coding: Coding, limit: float) -> tuple[Matrix, Matrix, Any]:
    """The means as a better shift, the trend to take from the response, and whether those may be enough."""
    solution, products = attempt.solution, attempt.gram
    if products.ndim == 2 and attempt.conditioning <= 30 and attempt.cancellation <= limit**2:
        return solution.shift, solution.inverse[:-1, -1], True
    shift, is_off_centre = solution.shift.copy(), np.False_
    if coding.intercept:
        plain = np.flatnonzero((coding.part == 0) & (coding.vector > 0))
        step = np.nan_to_num(products[0, plain] / products[0, 0], posinf=0, neginf=0)
        shift[coding.vector[plain]] += step
        is_off_centre = (step * products[0, plain] > 0.99 * products.diagonal().T[plain]).any(axis=0)
    trend = unshift(solution.inverse, solution.shift - shift, coding)[:-1, -1]
    is_usable = (attempt.conditioning < 1e10) & np.isfinite(trend).all(axis=0)
    is_mendable = is_off_centre | ((attempt.conditioning <= limit) & (attempt.cancellation <= limit**2))
    return shift, np.where(is_usable, trend, 0), is_mendable
