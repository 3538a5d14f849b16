"""The analysis of variance: of the whole model, or term by term."""

from __future__ import annotations

from typing import Any

import numpy as np

from suora.core.types import Matrix
from suora.data.tables import Cells, from_rows
from suora.errors import require_choice
from suora.inference import statistics
from suora.inference.wald import f_test
from suora.model.model import Model, ratio


def anova(model: Model, kind: str) -> Cells:
    require_choice("kind", kind, ("overall", "sequential", "marginal"))
    model.require_least_squares("The analysis of variance")
    residual = _row("Residual", model.df_resid, model.solution.sse)
    if kind == "overall":
        df = statistics.df_model(model)
        explained = _row("Model", df, statistics.ssm(model), statistics.f(model), statistics.f_p(model))
        return from_rows([explained, residual, _row("Total", df + model.df_resid, statistics.sst(model))])
    rows = []
    for k, name in enumerate(model.design.layout.term_names):
        directions = _added_in_turn(model, k) if kind == "sequential" else _added_last(model, k)
        rows.append(_row(name, len(directions), *f_test(model, directions)))
    return from_rows([*rows, residual])


def _row(source: str, df: int, sum_sq: float, f: float = np.nan, p: float = np.nan) -> dict[str, Any]:
    squares = {"sum_sq": float(sum_sq), "mean_sq": float(ratio(sum_sq, df)) if df else np.nan}
    return {"source": source, "df": int(df), **squares, "statistic": float(f), "p_value": float(p)}


def _added_in_turn(model: Model, term: int) -> Matrix:
    return np.eye(len(model.terms)).compress((model.design.layout.term == term) & ~model.solution.aliased, axis=0)


def _added_last(model: Model, term: int) -> Matrix:
    """What a term adds to all those that do not contain it (type II)."""
    terms, owner = model.design.plan.spec.formula.terms, model.design.layout.term
    containing = [k for k, other in enumerate(terms) if set(terms[term]) <= set(other)]
    factor = model.solution.factor[:-1, :-1]
    return beyond(factor[:, owner == term], factor[:, ~np.isin(owner, containing)], not model.solution.aliased.any())


def beyond(columns: Matrix, others: Matrix, independent: bool) -> Matrix:
    """Orthonormal rows that span what some columns add to others."""
    if independent:
        return np.linalg.qr(np.hstack([others, columns]))[0].T[others.shape[1] :]
    known = _span(_unit(others))
    return _span(_unit(columns) - known @ (known.T @ _unit(columns))).T


def _unit(columns: Matrix) -> Matrix:
    return np.asarray(np.nan_to_num(ratio(columns, np.linalg.norm(columns, axis=0))))


def _span(columns: Matrix) -> Matrix:
    left, values, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(left[:, values > 1e-9])
