"""The intermediate figures of a worked solution, taken from the fit itself."""

from typing import NamedTuple

import numpy as np

from suora.core.distributions import t_critical
from suora.core.types import Matrix, Vector
from suora.model.estimate import Estimate

TABLE_ROWS = (*range(1, 31), 40, 50, 60, 80, 100, 1000)
"""The degrees of freedom that a printed t table has."""


def table_row(df: int, level: float) -> tuple[int, float]:
    """The next lower row of a printed table, and the t* that it shows."""
    row = max(row for row in TABLE_ROWS if row <= df)
    return row, round(float(t_critical(level, row)), 3)


def normal_equations(estimate: Estimate) -> tuple[Matrix, Vector, Matrix]:
    """X'WX, X'Wy and the inverse of the first."""
    table, directions = estimate.condensed, estimate.coefficients.directions
    products, sizes = table[:, :-1].T @ table, np.linalg.norm(table, axis=0)
    # Rounding would show as dust where two dummy columns never meet.
    products[np.abs(products) < 1e-13 * np.outer(sizes[:-1], sizes)] = 0
    return products[:, :-1], products[:, -1], directions @ directions.T


class Steps(NamedTuple):
    """An interval, as a student would work it."""

    t: float
    low: float
    high: float


def by_table(centre: float, se: float, df: int, level: float) -> Steps:
    t = table_row(df, level)[1]
    return Steps(t, centre - t * se, centre + t * se)


def exact_t(estimate: Estimate, level: float) -> float:
    return float(t_critical(level, estimate.df_resid))
