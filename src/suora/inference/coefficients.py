"""Tests and intervals for single coefficients."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Vector
from suora.data.tables import Cells
from suora.errors import ModelError, SuoraError
from suora.formula.tokens import match_column
from suora.model.combinations import Combinations
from suora.model.estimate import Estimate
from suora.wording import quoted, suggestion


def null_values(estimate: Estimate, null: Mapping[str, float] | None) -> Vector:
    values = np.zeros(len(estimate.terms))
    if not isinstance(null or {}, Mapping):
        raise SuoraError(f"null maps a term to its value under the hypothesis, as in {{{estimate.terms[-1]!r}: 1}}.")
    for name, value in (null or {}).items():
        term = match_column(name, estimate.terms)
        if term is None:
            raise ModelError(f"There is no term {quoted(name)}. {suggestion(name, estimate.terms, 'terms')}")
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise SuoraError(f"The null value of {quoted(name)} must be a number, but it is {quoted(value)}.")
        values[estimate.terms.index(term)] = value
    return values


def root_squares(estimate: Estimate) -> Vector:
    """√Σ(x - x̄)² of each column, in a model with an intercept."""
    return np.asarray(np.linalg.norm(estimate.condensed[1:, :-1], axis=0))


def in_deviations(estimate: Estimate) -> Vector:
    """In standard deviations of the response per standard deviation of the term."""
    if not estimate.intercept or estimate.stages:
        return np.full_like(estimate.coef, np.nan)
    scaled: Vector = ratio(estimate.coef * root_squares(estimate), np.sqrt(estimate.sst))
    scaled[0] = np.nan
    return scaled


def coefficient_table(estimate: Estimate, level: float, alternative: str, null: Mapping[str, float] | None) -> Cells:
    low, high = estimate.coefficients.interval(level)
    t, p = estimate.coefficients.t_test(null_values(estimate, null), alternative)
    cells = {"term": list(estimate.terms), "estimate": estimate.coef, "std_error": estimate.se, "statistic": t}
    cells |= {"p_value": p, "conf_low": low, "conf_high": high, "std_estimate": in_deviations(estimate)}
    if estimate.is_arbitrary.any():
        cells["identified"] = ~(estimate.aliased | estimate.is_arbitrary)
    return cells


def tested(combinations: Combinations, level: float) -> Cells:
    (low, high), (t, p) = combinations.interval(level), combinations.t_test()
    found = {"estimate": combinations.value, "std_error": combinations.se, "statistic": t, "p_value": p}
    return found | {"conf_low": low, "conf_high": high}
