"""Models side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from suora.core.types import Index, Matrix
from suora.data.tables import Cells, from_rows
from suora.errors import ModelError, listing
from suora.inference import statistics
from suora.inference.prediction import can_undo
from suora.inference.wald import f_test
from suora.model.model import Model
from suora.model.rows import Rows, each, gather, scan


def compare(models: Sequence[Model], names: Sequence[str]) -> Cells:
    rows = []
    for k, (model, name) in enumerate(zip(models, names, strict=True)):
        found = statistics.statistics(model)
        row: dict[str, Any] = {"model": name} | {
            key: found[key] for key in ("n", "df_resid", "r2", "adj_r2", "sigma", "aic", "bic")
        }
        f, p = nested_test(models[k - 1], model) if k else (np.nan, np.nan)
        rows.append(row | {"loo_rmse": loo_rmse(model), "statistic": f, "p_value": p})
    return from_rows(rows)


def used_positions(model: Model) -> Index:
    return np.concatenate(list(each(model, lambda rows: rows.positions)))


def require_same_rows(models: Sequence[Model]) -> None:
    first, *others = map(_fingerprint, models)
    if not all(np.allclose(first, other, 1e-11, 0) for other in others):
        sizes = listing([f"{model.solution.n:,}" for model in models])
        raise ModelError(
            f"Models can only be compared on the same rows of the same response, and these are not (n = {sizes}). "
            "If they only drop different rows, common_rows=True fits them again to those that all use."
        )


def _fingerprint(model: Model) -> Matrix:
    """Equal for models of the same rows of the same response."""
    name = model.response.node.variables[0]

    def sums(rows: Rows) -> Matrix:
        y, at = rows.variable(name), rows.positions.astype(float)
        return np.array([len(at), at.sum(), np.sin(at).sum() + len(at), np.abs(y).sum(), np.abs(y) @ (2 + np.sin(at))])

    return scan(model, sums)


def loo_rmse(model: Model) -> float:
    """The error in predicting each row from all the others, on the scale of the response's own column."""
    response = model.response
    if model.method or (response.is_transformed and not can_undo(model)):
        return np.nan

    def squares(rows: Rows) -> float:
        left_out = np.where(rows.leverage < 1, rows.residual / (1 - rows.leverage), np.nan)
        if response.is_transformed:
            left_out = rows.variable(response.node.variables[0]) - response.undo(rows.fitted + rows.residual - left_out)
        return float(left_out @ left_out)

    return float(np.sqrt(scan(model, squares) / model.solution.n))


def nested_test(first: Model, second: Model) -> tuple[float, float]:
    """The F test of the smaller model within the larger, under the larger one's errors."""
    small, large = sorted((first, second), key=lambda model: model.solution.rank)
    is_alike = small.response.node == large.response.node and not (small.method or large.method)
    if not is_alike or small.solution.rank == large.solution.rank or (small.errors and not large.errors):
        return np.nan, np.nan
    inner = _by_terms(small, large)
    inner = _by_rows(small, large) if inner is None else inner
    if inner is None:
        return np.nan, np.nan
    live = ~large.solution.aliased
    directions = np.linalg.svd(inner[live])[0].T[small.solution.rank :] @ np.eye(len(live))[live]
    return f_test(large, directions)[1:]


def _by_terms(small: Model, large: Model) -> Matrix | None:
    """The smaller design in the larger one's basis, if its columns are plainly among those."""
    specs = small.design.plan.spec, large.design.plan.spec
    is_weighted_alike = (
        specs[0].weights == specs[1].weights and small.design.selection.weights is large.design.selection.weights
    )
    if (
        not (set(small.terms) <= set(large.terms) and is_weighted_alike and small.intercept)
        or len(large.design.plan.parts) > 1
    ):
        return None
    columns = large.solution.factor[:-1, [large.terms.index(term) for term in small.terms]]
    basis = np.linalg.qr(columns[:, ~small.solution.aliased])[0]
    lost = large.effects - basis @ (basis.T @ large.effects)
    return basis if np.isclose(large.solution.sse + lost @ lost, small.solution.sse, 1e-7, 0) else None


def _by_rows(small: Model, large: Model) -> Matrix | None:
    """The same from the rows, which also finds that x lies within C(x)."""

    def table(rows: Rows) -> Matrix:
        return np.vstack([rows.weighted(np.ones(rows.columns.size)), rows.basis()])

    inner, outer = (gather(model, table, len(model.terms) + 1, "Comparing these models") for model in (small, large))
    within = outer[1:] @ inner[1:][~small.solution.aliased].T
    is_nested = np.allclose(inner[0], outer[0], 1e-12, 0) and np.allclose((within**2).sum(axis=0), 1, 0, 1e-9)
    return within if is_nested else None
