"""Wald's F test, which is the classical F test when the errors are classical."""

from __future__ import annotations

import numpy as np

from suora.core.distributions import f_p_value
from suora.core.types import Matrix, PerGroup, Vector
from suora.model.model import Model, ratio


def wald_f(estimates: Vector, root: Matrix, df: PerGroup) -> PerGroup:
    """Tests that estimates with covariance root root' are all zero; NaN if that has a rank below `df`."""
    if not len(estimates):
        return np.full(np.shape(df), np.nan)[()]
    stacked = np.nan_to_num(root if root.ndim == 2 else root.transpose(2, 0, 1))
    left, values, _ = np.linalg.svd(stacked, full_matrices=False)
    is_real = values > 1e-7 * values[..., :1]
    scores = np.where(is_real, ratio(np.einsum("...ij,...i->...j", left, estimates.T), values), 0)
    return np.where(is_real.sum(axis=-1) >= df, ratio((scores**2).sum(axis=-1), df), np.nan)[()]


def f_test(model: Model, directions: Matrix, effects: Vector | None = None) -> tuple[float, float, float]:
    """The sum of squares along orthonormal directions of the effects, with its F and p."""
    along, df = directions @ model.effects if effects is None else effects, len(directions)
    sum_sq = float(along @ along) if df else np.nan
    f = wald_f(along, directions @ model.errors.root, df) if model.errors else ratio(ratio(sum_sq, df), model.sigma**2)
    return sum_sq, float(f), float(f_p_value(f, df, model.df))
