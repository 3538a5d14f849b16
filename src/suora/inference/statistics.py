"""The numbers that describe a whole model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.distributions import f_p_value
from suora.core.types import PerGroup
from suora.data.tables import Cells
from suora.model.estimate import Estimate
from suora.model.model import Model


def sse(estimate: Estimate) -> PerGroup:
    return estimate.sse


def r2(estimate: Estimate) -> PerGroup:
    """With what any absorbed effects explain."""
    return 1 - ratio(estimate.sse, estimate.absorption.variation) if estimate.absorption else r2_within(estimate)


def r2_within(estimate: Estimate) -> PerGroup:
    explained = estimate.ssm
    return ratio(explained, explained + estimate.sse)


def adj_r2(estimate: Estimate) -> PerGroup:
    total = estimate.absorption.variation if estimate.absorption else estimate.sst
    df_total = estimate.n - estimate.is_centred
    # With no terms it is zero, and not the rounding of that.
    return (1 - ratio(estimate.sigma**2, ratio(total, df_total))) * (estimate.df_resid != df_total) + 0.0


def r(estimate: Estimate) -> float:
    return float(np.copysign(np.sqrt(r2_within(estimate)), estimate.coef[-1]))


def f_p(estimate: Estimate) -> PerGroup:
    return f_p_value(estimate.overall_f, estimate.df_model, estimate.overall_df)


@np.errstate(all="ignore")
def loglik(model: Model) -> PerGroup:
    """On the scale of the response's own column, so that y and log(y) compare."""
    n = model.estimate.n
    value = -n / 2 * (np.log(2 * np.pi * ratio(model.estimate.sse, n)) + 1)
    if model.design.is_weighted or model.design.response.is_transformed:
        extent = model.extent
        value += extent.log_weights / 2 + (extent.log_jacobian if extent.can_undo else np.nan)
    return np.where(np.isfinite(value), value, np.nan)[()]


def aic(model: Model) -> PerGroup:
    return -2 * loglik(model) + 2 * _parameters(model.estimate)


def bic(model: Model) -> PerGroup:
    return -2 * loglik(model) + np.log(np.maximum(model.estimate.n, 1)) * _parameters(model.estimate)


def _parameters(estimate: Estimate) -> PerGroup:
    """σ is one of them."""
    return estimate.n - estimate.df_resid + 1


OF_LEAST_SQUARES: dict[str, Callable[[Model], PerGroup]] = {
    "r2": lambda model: r2(model.estimate),
    "adj_r2": lambda model: adj_r2(model.estimate),
    "sst": lambda model: model.estimate.sst,
    "ssm": lambda model: model.estimate.ssm,
    "sse": lambda model: model.estimate.sse,
    "f": lambda model: model.estimate.overall_f,
    "f_p": lambda model: f_p(model.estimate),
    "loglik": loglik,
    "aic": aic,
    "bic": bic,
}


def statistics(model: Model) -> dict[str, Any]:
    estimate = model.estimate
    counts = {"n": estimate.n, "n_dropped": model.missing, "df_resid": estimate.df_resid, "sigma": estimate.sigma}
    found = counts | {name: np.nan if estimate.method else find(model) for name, find in OF_LEAST_SQUARES.items()}
    return found | {"r2_within": r2_within(estimate)} if estimate.absorption and not estimate.method else found


def descriptives(model: Model) -> Cells:
    spread = model.spread
    return {
        "variable": [model.design.response.node.label, *model.estimate.terms[model.estimate.intercept :]],
        "mean": spread.mean,
        "sd": spread.sd,
        "min": spread.low,
        "max": spread.high,
        "cov": spread.covariance,
        "cor": np.clip(ratio(spread.covariance, spread.sd * spread.sd[0]), -1, 1),
    }
