"""Shelf life by ICH Q1E: batches are pooled only as far as the data allow, and the first to fail decides."""

from typing import Any

import numpy as np
import polars as pl

from suora.calibration.curve import Curve
from suora.calibration.stability import time_to_limit
from suora.data.block import Block
from suora.data.tables import Table, one_row, to_table
from suora.errors import DataError, ModelError, warn
from suora.formula.spec import find_column
from suora.formula.syntax import call, name
from suora.model.covariance import Classical
from suora.results.fit import Fit
from suora.wording import quoted

POOLING_LEVEL = 0.25


def shelf_life_of(pooled: Fit, batch: str | None, low: float | None, high: float | None, level: float) -> Table:
    curve = Curve(pooled._model, "shelf_life()")
    if pooled._model.design.date:
        raise ModelError("A shelf life needs the time since manufacture as a number, not a date.")
    kind, chosen = _simplest(pooled, batch) if batch is not None else ("pooled", pooled)
    curves = {None: curve} if chosen is pooled else _of_batches(chosen)
    lives = {key: time_to_limit(own, low, high, level) for key, own in curves.items()}
    first = min(lives, key=lives.__getitem__)
    if lives[first] == 0:
        warn("The bound is past the limit from the start, so there is no shelf life.")
    elif lives[first] == np.inf:
        first = None
        warn("The bound never reaches the limit: the results move away from it, or do not move.")
    elif lives[first] > 2 * curve.high:
        warn(f"The data end at {curve.name} = {curve.high:g}, and ICH Q1E accepts at most twice that.")
    cells = one_row({"shelf_life": min(lives.values()), "model": kind})
    return to_table(cells | {"batch": pl.Series([first], dtype=pl.String if first is None else None)}, pooled._pandas)


def _simplest(pooled: Fit, batch: str) -> tuple[str, Fit]:
    if pooled._request is None or not isinstance(pooled._estimate.covariance, Classical):
        raise ModelError("Batches are compared by least squares with classical errors, as ICH Q1E has it.")
    factor, formula = call("C", name(find_column(batch, pooled._request.data.names))), pooled._model.design.formula
    terms = pooled._model.design.schema.terms
    common = pooled.refit(formula.with_only((*terms, (factor,))))
    if common.n != pooled.n:
        raise DataError(f"Some rows have no {quoted(batch)}. Fill it in, or leave them out.")
    if len(common.terms) == len(pooled.terms):
        return "pooled", pooled
    separate = pooled.refit(formula.with_only((*terms, (factor,), *((*term, factor) for term in terms))))
    if separate._estimate.aliased.any() or not separate.df_resid:
        raise ModelError("Each batch needs results at enough times for a line of its own.")
    for kind, larger, smaller in (("separate", separate, common), ("common slope", common, pooled)):
        added = np.arange(len(larger.terms)) >= len(smaller.terms)
        if not smaller._estimate.is_perfect and larger._estimate.test_in_turn(added).p_value <= POOLING_LEVEL:
            return kind, larger
    return "pooled", pooled


def _of_batches(fitted: Fit) -> dict[Any, Curve]:
    design = fitted._model.design
    assert design.levels
    column = design.factors[0].variables[0]
    return {
        key: Curve(fitted._model, "shelf_life()", held=Block({column: pl.Series([key])}, 1)) for key in design.levels[0]
    }
