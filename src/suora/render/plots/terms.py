"""Plots of single terms: partial regressions, and the coefficients with their intervals."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from suora.diagnostics.points import Points
from suora.model.estimate import Estimate
from suora.render.plots.canvas import BLUE, GREY, dress, label, name_rows, scatter
from suora.wording import figure, percent

MOST_TERMS = 40


def shown_columns(estimate: Estimate, most: int) -> list[int]:
    """Without the intercept, unless there is nothing else."""
    columns = [int(j) for j in np.flatnonzero(~estimate.aliased)]
    return (columns[estimate.intercept :] or columns)[:most]


def draw_partial(ax: Axes, points: Points, column: int) -> None:
    estimate, (x, y) = points.model.estimate, points.partial(column)
    scatter(ax, x, y, points.survey.sampled)
    ax.plot(ends := np.array([x.min(), x.max()]), estimate.coef[column] * ends, color=BLUE, linewidth=1.6)
    name_rows(ax, x, y, points.labels(points.measures["cooks_d"], 4 / points.survey.n, 2))
    dress(
        ax,
        f"{estimate.terms[column]} | others",
        f"{estimate.design.response.node.label} | others",
        f"Slope {figure(estimate.coef[column], 3)}",
    )


def draw_coefficients(ax: Axes, estimate: Estimate, level: float) -> None:
    columns, (low, high) = shown_columns(estimate, MOST_TERMS), estimate.coefficients.interval(level)
    rows = np.arange(len(columns))
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(rows, low[columns], high[columns], color=BLUE, linewidth=1.8)
    ax.scatter(estimate.coef[columns], rows, 30, BLUE, zorder=3)
    dress(
        ax,
        f"Change in {estimate.design.response.node.label} per unit",
        "",
        f"Coefficients with {percent(level)} intervals",
    )
    ax.set_yticks(rows, [label(estimate.terms[j], 28) for j in columns], parse_math=False)
    ax.set_ylim(len(columns) - 0.4, -0.6)
