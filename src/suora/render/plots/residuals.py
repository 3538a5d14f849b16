"""The diagnostic plots."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from suora.diagnostics.influence import cooks_contour
from suora.diagnostics.points import Points, Variable
from suora.render.plots.canvas import BLUE, GREY, ORANGE, dress, name_rows, place, scatter, smooth


def _zero(ax: Axes) -> None:
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=1)


def fitted_values(points: Points) -> Variable:
    return Variable(f"Fitted {points.model.design.response.node.label}", points.rows.fitted)


def draw_residuals(ax: Axes, points: Points, against: Variable | None = None, title: str = "Residuals") -> None:
    against = against or fitted_values(points)
    x, e = place(against), points.rows.weighted(points.rows.residual)
    _zero(ax)
    scatter(ax, x, e, points.survey.sampled)
    if not against.levels:
        smooth(ax, x, e, points.survey.sampled)
    name_rows(ax, x, e, points.labels(np.abs(points.measures["std_residual"]), points.notable))
    dress(ax, against, "Weighted residual" if points.model.design.is_weighted else "Residual", title)


def draw_order(ax: Axes, points: Points) -> None:
    order = points.order
    if len(order.values) <= 300:
        rows = np.argsort(order.values, kind="stable")
        ax.plot(
            place(order)[rows], points.rows.weighted(points.rows.residual)[rows], color=GREY, linewidth=0.5, alpha=0.6
        )
    draw_residuals(ax, points, order, "Residuals in order")


def draw_qq(ax: Axes, points: Points) -> None:
    rows, scores, grid, envelope = points.quantiles()
    std = points.measures["std_residual"]
    ax.fill_between(grid, *envelope, color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(grid, grid, color=BLUE, linewidth=1)
    shown = np.union1d(np.arange(0, len(rows), len(rows) // 500 + 1), np.flatnonzero(np.abs(scores) > 2.3))
    scatter(ax, scores[shown], std[rows][shown])
    x = np.full(len(std), np.nan)
    x[rows] = scores
    name_rows(ax, x, std, points.labels(np.where(np.isnan(x), 0, np.abs(std)), points.notable, 3))
    dress(ax, "Normal quantile", "Standardised residual", "Normal quantiles, 95% envelope")


def draw_scale(ax: Axes, points: Points) -> None:
    fitted, size = fitted_values(points), np.sqrt(np.abs(points.measures["std_residual"]))
    scatter(ax, fitted.values, size, points.survey.sampled)
    smooth(ax, fitted.values, size, points.survey.sampled)
    ax.set_ylim(bottom=0)
    dress(ax, fitted, "√|standardised residual|", "Scale and location")


def draw_influence(ax: Axes, points: Points) -> None:
    leverage, std, distance = (points.measures[name] for name in ("leverage", "std_residual", "cooks_d"))
    _zero(ax)
    scatter(ax, leverage, std, points.survey.sampled)
    if (alone := leverage == 1).any():
        ax.scatter(leverage[alone], np.zeros(alone.sum()), 40, ORANGE, marker="x")
    labels = points.labels(np.where(alone, np.inf, distance), max(4 / points.survey.n, 0.002), 3)
    name_rows(ax, leverage, np.nan_to_num(std), labels)
    ax.set(xlim=(0, 1.12 * leverage.max()), ylim=ax.get_ylim())
    grid = np.linspace(0.001, min(1.12 * leverage.max(), 1), 100)
    for cut, style in ((0.5, ":"), (1, "--")):
        bound = cooks_contour(cut, grid, points.survey.scale.rank)
        ax.plot(grid, bound, grid, -bound, color=ORANGE, linewidth=0.9, linestyle=style)
    dress(ax, "Leverage", "Standardised residual", "Influence (Cook's 0.5 and 1 dashed)")


def draw_histogram(ax: Axes, points: Points) -> None:
    std = points.measures["std_residual"][points.survey.sampled]
    std = std[np.isfinite(std)]
    width = 1 if len(std) < 40 else 0.5 if len(std) < 1000 else 0.25
    width = max(width, np.ptp(std) / 80)
    edges = width * np.arange(np.floor(std.min() / width), np.ceil(std.max() / width) + 1)
    ax.hist(std, edges.tolist(), color=BLUE, alpha=0.45, edgecolor="white")
    grid = np.linspace(min(edges[0], -3), max(edges[-1], 3), 300)
    ax.plot(grid, [len(std) * width * NormalDist().pdf(z) for z in grid], color=ORANGE, linewidth=1.4)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    dress(
        ax,
        "Standardised residual",
        "Rows" if points.survey.is_complete else "Rows of a sample",
        "Residuals, with the normal curve",
    )
