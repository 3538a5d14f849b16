"""Plots of single terms: partial regressions, and the coefficients with their intervals."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from suora.diagnostics.points import Points
from suora.inference.coefficients import intervals
from suora.model.model import Model
from suora.render.plots.canvas import BLUE, GREY, dress, label, name_rows, scatter
from suora.wording import figure, percent

MOST_TERMS = 40


def shown_columns(model: Model, most: int) -> list[int]:
    """Without the intercept, unless there is nothing else."""
    columns = [int(j) for j in np.flatnonzero(~model.solution.aliased)]
    return (columns[model.intercept :] or columns)[:most]


def draw_partial(ax: Axes, points: Points, column: int) -> None:
    model, (x, y) = points.model, points.partial(column)
    scatter(ax, x, y, points.survey.sampled)
    ax.plot(ends := np.array([x.min(), x.max()]), model.coef[column] * ends, color=BLUE, linewidth=1.6)
    name_rows(ax, x, y, points.labels(points.measures["cooks_d"], 4 / points.survey.n, 2))
    dress(
        ax,
        f"{model.terms[column]} | others",
        f"{model.response.node.label} | others",
        f"Slope {figure(model.coef[column], 3)}",
    )


def draw_coefficients(ax: Axes, model: Model, level: float) -> None:
    columns, (low, high) = shown_columns(model, MOST_TERMS), intervals(model, level)
    rows = np.arange(len(columns))
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(rows, low[columns], high[columns], color=BLUE, linewidth=1.8)
    ax.scatter(model.coef[columns], rows, 30, BLUE, zorder=3)
    dress(ax, f"Change in {model.response.node.label} per unit", "", f"Coefficients with {percent(level)} intervals")
    ax.set_yticks(rows, [label(model.terms[j], 28) for j in columns], parse_math=False)
    ax.set_ylim(len(columns) - 0.4, -0.6)
