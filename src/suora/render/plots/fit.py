"""The data with the fitted line or curve, and its bands."""

import textwrap
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from suora.core.types import Vector
from suora.diagnostics.points import Points
from suora.estimators.registry import ESTIMATORS
from suora.render.plots.canvas import (
    BLUE,
    CROWD,
    GREY,
    MARKERS,
    ORANGE,
    PALETTE,
    draw_smoother,
    dress,
    legend,
    legend_label,
    place,
    scatter,
    smooth,
)
from suora.render.sentences import equation
from suora.render.summary import r2_phrase
from suora.wording import percent


def draw_fit(ax: Axes, points: Points, level: float = 0.95, residuals: bool = False, keyed: bool = True) -> None:
    groups, y = points.groups, points.response
    if has_curve(points):
        x = place(points.abscissa)
        (_lines_by_level if groups else _line)(ax, points, level)
        dress(ax, points.abscissa, y.name)
    elif has_means(points):
        x = place(groups[0])
        _means(ax, points, level)
        dress(ax, groups[0], y.name)
    else:
        x = points.fitted
        scatter(ax, x, y.values, points.survey.sampled)
        ax.plot(ends := [x.min(), x.max()], ends, color=BLUE, linewidth=1.8, label="Observed = fitted")
        smooth(ax, x, y.values, points.survey.sampled)
        dress(ax, f"Fitted {y.name}", y.name)
    if residuals:
        ax.vlines(x, points.fitted, y.values, color=GREY, linewidth=0.7, zorder=1, label="Residuals")
    if (marked := points.downweighted).any():
        ring = {"facecolors": "none", "edgecolors": ORANGE, "linewidths": 0.9, "label": "Down-weighted", "zorder": 4}
        ax.scatter(x[marked], y.values[marked], 60 if marked.sum() < 50 else 12, **cast("Any", ring))
    if keyed:
        title = textwrap.fill(equation(points.model.estimate, 4), 70, max_lines=2)
        ax.set_title(f"{title}\n{_caption(points)}", parse_math=False, loc="left", fontsize=9.5)
        legend(ax, groups[0].name if groups and has_curve(points) else None)


def has_curve(points: Points) -> bool:
    """Whether the model can be drawn whole along one variable."""
    groups = points.groups
    if points.model.estimate.absorption:
        return False
    return len(points.numbers) == 1 and len(groups) <= 1 and all(len(group.levels) <= len(PALETTE) for group in groups)


def has_means(points: Points) -> bool:
    """Whether the model is a mean for each level of one factor."""
    return len(points.groups) == 1 and not points.numbers and not points.model.estimate.absorption


def _caption(points: Points) -> str:
    estimate = points.model.estimate
    quality = estimate.method.label if estimate.method else r2_phrase(estimate)
    drawn = "" if points.survey.is_complete else " (a sample and any outliers are drawn)"
    return f"{quality}, n = {estimate.n:,}{drawn}"


def _band(ax: Axes, x: Vector, curve: dict[str, Vector], ends: str, colour: str, name: str | None) -> None:
    if np.isfinite(curve[f"{ends}_low"]).any():
        alpha = 0.25 if ends == "conf" else 0.09
        ax.fill_between(
            x, curve[f"{ends}_low"], curve[f"{ends}_high"], color=colour, alpha=alpha, linewidth=0, label=name, zorder=1
        )


def _line(ax: Axes, points: Points, level: float) -> None:
    variable, y, curve = points.abscissa, points.response.values, points.curve(level, 0)
    x, grid = place(variable), place(variable, curve["x"])
    scatter(ax, x, y, points.survey.sampled)
    ax.plot(grid, curve["fit"], color=BLUE, linewidth=1.8, label="Fit", zorder=3)
    _band(ax, grid, curve, "conf", BLUE, f"{percent(level)} confidence")
    _band(ax, grid, curve, "pred", BLUE, f"{percent(level)} prediction")
    method = points.model.estimate.method
    if method and method.name in ESTIMATORS and ESTIMATORS[method.name].compares:
        ax.plot(grid, grid, color=GREY, linewidth=1.3, linestyle=":", label="Identity")
    elif points.model.estimate.baseline:
        plain = points.model.baseline
        ax.plot(
            grid, points.curve(level, 0, plain)["fit"], color=GREY, linewidth=1.3, linestyle="-.", label="Least squares"
        )
    elif not method:
        along, smoothed = points.smoothed()
        draw_smoother(ax, place(variable, along), smoothed)
    _keep_in_view(ax, y)


def _keep_in_view(ax: Axes, y: Vector) -> None:
    """A band that explodes when a transform is undone must not flatten the data."""
    low, high = ax.get_ylim()
    if (room := np.ptp(y)) and ax.get_yscale() == "linear":
        ax.set_ylim(max(low, y.min() - 0.75 * room), min(high, y.max() + 0.75 * room))


def _lines_by_level(ax: Axes, points: Points, level: float) -> None:
    variable, group, y = points.abscissa, points.groups[0], points.response.values
    size, alpha = (16, 0.6) if len(y) < 500 else (4, 0.25)
    dots: Any = {"alpha": alpha, "linewidths": 0, "rasterized": len(y) > CROWD}
    # The marker of a line shows only in the legend.
    line: Any = {"linewidth": 1.8, "markevery": [], "markersize": 4}
    for code, (name, colour, marker) in enumerate(zip(group.levels, PALETTE, MARKERS, strict=False)):
        if len(rows := np.flatnonzero(group.values == code)):
            curve = points.curve(level, int(rows[0]))
            grid = place(variable, curve["x"])
            ax.scatter(place(variable)[rows], y[rows], size, colour, marker=marker, **dots)
            ax.plot(grid, curve["fit"], color=colour, marker=marker, label=legend_label(name), **line)
            _band(ax, grid, curve, "conf", colour, None)
    _keep_in_view(ax, y)


def _means(ax: Axes, points: Points, level: float) -> None:
    group = points.groups[0]
    codes, rows = np.unique(group.values, return_index=True)
    found = points.at(level, rows)
    scatter(ax, place(group), points.response.values, points.survey.sampled)
    beside, name = codes + 0.28, f"{percent(level)} confidence"
    ax.vlines(beside, found["conf_low"], found["conf_high"], color=BLUE, linewidth=1.8, label=name)
    ax.scatter(beside, found["fit"], 30, BLUE, label="Fit", zorder=3)
