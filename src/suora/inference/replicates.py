"""Rows that have the same predictors show the pure error, which no model could explain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.distributions import f_p_value
from suora.core.types import Matrix, Numbers, Vector
from suora.model.model import Model
from suora.model.rows import Rows


class LackOfFit(NamedTuple):
    between: float
    df: int
    within: float
    df_within: int

    @property
    def statistic(self) -> float:
        return float(ratio(self.between / self.df, self.within / self.df_within))

    @property
    def p_value(self) -> float:
        return float(f_p_value(self.statistic, self.df, self.df_within))


def split_residuals(settings: Sequence[Numbers], e: Vector, root_weights: Vector, rank: int) -> LackOfFit | None:
    """None if no rows are replicates, or if the model has a parameter for each setting."""
    cell = np.zeros(len(e), np.intp)
    for values in settings:
        cell = np.unique(cell * len(e) + np.unique(values, return_inverse=True)[1], return_inverse=True)[1]
        if cell.max() == len(e) - 1:
            return None
    means = np.bincount(cell, root_weights * e) / np.bincount(cell, root_weights**2)
    explained, count = root_weights * means[cell], int(cell.max()) + 1
    within = float(np.sum((e - explained) ** 2))
    return LackOfFit(float(explained @ explained), count - rank, within, len(e) - count) if count > rank else None


def lack_of_fit_of(model: Model, purpose: str) -> LackOfFit | None:
    def table(rows: Rows) -> Matrix:
        return np.array(
            [rows.weighted(rows.residual), rows.weighted(np.ones(rows.columns.size)), *rows.settings], float
        )

    e, root_weights, *settings = model.passes(purpose).gather(table, len(model.design.formula.terms) + 2)
    return split_residuals(settings, e, root_weights, model.estimate.n - model.estimate.df_resid)
