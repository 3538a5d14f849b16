"""The analysis of variance: of the whole model, or term by term."""

import math
from typing import Any

import numpy as np

from suora.arguments import require_choice
from suora.core.arithmetic import ratio
from suora.data.tables import Cells, from_rows
from suora.errors import ModelError, warn
from suora.inference import statistics
from suora.inference.replicates import lack_of_fit_of
from suora.messages import Option
from suora.model.combinations import FTest
from suora.model.covariance import Classical
from suora.model.estimate import Estimate
from suora.model.model import Model


def anova(model: Model, kind: str) -> Cells:
    require_choice("kind", kind, ("overall", "sequential", "marginal", "type3", "lack-of-fit"))
    model.estimate.require_least_squares("The analysis of variance")
    return _lack_of_fit(model) if kind == "lack-of-fit" else sums_of_squares(model.estimate, kind)


def sums_of_squares(estimate: Estimate, kind: str) -> Cells:
    residual = _row("Residual", estimate.df_resid, statistics.sse(estimate))
    if kind == "overall":
        explained = _row("Model", estimate.df_model, estimate.ssm, estimate.overall_f, statistics.f_p(estimate))
        return from_rows([explained, residual, _row("Total", estimate.df_model + estimate.df_resid, estimate.sst)])
    rows, test_of = [], {"sequential": _in_turn, "marginal": Estimate.test_of_term, "type3": _averaged}[kind]
    for k, name in enumerate(estimate.design.schema.term_names):
        test = test_of(estimate, k)
        rows.append(_row(name, test.df, test.sum_sq, test.statistic, test.p_value))
    return from_rows([*rows, residual])


def _lack_of_fit(model: Model) -> Cells:
    model.estimate.require_plain("The test of lack of fit")
    found = lack_of_fit_of(model, "The test of lack of fit")
    if found is None:
        raise ModelError("Lack of fit needs rows with the same predictors, at more settings than the model has terms.")
    if not isinstance(model.estimate.covariance, Classical):
        warn("The test of lack of fit takes the errors as independent and of equal spread, unlike the fit's own.")
    misfit = _row("Lack of fit", found.df, found.between, found.statistic, found.p_value)
    return from_rows([misfit, _row("Pure error", found.df_within, found.within)])


def _in_turn(estimate: Estimate, term: int) -> FTest:
    return estimate.test_in_turn(estimate.design.schema.term == term)


def _averaged(estimate: Estimate, term: int) -> FTest:
    """A term averaged over the levels of the other categories, with the other numbers at zero (type III)."""
    if estimate.aliased.any():
        raise ModelError("Type III tests need every term to have an estimate. Use ", Option("kind", "marginal"), ".")
    design, schema = estimate.design, estimate.design.schema
    levels, own = dict(zip(design.factors, design.levels or (), strict=True)), np.flatnonzero(schema.term == term)
    has_baseline = {node for j in own for node, level in schema.levels[j].items() if level == levels[node][0]}

    def multiple(tested: int, column: int) -> float:
        wanted, held = schema.levels[tested], schema.levels[column]
        weight = float(schema.numbers[tested] == schema.numbers[column])
        for node, level in wanted.items():
            if node in has_baseline:
                weight *= held[node] == level if node in held else 1
            else:
                weight *= (held.get(node) == level) - (held.get(node) == levels[node][0])
        return weight / math.prod(len(levels[node]) for node in held.keys() - wanted.keys())

    multiples = np.array([[multiple(j, column) for column in range(len(schema.names))] for j in own.tolist()])
    return estimate.combine(multiples).f_test(np.zeros(len(own))) if len(own) else _in_turn(estimate, term)


def _row(source: str, df: int, sum_sq: float, f: float = np.nan, p: float = np.nan) -> dict[str, Any]:
    squares = {"sum_sq": float(sum_sq), "mean_sq": float(ratio(sum_sq, df)) if df else np.nan}
    return {"source": source, "df": int(df), **squares, "statistic": float(f), "p_value": float(p)}
