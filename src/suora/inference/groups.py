"""Tables of many groups' fits, computed for all groups at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from suora.core.arithmetic import ratio
from suora.core.distributions import f_p_value
from suora.core.types import Mask, Matrix, Vector
from suora.data.tables import Cells, beside
from suora.errors import ModelError
from suora.inference.coefficients import coefficient_table
from suora.inference.statistics import sse, statistics
from suora.model.covariance import RANK_GAP, Classical
from suora.model.estimate import Estimate
from suora.model.model import Model


def group_notes(estimate: Estimate) -> pl.Series:
    reasons = {
        "fewer rows than terms": estimate.n < len(estimate.terms),
        "no predictor varies": estimate.is_unfitted,
        "as many terms as rows, so no errors": estimate.df_resid == 0,
        "aliased terms have no estimate, and the others are relative to those": estimate.rank < len(estimate.terms),
    }
    notes = pl.Series([*reasons, None]).gather(np.select(list(reasons.values()), range(len(reasons)), len(reasons)))
    said: dict[int, str] = {k: f"{notes[k]}. {own}" if notes[k] else own for k, own in estimate.remarks.items()}
    said |= estimate.failures
    return notes.scatter(list(said), list(map(str, said.values()))) if said else notes


def _blank(values: Any, unfitted: Mask) -> Any:
    return np.where(unfitted, np.nan, values) if unfitted.any() else values


def group_statistics(model: Model, keys: pl.DataFrame) -> Cells:
    unfitted = model.estimate.is_unfitted
    with np.errstate(all="ignore"):
        found = statistics(model)
    found = {name: np.broadcast_to(values, unfitted.shape) for name, values in found.items()}
    cells = {name: values if name in ("n", "n_dropped") else _blank(values, unfitted) for name, values in found.items()}
    cells["df_resid"] = pl.Series(found["df_resid"].copy()).scatter(np.flatnonzero(unfitted), None)
    return beside(keys.to_dict(), cells | {"note": group_notes(model.estimate)})


def group_coefficients(
    model: Model, keys: pl.DataFrame, level: float, alternative: str, null: Mapping[str, float] | None
) -> Cells:
    with np.errstate(all="ignore"):
        found = coefficient_table(model.estimate, level, alternative, null)
    width, unfitted = len(found.pop("term")), model.estimate.is_unfitted
    group = np.repeat(np.arange(keys.height), width)
    cells = {name: _blank(values, unfitted).T.ravel() for name, values in found.items()}
    if "identified" in found:
        cells["identified"] = found["identified"].T.ravel()
    terms = pl.Series(model.estimate.terms).gather(np.tile(np.arange(width), keys.height))
    return beside(keys[group].to_dict(), {"term": terms, **cells, "note": group_notes(model.estimate).gather(group)})


def without_errors(estimate: Estimate) -> Mask:
    """The fitted groups in which robust errors are lacking for some slope or combination of slopes."""
    if isinstance(estimate.covariance, Classical):
        return np.zeros(len(estimate.n), bool)
    root = _root_of_slopes(estimate)
    is_full = np.linalg.matrix_rank(np.nan_to_num(root), rtol=RANK_GAP) >= estimate.df_model
    return np.asarray(~estimate.is_unfitted & ~(is_full & np.isfinite(root).all(axis=(1, 2))))


def _root_of_slopes(estimate: Estimate) -> Matrix:
    slopes = np.eye(len(estimate.terms))[int(estimate.intercept) :]
    return estimate.covariance.root_along(slopes).transpose(2, 0, 1)


def equal_slopes(estimate: Estimate) -> dict[str, Any]:
    """The F test that all groups with errors share every coefficient but the intercept."""
    estimate.require_least_squares("The test of equal slopes")
    first, fitted = int(estimate.intercept), ~estimate.is_unfitted & ~without_errors(estimate)
    if fitted.sum() < 2:
        raise ModelError("Comparing slopes needs at least two groups that could be fitted, with errors for them all.")
    # Row by row, each group's condensed table says what its rows say of the slopes.
    equations = estimate.condensed[first:, first:, fitted].transpose(2, 0, 1)
    df_resid: float = int(estimate.df_resid[fitted].sum())
    variance = ratio(sse(estimate)[fitted].sum(), df_resid)
    if not isinstance(estimate.covariance, Classical):
        equations, variance = np.linalg.pinv(_root_of_slopes(estimate)[fitted], rtol=RANK_GAP) @ equations, 1.0
    stacked = equations.reshape(-1, equations.shape[-1])
    x, y = np.nan_to_num(ratio(stacked[:, :-1], np.linalg.norm(stacked[:, :-1], axis=0))), stacked[:, -1]
    common, _, rank, _ = np.linalg.lstsq(x, y)
    df = int(estimate.df_model[fitted].sum() - rank)
    f = float(ratio(ratio(np.sum((y - x @ common) ** 2), df), variance))
    own_df = np.broadcast_to(estimate.covariance.df, fitted.shape)[fitted]
    if np.isfinite(f) and (own_df != estimate.df_resid[fitted]).any():
        divisor, df_resid = _johansen(x.reshape(len(own_df), -1, x.shape[1]), own_df, df)
        f *= df / divisor
    return {"statistic": f, "df": df, "df_resid": df_resid, "p_value": float(f_p_value(f, df, df_resid))}


def _johansen(whitened: Matrix, own_df: Vector, df: int) -> tuple[float, float]:
    """The divisor of Wald's statistic and its denominator df, if each group's covariance is rough (Johansen 1980)."""
    information = whitened.mT @ whitened
    hat = whitened @ np.linalg.pinv(information.sum(axis=0)) @ whitened.mT
    rest = whitened @ np.linalg.pinv(whitened) - hat
    squares, traces = (rest**2).sum(axis=(1, 2)), np.trace(rest, axis1=1, axis2=2)
    roughness = float(np.sum((squares + traces**2) / (2 * own_df)))
    return df + 2 * roughness - 6 * roughness / (df + 2), df * (df + 2) / (3 * roughness)
