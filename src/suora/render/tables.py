"""The tables of a fit, with their headings."""

from __future__ import annotations

from collections.abc import Mapping

from suora.inference.anova import anova
from suora.inference.coefficients import coefficient_table
from suora.model.estimate import Estimate
from suora.render.elements import Grid
from suora.render.grids import grid_of
from suora.wording import percent

PRINTED_TERMS = 40


def coefficient_grid(
    estimate: Estimate, level: float = 0.95, alternative: str = "two-sided", null: Mapping[str, float] | None = None
) -> Grid:
    headings = coefficient_headings(level) | (
        {"statistic": "Statistic"} if estimate.method and estimate.method.ranks else {}
    )
    grid = grid_of(coefficient_table(estimate, level, alternative, null), headings)
    rows = [(row[0], row[1] or "aliased", *row[2:]) for row in grid.rows]
    if len(rows) > PRINTED_TERMS:
        rows[PRINTED_TERMS - 1 :] = [(f"… {len(rows) - PRINTED_TERMS + 1} more", *[""] * 6)]
    return grid._replace(rows=rows)


def coefficient_headings(level: float) -> dict[str, str]:
    headings = {"term": "Term", "estimate": "Estimate", "std_error": "Std. error", "statistic": "t", "p_value": "p"}
    return headings | {"conf_low": f"{percent(level)} low", "conf_high": f"{percent(level)} high"}


def anova_grid(estimate: Estimate, kind: str = "overall") -> Grid:
    headings = {
        "source": "Source",
        "df": "df",
        "sum_sq": "Sum of squares",
        "mean_sq": "Mean square",
        "statistic": "F",
        "p_value": "p",
    }
    return grid_of(anova(estimate, kind), headings)
