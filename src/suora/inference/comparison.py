"""Models side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.distributions import f_p_value
from suora.core.types import Index, Matrix
from suora.data.tables import Cells, from_rows
from suora.errors import ModelError, warn
from suora.formula.design import Design
from suora.inference import statistics
from suora.messages import Option
from suora.model.combinations import FTest
from suora.model.covariance import Classical
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.rows import Rows
from suora.wording import listing

_COMPARED = ("n", "df_resid", "r2", "adj_r2", "sigma", "aic", "bic")
_UNTESTED = {"statistic": np.nan, "p_value": np.nan, "test": ""}


def compare(models: Sequence[Model], names: Sequence[str]) -> Cells:
    rows = []
    for k, (model, name) in enumerate(zip(models, names, strict=True)):
        found = statistics.statistics(model)
        row = {"model": name, **{key: found[key] for key in _COMPARED}, "loo_rmse": loo_rmse(model)}
        test = nested_test(models[k - 1], model) if k else None
        rows.append(row | (test or _UNTESTED))
    return from_rows(rows)


def used_positions(model: Model) -> Index:
    return np.concatenate(list(model.passes().each(lambda rows: rows.positions)))


def require_same_rows(models: Sequence[Model]) -> None:
    first, *others = map(_fingerprint, models)
    if not all(np.allclose(first, other, rtol=1e-11, atol=0) for other in others):
        sizes = listing([f"{model.estimate.n:,}" for model in models])
        raise ModelError(
            f"Models can only be compared on the same rows of the same response, and these are not (n = {sizes}). "
            "If they only drop different rows, ",
            Option("common_rows", True),
            " fits them again to those that all use.",
        )


def _fingerprint(model: Model) -> Matrix:
    """Equal for models of the same rows of the same response."""
    name = model.design.response.column

    def sums(rows: Rows) -> Matrix:
        y, at = rows.variable(name), rows.positions.astype(float)
        return np.array([len(at), at.sum(), np.sin(at).sum() + len(at), np.abs(y).sum(), np.abs(y) @ (2 + np.sin(at))])

    return model.passes().scan(sums)


def loo_rmse(model: Model) -> float:
    """The error in predicting each row from all the others, on the scale of the response's own column."""
    response = model.design.response
    if model.estimate.method or not model.estimate.has_leverages or (response.is_transformed and not model.can_undo):
        return np.nan

    def squares(rows: Rows) -> float:
        left_out = np.where(rows.leverage < 1, rows.residual / (1 - rows.leverage), np.nan)
        if response.is_transformed:
            left_out = rows.variable(response.column) - response.undo(rows.fitted + rows.residual - left_out)
        return float(left_out @ left_out)

    return float(np.sqrt(model.passes().scan(squares) / model.estimate.n))


def nested_test(first: Model, second: Model) -> dict[str, Any] | None:
    """The F test of the smaller model within the larger, under the larger one's errors."""
    inner, outer = sorted((first, second), key=lambda model: -model.estimate.df_resid)
    small, large = inner.estimate, outer.estimate
    is_alike = small.design.formula.response == large.design.formula.response and not (small.method or large.method)
    loses_errors = isinstance(large.covariance, Classical) and not isinstance(small.covariance, Classical)
    if not is_alike or small.df_resid == large.df_resid:
        return None
    if loses_errors:
        warn("The smaller model has robust errors and the larger has not, so they are not tested. Give both the same.")
        return None
    if set(small.design.formula.absorbed) == set(large.design.formula.absorbed):
        test = _by_terms(small, large) or _by_rows(inner, outer)
    else:
        test = _by_effects(small, large)
    if not test or np.isnan(test.statistic):
        return None
    kind = "F" if isinstance(large.covariance, Classical) else "Wald F"
    return {
        "statistic": test.statistic,
        "p_value": test.p_value,
        "test": f"{kind}({test.df}, {round(test.df_resid, 1)})",
    }


def _by_terms(small: Estimate, large: Estimate) -> FTest | None:
    """If the smaller model's columns are plainly among those of the larger."""
    is_among = set(small.terms) <= set(large.terms) and not large.design.factors
    if not (is_among and _is_weighted_alike(small.design, large.design)):
        return None
    shared = np.isin(large.terms, small.terms)
    test = large.test_after(~shared, shared)
    adds_up = np.isclose(statistics.sse(large) + test.sum_sq, statistics.sse(small), rtol=1e-7, atol=0)
    return test if adds_up else None


def _by_rows(small: Model, large: Model) -> FTest | None:
    """From the rows, which also finds that x lies within C(x)."""

    def table(rows: Rows) -> Matrix:
        return np.vstack([rows.weighted(np.ones(rows.columns.size)), rows.basis()[~rows.estimate.aliased]])

    inner, outer = (
        model.passes("Comparing these models").gather(table, model.estimate.rank + 1) for model in (small, large)
    )
    within = outer[1:] @ inner[1:].T
    has_same_weights = np.allclose(inner[0], outer[0], rtol=1e-12, atol=0)
    keeps_its_length = np.allclose((within**2).sum(axis=0), 1, rtol=0, atol=1e-9)
    if not (has_same_weights and keeps_its_length):
        return None
    beyond = np.linalg.svd(within)[0].T[small.estimate.rank :]
    return large.estimate.test_along(beyond @ np.eye(len(large.estimate.terms))[~large.estimate.aliased])


def _is_weighted_alike(first: Design, second: Design) -> bool:
    return first.weights == second.weights and first.selection.weights is second.selection.weights


def _by_effects(small: Estimate, large: Estimate) -> FTest | None:
    """Of further absorbed effects. They have no robust errors, so it is classical or nothing."""
    inner, outer = ({*own.design.formula.terms} for own in (small, large))
    is_nested = inner <= outer and {*small.design.formula.absorbed} <= {*large.design.formula.absorbed}
    if not (is_nested and _is_weighted_alike(small.design, large.design) and isinstance(large.covariance, Classical)):
        return None
    explained, df = statistics.sse(small) - statistics.sse(large), small.df_resid - large.df_resid
    f = float(ratio(explained / df, large.sigma**2))
    return FTest(explained, f, df, large.df_resid, float(f_p_value(f, df, large.df_resid)))
