"""The passes over a source that least squares is solved from."""

from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from statistics import median_high

import numpy as np

from suora.core import exact
from suora.core.columns import Columns
from suora.core.matrix import DesignMatrix
from suora.core.moments import Moments, summarise
from suora.core.products import dense_products
from suora.core.types import Matrix, Vector
from suora.data.block import Block
from suora.data.source import Source
from suora.formula.design import Design
from suora.formula.plan import Plan

FEW_VALUES = 1 << 16
"""So few values are not worth a thread, nor the holding of BLAS's own."""
DOUBLE, SINGLE = 2e-15, 6e-8
"""The relative error of a stored value: a double may have been written with 15 digits."""


def _rows_per_task(design: Design, source: Source) -> int:
    plan = design.plan
    vectors = len(plan.vectors) + 1
    if plan.spec.by:
        return source.rows_for_groups(vectors)
    if not plan.only_bare:
        return max((1 << 19) // vectors, 1 << 15)
    return max((1 << 19) // vectors, min(getattr(source, "size", 0) // 8, 1 << 20), 8192)


def fast_pass(design: Design, source: Source, shift: Matrix | None = None, trend: Matrix | None = None) -> Moments:
    """Without a shift, each block finds its own. With a trend, the response is the residual from it."""
    whole = source.whole
    if whole and whole.size * len(design.plan.vectors) <= FEW_VALUES:
        return _fast_moments(design, next(source.blocks()), shift, trend)
    if shift is None and whole and design.plan.spec.by:
        # With one shift for all blocks, the tables of many groups simply add.
        sample = whole.take(np.arange(0, whole.size, whole.size // 64 + 1))
        shift = _typical(design.columns(sample), design.plan)
    return source.reduce(lambda block: _fast_moments(design, block, shift, trend), _rows_per_task(design, source))


@np.errstate(all="ignore")
def _fast_moments(design: Design, block: Block, shift: Matrix | None, trend: Matrix | None) -> Moments:
    moments = _moments(design, design.columns(block, trusting=True), shift, trend)
    if design.plan.only_bare and not isfinite(sum(moments.tables[0][0].tolist())):
        return _moments(design, design.columns(block), shift, trend)
    return moments


def _moments(design: Design, columns: Columns, shift: Matrix | None, trend: Matrix | None) -> Moments:
    plan = design.plan
    if shift is None:
        shift = _typical(columns, plan)
    if not plan.factors and columns.group is None:
        full = trend if trend is None or plan.spec.formula.intercept else np.concatenate([[0], trend])
        tables = [dense_products(columns, shift, full)]
        return Moments(plan.parts, columns.size, columns.missing, shift, [], tables, columns.lacking)
    z = columns.shifted(shift)
    if trend is not None:
        z[plan.response] -= DesignMatrix(columns, design.schema.coding, z).times(trend)
    if columns.weights is not None:
        z *= np.sqrt(columns.weights)
    return summarise(columns, plan.parts, shift, z)


def _typical(columns: Columns, plan: Plan) -> Vector:
    """The median of a few values of each vector: near its mean, whatever the outliers."""
    shift = [0.0]
    step = columns.size // 7 + 1
    for vector, may_shift in zip(columns.vectors, plan.shiftable[1:], strict=True):
        shift.append(median_high(vector[::step].tolist()) if may_shift and columns.size else 0.0)
    return np.array(shift)


@dataclass
class ExactMoments:
    moments: Moments
    rounding: Vector
    """The relative error that each vector's stored values may carry."""

    def __add__(self, other: ExactMoments) -> ExactMoments:
        moments = self.moments + replace(other.moments, shift=self.moments.shift)
        return ExactMoments(moments, np.maximum(self.rounding, other.rounding))


def exact_pass(design: Design, source: Source, shift: Matrix) -> ExactMoments:
    rows = 1 << 17 if design.plan.spec.by else 4 * exact.EXACT_ROWS
    return source.reduce(partial(_exact_moments, design, shift), rows)


@np.errstate(all="ignore")
def _exact_moments(design: Design, shift: Matrix, block: Block) -> ExactMoments:
    columns = design.columns(block, exact=True)
    rounding = [DOUBLE, *(SINGLE if vector.dtype == np.float32 else DOUBLE for vector in columns.vectors)]
    return ExactMoments(summarise(columns, design.plan.parts, shift, exact.shifted(columns, shift)), np.array(rounding))
