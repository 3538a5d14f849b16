"""The analysis of variance: of the whole model, or term by term."""

from __future__ import annotations

from typing import Any

import numpy as np

from suora.arguments import require_choice
from suora.core.arithmetic import ratio
from suora.data.tables import Cells, from_rows
from suora.inference import statistics
from suora.model.combinations import FTest
from suora.model.estimate import Estimate


def anova(estimate: Estimate, kind: str) -> Cells:
    require_choice("kind", kind, ("overall", "sequential", "marginal"))
    estimate.require_least_squares("The analysis of variance")
    residual = _row("Residual", estimate.df_resid, statistics.sse(estimate))
    if kind == "overall":
        explained = _row("Model", estimate.df_model, estimate.ssm, estimate.overall_f, statistics.f_p(estimate))
        return from_rows([explained, residual, _row("Total", estimate.df_model + estimate.df_resid, estimate.sst)])
    schema, rows = estimate.design.schema, []
    for k, name in enumerate(schema.term_names):
        test = estimate.test_in_turn(schema.term == k) if kind == "sequential" else _added_last(estimate, k)
        rows.append(_row(name, test.df, test.sum_sq, test.statistic, test.p_value))
    return from_rows([*rows, residual])


def _row(source: str, df: int, sum_sq: float, f: float = np.nan, p: float = np.nan) -> dict[str, Any]:
    squares = {"sum_sq": float(sum_sq), "mean_sq": float(ratio(sum_sq, df)) if df else np.nan}
    return {"source": source, "df": int(df), **squares, "statistic": float(f), "p_value": float(p)}


def _added_last(estimate: Estimate, term: int) -> FTest:
    """What a term adds to all those that do not contain it (type II)."""
    terms, owner = estimate.design.schema.terms, estimate.design.schema.term
    containing = [k for k, other in enumerate(terms) if set(terms[term]) <= set(other)]
    related = np.isin(owner, containing)
    return estimate.test_after(owner == term, ~related, related & (owner != term))
