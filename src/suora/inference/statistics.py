"""The numbers that describe a whole model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from suora.core.descriptive import Spread
from suora.core.distributions import f_p_value
from suora.core.matrix import DesignMatrix
from suora.core.types import PerGroup
from suora.data.tables import Cells
from suora.inference.wald import wald_f
from suora.model.extent import extent_of
from suora.model.model import Model, ratio
from suora.model.rows import Rows, block_rows, scan


def df_model(model: Model) -> PerGroup:
    return model.solution.rank - model.intercept


def ssm(model: Model) -> PerGroup:
    effects = model.solution.factor[model.intercept : -1, -1]
    return float(effects.dot(effects)) if effects.ndim == 1 else np.einsum("jg,jg->g", effects, effects)


def sse(model: Model) -> PerGroup:
    return model.solution.sse


def sst(model: Model) -> PerGroup:
    return ssm(model) + sse(model)


def r2(model: Model) -> PerGroup:
    explained = ssm(model)
    return ratio(explained, explained + model.solution.sse)


def adj_r2(model: Model) -> PerGroup:
    return 1 - ratio(model.sigma**2, ratio(sst(model), model.solution.n - model.intercept))


def f(model: Model) -> PerGroup:
    if model.errors is None:
        return ratio(ratio(ssm(model), df_model(model)), model.sigma**2)
    return wald_f(model.effects[model.intercept :], model.errors.root[model.intercept :], df_model(model))


def f_p(model: Model) -> PerGroup:
    return f_p_value(f(model), df_model(model), model.df)


@np.errstate(all="ignore")
def loglik(model: Model) -> PerGroup:
    """On the scale of the response's own column, so that y and log(y) compare."""
    n = model.solution.n
    value = -n / 2 * (np.log(2 * np.pi * ratio(sse(model), n)) + 1)
    if model.design.is_weighted or model.response.is_transformed:
        extent = extent_of(model)
        value += extent.log_weights / 2 + (extent.log_jacobian if extent.can_undo else np.nan)
    return np.where(np.isfinite(value), value, np.nan)[()]


def aic(model: Model) -> PerGroup:
    return -2 * loglik(model) + 2 * (model.solution.rank + 1)


def bic(model: Model) -> PerGroup:
    return -2 * loglik(model) + np.log(np.maximum(model.solution.n, 1)) * (model.solution.rank + 1)


def r(model: Model) -> float:
    return float(np.copysign(np.sqrt(r2(model)), model.coef[-1]))


OF_LEAST_SQUARES: tuple[Callable[[Model], PerGroup], ...] = (r2, adj_r2, sst, ssm, sse, f, f_p, loglik, aic, bic)


def statistics(model: Model) -> dict[str, Any]:
    counts = {"n": model.solution.n, "n_dropped": model.missing, "df_resid": model.df_resid, "sigma": model.sigma}
    return counts | {each.__name__: np.nan if model.method else each(model) for each in OF_LEAST_SQUARES}


def spread_of(model: Model) -> Spread:
    """Of the response, then of each predictor column."""
    return model.cached("spread", lambda model: scan(model, _spread, block_rows(model, dense=True)))


def _spread(rows: Rows) -> Spread:
    coding = rows.evaluator.coding
    own = DesignMatrix.unshifted(rows.columns, coding)
    return Spread.of(np.vstack([own.response, own.dense()[coding.intercept :]]), rows.columns.weights)


def descriptives(model: Model) -> Cells:
    spread = spread_of(model)
    return {
        "variable": [model.response.node.label, *model.terms[model.intercept :]],
        "mean": spread.mean,
        "sd": spread.sd,
        "min": spread.low,
        "max": spread.high,
        "cov": spread.covariance,
        "cor": np.clip(ratio(spread.covariance, spread.sd * spread.sd[0]), -1, 1),
    }
