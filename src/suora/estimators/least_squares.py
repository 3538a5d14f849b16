"""Least squares: one fast pass, and more only for those fits or groups that lost digits in it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suora.core.columns import Coding
from suora.core.moments import Moments, gram
from suora.core.solve import Solution, solve_exact, solve_fast, unshift
from suora.core.twofold import Twofold
from suora.core.types import Mask, Matrix, PerGroup
from suora.data.block import Block
from suora.data.column import as_series
from suora.data.source import Source
from suora.errors import ModelError, counted
from suora.estimators.learning import freeze, learn_constants
from suora.estimators.passes import exact_pass, fast_pass
from suora.formula.design import Design
from suora.model.model import Model

CHEAP = 1000
STRICT, LENIENT = 1e3, 1e5
"""By how much rounding may be amplified: 13 digits remain where exactness is cheap, and 11 elsewhere."""
FLAT = 1e26
"""The squared ratio of mean to spread at which a column may be constant but for rounding."""


def least_squares(design: Design, source: Source) -> Model:
    if design.plan.learnt:
        learn_constants(design, source)
    if design.plan.spec.by and source.whole and not _are_own_codes(design, source.whole):
        design.keys = design.group(source.whole)
    moments = fast_pass(design, source)
    if moments.labels:
        moments = freeze(design, moments, bool(source.paths))
    coding = design.layout.coding
    if design.groups is None:
        _require_rows(moments, coding.width)
        return Model(design, _solve_one(design, source, moments, coding), source, moments.missing)
    return Model(design, _solve_groups(design, source, moments, coding), source, moments.missing)


def _are_own_codes(design: Design, block: Block) -> bool:
    """Small whole numbers need no hashing, so the threads may as well code them block by block."""
    keys = as_series(block.columns[design.plan.spec.by[0]][:1000])
    return (
        len(design.plan.spec.by) == 1
        and keys.dtype.is_integer()
        and bool(np.all(np.abs(keys.to_numpy()) < block.size // 4))
    )


def _require_rows(moments: Moments, width: int) -> None:
    if moments.n < max(width, 1):
        dropped = f", after {counted(moments.missing, 'row')} with missing values" if moments.missing else ""
        raise ModelError(
            f"The model has {counted(width, 'term')} but only {counted(moments.n, 'row')} to fit{dropped}."
        )


@dataclass(slots=True)
class Attempt:
    """A solution in double precision, with how much it amplified rounding."""

    solution: Solution
    gram: Matrix
    conditioning: PerGroup
    cancellation: PerGroup
    """In SSE = SST - SSM."""


@np.errstate(all="ignore")
def _attempt(moments: Moments, coding: Coding, shift: Matrix, trend: Matrix | None = None) -> Attempt:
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
    """NaN counts as a total loss."""
    squares, offsets = solution.inverse * solution.inverse, solution.unshifted[0, :-1]
    if products.ndim == 2 and solution.rank == coding.width < solution.n:
        *pivots, residual = products.diagonal().dot(squares).tolist()
        is_flat = not offsets.dot(offsets) * products.item(0) < FLAT
        return np.inf if is_flat else max(pivots), residual / solution.sse if solution.sse > 1e-280 else np.inf
    diagonal = products.diagonal().T
    sizes = np.einsum("j...,jk...->k...", diagonal, squares)
    is_empty = (diagonal[coding.anchor[:-1]] == 0) & (coding.vector[coding.anchor[:-1]] == 0).reshape(
        -1, *[1] * (products.ndim - 2)
    )
    is_doubtful = (solution.aliased & ~is_empty).any(axis=0) | ~((offsets**2).sum(axis=0) * diagonal[0] < FLAT)
    is_saturated = solution.n <= solution.rank
    solution.sse = np.where(is_saturated, 0.0, solution.sse)[()]
    cancellation = np.where(solution.sse > 1e-280, sizes[-1] / solution.sse, np.inf)
    return np.where(is_doubtful, np.inf, sizes[:-1].max(axis=0)), np.where(
        is_saturated & (diagonal[-1] > 0), 0, cancellation
    )


def _intercept_loss(solution: Solution, coding: Coding) -> PerGroup:
    """In ȳ - b·x̄, relative to the intercept or its error, whichever is larger."""
    row = solution.unshifted[0]
    se = np.sqrt(solution.sse / solution.n * (row[:-1] ** 2).sum(axis=0))
    return np.fmax(2 * abs(solution.shift[coding.response]) / np.maximum(abs(row[-1]), se), 0)


def _add_trend(solution: Solution, trend: Matrix, coding: Coding) -> None:
    solution.inverse[:-1, -1] += trend
    solution.factor[:-1, -1] += np.einsum("ij...,j...->i...", solution.factor[:-1, :-1], trend)
    solution.unshifted = unshift(solution.inverse, solution.shift, coding)


@np.errstate(all="ignore")
def _improvement(attempt: Attempt, coding: Coding, limit: float) -> tuple[Matrix, Matrix, Any]:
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


def _solve_one(design: Design, source: Source, moments: Moments, coding: Coding) -> Solution:
    limit = STRICT if moments.n <= CHEAP and coding.width <= 30 else LENIENT
    attempt = _attempt(moments, coding, moments.shift)
    if attempt.conditioning <= limit and attempt.cancellation <= limit:
        return attempt.solution
    shift, trend, is_mendable = _improvement(attempt, coding, limit)
    if is_mendable:
        attempt = _attempt(fast_pass(design, source, shift, trend), coding, shift, trend)
        if attempt.conditioning <= limit and attempt.cancellation <= limit:
            return attempt.solution
    return _exactly(design, source, shift, coding)


def _solve_groups(design: Design, source: Source, moments: Moments, coding: Coding) -> Solution:
    def only(groups: Mask) -> Design:
        return design if design.groups is None or groups.all() else replace(design, groups=design.groups.filter(groups))

    def is_lossy(attempt: Attempt) -> Mask:
        return np.asarray(~((attempt.conditioning <= LENIENT) & (attempt.cancellation <= LENIENT)))

    attempt = _attempt(moments, coding, np.broadcast_to(moments.shift[:, None], (len(moments.shift), len(moments.n))))
    solution, is_short = attempt.solution, moments.n < coding.width
    lossy = is_lossy(attempt) & ~is_short
    if lossy.any():
        shift, trend, again = _improvement(attempt, coding, LENIENT)
        if (again := again & lossy).any():
            second = _attempt(
                fast_pass(only(again), source, shift[:, again], trend[:, again]),
                coding,
                shift[:, again],
                trend[:, again],
            )
            solution.put(again, second.solution)
            lossy[again] = is_lossy(second)
        if lossy.any():
            solution.put(lossy, _exactly(only(lossy), source, shift[:, lossy], coding))
    _leave_unfitted(solution, is_short, attempt.gram)
    return solution


def _leave_unfitted(solution: Solution, groups: Mask, products: Matrix) -> None:
    if groups.any():
        for matrix in (solution.factor, solution.inverse, solution.unshifted):
            matrix[:-1, :, groups] = 0
        solution.sse[groups], solution.aliased[:, groups], solution.rank[groups] = products[-1, -1, groups], True, 0


def _exactly(design: Design, source: Source, shift: Matrix, coding: Coding) -> Solution:
    summary = exact_pass(design, source, shift)
    tables = summary.moments.tables
    products = Twofold(gram([table.high for table in tables], coding), gram([table.low for table in tables], coding))
    return solve_exact(products, summary.moments.n, shift, coding, summary.rounding[coding.vector])
