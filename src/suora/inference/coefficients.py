"""Tests and intervals for single coefficients."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real

import numpy as np

from suora.core.distributions import t_critical, t_p_value
from suora.core.solve import shift_columns
from suora.core.types import Vector
from suora.data.tables import Cells
from suora.errors import ModelError, SuoraError, quoted, suggestion
from suora.formula.tokens import match_column
from suora.model.model import Model, ratio


def null_values(model: Model, null: Mapping[str, float] | None) -> Vector:
    values = np.zeros(len(model.terms))
    if not isinstance(null or {}, Mapping):
        raise SuoraError(f"null maps a term to its value under the hypothesis, as in {{{model.terms[-1]!r}: 1}}.")
    for name, value in (null or {}).items():
        term = match_column(name, model.terms)
        if term is None:
            raise ModelError(f"There is no term {quoted(name)}. {suggestion(name, model.terms, 'terms')}")
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise SuoraError(f"The null value of {quoted(name)} must be a number, but it is {quoted(value)}.")
        values[model.terms.index(term)] = value
    return values


def t_tests(model: Model, null: Vector | None = None, alternative: str = "two-sided") -> tuple[Vector, Vector]:
    """The statistics and their p-values. A method based on ranks tests its slope by them."""
    difference = model.coef if null is None else (model.coef.T - null).T
    se = model.se
    is_safe = model.errors is None and isinstance(model.solution.sse, float) and model.solution.sse > 0
    t = difference / se if is_safe else ratio(difference, se)
    p = t_p_value(t, model.df, alternative)
    if model.method and model.method.ranks:
        t[1] = model.method.ranks.z(0.0 if null is None else float(null[1]))
        p[1] = t_p_value(t[1], np.inf, alternative)
    return t, p


def intervals(model: Model, level: float) -> tuple[Vector, Vector]:
    reach = t_critical(level, model.df) * model.se
    bounds = np.array([model.coef - reach, model.coef + reach])
    if model.method and model.method.ranks:
        by_rank = model.method.ranks.bounds(level)
        bounds = np.where(np.isnan(by_rank), bounds, by_rank)
    return bounds[0], bounds[1]


def root_squares(model: Model) -> Vector:
    """√Σ(x - x̄)² of each column and, last, of the response, in a model with an intercept."""
    solution = model.solution
    own = shift_columns(solution.factor, -solution.shift, model.design.layout.coding)
    squares = (own[1:-1] ** 2).sum(axis=0)
    squares[-1] = model.method.variation if model.method else squares[-1] + solution.sse
    return np.asarray(np.sqrt(squares))


def standardised(model: Model) -> Vector:
    """In standard deviations of the response per standard deviation of the term."""
    if not model.intercept:
        return np.full_like(model.coef, np.nan)
    spread = root_squares(model)
    scaled: Vector = ratio(model.coef * spread[:-1], spread[-1])
    scaled[0] = np.nan
    return scaled


def coefficient_table(model: Model, level: float, alternative: str, null: Mapping[str, float] | None) -> Cells:
    low, high = intervals(model, level)
    t, p = t_tests(model, null_values(model, null), alternative)
    columns = {"estimate": model.coef, "std_error": model.se, "statistic": t, "p_value": p}
    return {
        "term": list(model.terms),
        **columns,
        "conf_low": low,
        "conf_high": high,
        "std_estimate": standardised(model),
    }
