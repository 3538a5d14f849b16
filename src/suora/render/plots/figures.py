"""Whole figures, by kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from suora.arguments import require_choice, require_level
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.points import Points, Variable
from suora.errors import DataError, ModelError
from suora.render.plots import residuals, terms
from suora.render.plots.agreement import draw_agreement
from suora.render.plots.canvas import BLUE, dress, label, new_figure, panels, place, scatter
from suora.render.plots.fit import draw_fit

KINDS = (
    "fit",
    "residuals",
    "order",
    "qq",
    "scale",
    "influence",
    "partial",
    "coefficients",
    "diagnostics",
    "bland-altman",
)
MOST_PANELS = 12
Drawing = Callable[[Axes], None]


def plot(
    diagnosis: Diagnosis, kind: str, ax: Axes | None = None, level: float = 0.95, segments: bool = False
) -> Figure:
    """On one given axes, a kind of several panels shows its first."""
    require_choice("kind", kind, KINDS)
    require_level(level)
    model, found = diagnosis.model, drawings(diagnosis, kind, level, segments)
    if ax is not None:
        if kind == "diagnostics":
            raise ModelError("The panel has several plots, so it cannot go on one axes.")
        found[0](ax)
        return cast("Figure", ax.get_figure(root=True))
    figure, axes = panels(len(found), 2 if len(found) in (2, 4) else 3)
    if kind in ("fit", "coefficients", "bland-altman"):
        figure.set_size_inches(
            7.2,
            4.4 if kind != "coefficients" else 1.3 + 0.3 * len(terms.shown_columns(model.estimate, terms.MOST_TERMS)),
        )
    for draw, own in zip(found, axes, strict=True):
        draw(own)
    return figure


def drawings(diagnosis: Diagnosis, kind: str, level: float = 0.95, segments: bool = False) -> list[Drawing]:
    model = diagnosis.model
    if kind == "coefficients":
        return [partial(terms.draw_coefficients, estimate=model.estimate, level=level)]
    model.passes("This plot")
    points = diagnosis.points
    if kind == "fit":
        return [partial(draw_fit, points=points, level=level, residuals=segments)]
    if kind == "bland-altman":
        return [partial(draw_agreement, points=points, level=level)]
    if kind in ("qq", "scale", "influence", "diagnostics") and not points.survey.scale.sigma > 0:
        raise ModelError("This fit has no scatter, so there are no standardised residuals to plot.")
    if kind == "partial":
        return [
            partial(terms.draw_partial, points=points, column=j)
            for j in terms.shown_columns(model.estimate, MOST_PANELS)
        ]
    if kind == "residuals":
        axes = [None, *points.numbers, *points.categories][:MOST_PANELS]
        return [partial(residuals.draw_residuals, points=points, against=against) for against in axes]
    single = {
        "order": residuals.draw_order,
        "qq": residuals.draw_qq,
        "scale": residuals.draw_scale,
        "influence": residuals.draw_influence,
    }
    if kind in single:
        return [partial(single[kind], points=points)]
    panel = (residuals.draw_residuals, *single.values())
    return [partial(_small_fit, points=points, level=level), *(partial(draw, points=points) for draw in panel)]


def _small_fit(ax: Axes, points: Points, level: float, title: str = "Fit") -> None:
    draw_fit(ax, points, level, keyed=False)
    ax.set_title(label(title, 36), parse_math=False, loc="left", fontsize=10)


def small_multiples(models: Mapping[str, Diagnosis], level: float, total: int) -> Figure:
    """On shared axes, so that the groups can be compared."""
    figure, axes = panels(len(models), 2 if len(models) == 4 else 3 if len(models) < 10 else 4, (3.0, 2.5))
    for (title, diagnosis), ax in zip(models.items(), axes, strict=True):
        _small_fit(ax, diagnosis.points, level, title)
    limits = np.array([[*ax.get_xlim(), *ax.get_ylim()] for ax in axes])
    for ax in axes:
        ax.set(xlim=(limits[:, 0].min(), limits[:, 1].max()), ylim=(limits[:, 2].min(), limits[:, 3].max()))
    if total > len(models):
        figure.suptitle(f"{len(models)} of {total:,} groups", fontsize=10)
    return figure


def scatter_matrix(variables: list[Variable]) -> Figure:
    if not variables:
        raise DataError("A scatter matrix needs a column of numbers.")
    count = len(variables)
    figure = new_figure(1.9 * count + 1, 1.7 * count + 0.8)
    grid = figure.add_gridspec(count, count)
    for i, y in enumerate(variables):
        for j, x in enumerate(variables[: i + 1]):
            ax = figure.add_subplot(grid[i, j])
            if i == j:
                ax.hist(place(x)[np.isfinite(x.values)], 20, color=BLUE, alpha=0.6)
            else:
                scatter(ax, place(x), y.values, s=9)
            dress(ax, x, "Rows" if i == j else y.name if j == 0 else "")
            if not x.is_date:
                ax.locator_params(nbins=4)
            ax.set_xlabel(ax.get_xlabel() if i == count - 1 else "", parse_math=False)
            ax.set_title(label(x.name, 22) if i == j else "", parse_math=False, loc="left", fontsize=9.5)
    return figure
