"""The intermediate figures of a worked solution, taken from the fit itself."""

from __future__ import annotations

import numpy as np

from suora.core.distributions import t_critical
from suora.core.solve import shift_columns
from suora.core.types import Matrix, Vector
from suora.model.model import Model

TABLE_ROWS = (*range(1, 31), 40, 50, 60, 80, 100, 1000)
"""The degrees of freedom that a printed t table has."""


def table_row(df: int, level: float) -> tuple[int, float]:
    """The next lower row of a printed table, and the t* that it shows."""
    row = max(row for row in TABLE_ROWS if row <= df)
    return row, round(float(t_critical(level, row)), 3)


def normal_equations(model: Model) -> tuple[Matrix, Vector, Matrix]:
    """X'WX, X'Wy and the inverse of the first."""
    solution = model.solution
    factor = shift_columns(solution.factor, -solution.shift, model.design.layout.coding)[:-1]
    root = solution.unshifted[:-1, :-1]
    products = factor[:, :-1].T @ factor
    # The factor's rounding would show as dust where two dummy columns never meet.
    size = np.outer(np.linalg.norm(factor[:, :-1], axis=0), np.linalg.norm(factor, axis=0))
    products[np.abs(products) < 1e-13 * size] = 0
    return products[:, :-1], products[:, -1], root @ root.T
