"""How much each row matters to the fit, in closed form (Belsley, Kuh and Welsch 1980)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from suora.core.types import Vector
from suora.data.tables import Cells, among_all
from suora.errors import ModelError
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.rows import Rows


@np.errstate(all="ignore")
def standardised(residual: Vector, leverage: Vector, sigma: float) -> Vector:
    """A row with leverage 1 has no residual to judge."""
    return np.where(leverage < 1, residual / (sigma * np.sqrt(1 - leverage)), np.nan)


@np.errstate(all="ignore")
def studentised(std_residual: Vector, df_resid: int) -> Vector:
    """The same with σ estimated from the other rows."""
    rest = np.maximum(df_resid - std_residual**2, 0) / (df_resid - 1 if df_resid > 1 else np.nan)
    return np.asarray(std_residual / np.sqrt(rest))


@np.errstate(all="ignore")
def cooks_distance(std_residual: Vector, leverage: Vector, rank: int) -> Vector:
    """How far all fitted values move when each row is left out (Cook 1977)."""
    return std_residual**2 * leverage / (rank * (1 - leverage))


class Yardstick(NamedTuple):
    sigma: float
    df_resid: int
    rank: int

    @classmethod
    def of(cls, estimate: Estimate) -> Yardstick:
        return cls(np.nan if estimate.is_perfect else estimate.sigma, estimate.df_resid, estimate.n - estimate.df_resid)

    @np.errstate(all="ignore")
    def measures(self, rows: Rows) -> dict[str, Vector]:
        leverage = rows.leverage
        std = standardised(rows.weighted(rows.residual), leverage, self.sigma)
        student = studentised(std, self.df_resid)
        return {
            "fitted": rows.fitted,
            "residual": rows.residual,
            "std_residual": std,
            "student_residual": student,
            "leverage": leverage,
            "cooks_d": cooks_distance(std, leverage, self.rank),
            "dffits": student * np.sqrt(leverage / (1 - leverage)),
        }


def influence(model: Model, dfbetas: bool, lines: bool = False) -> Iterator[Cells]:
    """Block by block, a row for each row of the data."""
    model.estimate.require_least_squares("influence()")
    if not model.estimate.has_leverages:
        raise ModelError("influence() needs each row's leverage, which is known with one absorbed factor at most.")
    passes = model.passes("influence()")
    scale, root = Yardstick.of(model.estimate), model.estimate.coefficients.directions
    with np.errstate(invalid="ignore"):
        directions = root / np.linalg.norm(root, axis=1, keepdims=True)
    names = [f"dfbetas_{term}" for term in model.estimate.terms]

    def table(rows: Rows) -> Cells:
        cells = scale.measures(rows)
        if dfbetas:
            changes = directions @ rows.basis() * (cells["student_residual"] / np.sqrt(1 - cells["leverage"]))
            cells |= dict(zip(names, changes, strict=True))
        block = rows.block
        where: Cells = {"row": block.positions, **({"line": block.line_numbers} if lines and block.origin else {})}
        if (label := rows.design.label) is not None:
            where["label"] = block.columns[label]
        return where | {name: among_all(values, rows.columns.kept, block.size) for name, values in cells.items()}

    return passes.each(table, passes.block_rows(dense=dfbetas))


def cooks_contour(distance: float, leverage: Vector, rank: int) -> Vector:
    """The standardised residual at which each leverage gives this Cook's distance."""
    return np.sqrt(distance * rank * (1 - leverage) / leverage)
