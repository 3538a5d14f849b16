"""Whole figures, by kind."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, cast, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from suora.arguments import PlotKind, require_choice, require_level
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.points import Points, Variable
from suora.errors import DataError, ModelError, SuoraError
from suora.inference.profiles import partner, profile
from suora.inference.variables import Names, Variables
from suora.messages import Option
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.render.plots import residuals, terms
from suora.render.plots.agreement import draw_agreement
from suora.render.plots.canvas import BLUE, dress, label, make_logarithmic, new_figure, panels, place, scatter
from suora.render.plots.effects import draw_effect
from suora.render.plots.fit import draw_fit, has_curve
from suora.wording import listing, quoted

MOST_PANELS = 12
Drawing = Callable[[Axes], None]


class PlotOptions(NamedTuple):
    """The options of a plot."""

    level: float = 0.95
    residuals: bool = False
    scale: str | None = None
    of: str | None = None
    by: str | None = None
    at: Mapping[str, Any] | None = None
    terms: Names = None


NO_OPTIONS = PlotOptions()
_TAKERS: dict[str, tuple[str, ...]] = {"scale": ("fit", "effect"), "terms": ("coefficients", "partial")}
_TAKERS |= dict.fromkeys(("of", "by", "at"), ("effect",))


def plot(diagnosis: Diagnosis, kind: str, ax: Axes | None = None, options: PlotOptions = NO_OPTIONS) -> Figure:
    """On one given axes, a kind of several panels shows its first."""
    _require_suited(kind, options)
    found = drawings(diagnosis, kind, options)
    if ax is not None:
        if kind == "diagnostics":
            raise ModelError("The panel has several plots, so it cannot go on one axes.")
        found[0](ax)
        return cast("Figure", ax.get_figure(root=True))
    size = (4.3, 3.1) if kind == "effect" else (3.5, 2.9)
    figure, axes = panels(len(found), 2 if len(found) in (2, 4) or kind == "effect" else 3, size)
    for draw, own in zip(found, axes, strict=True):
        draw(own)
    if kind in ("fit", "coefficients", "bland-altman"):
        figure.set_size_inches(7.2, 1.3 + 0.3 * len(axes[0].get_yticks()) if axes[0].yaxis_inverted() else 4.4)
    return figure


def _require_suited(kind: str, options: PlotOptions) -> None:
    require_choice("kind", kind, get_args(PlotKind.__value__))
    require_level(options.level)
    if options.scale is not None:
        require_choice("scale", options.scale, ("original", "model"))
    for name, kinds in _TAKERS.items():
        if getattr(options, name) is not None and kind not in kinds:
            raise SuoraError(Option(name), f" goes with the plot {listing(list(map(quoted, kinds)), last='or')}.")


def drawings(diagnosis: Diagnosis, kind: str, options: PlotOptions = NO_OPTIONS) -> list[Drawing]:
    model = diagnosis.model
    if kind == "coefficients":
        return [_coefficients(model.estimate, options)]
    model.passes("This plot")
    if model.estimate.stages and kind in ("partial", "influence"):
        model.estimate.require_plain("This plot")
    if kind == "effect":
        return _effects(model, options)
    if kind == "fit":
        points = Points(model, diagnosis.survey, "model") if options.scale == "model" else diagnosis.points
        return [partial(_fit, points=points, options=options)]
    points = diagnosis.points
    if kind == "bland-altman":
        return [partial(draw_agreement, points=points, level=options.level)]
    if kind == "partial":
        columns = terms.shown_columns(model.estimate, MOST_PANELS, options.terms)[: 3 * MOST_PANELS]
        return [partial(terms.draw_partial, points=points, column=j) for j in columns]
    return _of_residuals(points, kind, options.level)


def _of_residuals(points: Points, kind: str, level: float) -> list[Drawing]:
    if kind not in ("residuals", "order") and not points.survey.scale.sigma > 0:
        raise ModelError("This fit has no scatter, so there are no standardised residuals to plot.")
    if kind == "residuals":
        axes = [None, *points.numbers, *points.categories][:MOST_PANELS]
        return [partial(residuals.draw_residuals, points=points, against=against) for against in axes]
    single = {
        "order": residuals.draw_order,
        "qq": residuals.draw_qq,
        "scale": residuals.draw_scale,
        "influence": residuals.draw_influence,
    }
    if kind != "diagnostics":
        return [partial(single.get(kind, residuals.draw_histogram), points=points)]
    panel = (residuals.draw_residuals, *single.values())
    return [partial(_small_fit, points=points, level=level), *(partial(draw, points=points) for draw in panel)]


def _fit(ax: Axes, points: Points, options: PlotOptions) -> None:
    if options.scale is None and points.is_power_law and has_curve(points):
        make_logarithmic(ax, points.abscissa.values, points.response.values)
    draw_fit(ax, points, options.level, options.residuals)


def _coefficients(estimate: Estimate, options: PlotOptions) -> Drawing:
    columns = terms.shown_columns(estimate, terms.MOST_TERMS, options.terms)
    if options.terms and (course := terms.course_of(estimate, columns)):
        return partial(terms.draw_course, estimate=estimate, columns=columns, course=course, level=options.level)
    return partial(
        terms.draw_coefficients, estimate=estimate, columns=columns[: 4 * terms.MOST_TERMS], level=options.level
    )


def _effects(model: Model, options: PlotOptions) -> list[Drawing]:
    """Unless one is named, a panel for each variable, by any that it interacts with."""
    variables = Variables(model.design, options.at)
    scale = "model" if model.estimate.absorption else options.scale or "original"
    held = {*variables.held_levels, *variables.held_numbers, *variables.find_all(options.by)}
    names = [options.of] if options.of else [name for name in variables.names if name not in held][:MOST_PANELS]
    if not names:
        raise ModelError("The model has no variable whose effect could be drawn.")

    def lines_by(name: str) -> str | None:
        if options.by or options.of:
            return options.by or None
        other = partner(model, name)
        return None if other in held else other

    profiles = (profile(model, name, lines_by(name), options.at, scale, options.level) for name in names)
    known = [own for own in profiles if any(np.isfinite(trace["estimate"]).any() for trace in own.traces.values())]
    if not known:
        raise ModelError("There is nothing to draw: these means need combinations of levels that the rows lack.")
    return [partial(draw_effect, profile=own, model=model, scale=scale, level=options.level) for own in known]


def _small_fit(ax: Axes, points: Points, level: float, title: str = "Fit") -> None:
    draw_fit(ax, points, level, keyed=False)
    ax.set_title(label(title, 36), parse_math=False, loc="left", fontsize=10)


def small_multiples(models: Mapping[str, Diagnosis], level: float, total: int, is_narrow: bool = False) -> Figure:
    """On shared axes, so that the groups can be compared."""
    columns = 2 if len(models) == 4 or is_narrow else 3 if len(models) < 10 else 4
    figure, axes = panels(len(models), columns, (2.0, 2.0) if is_narrow else (3.0, 2.5))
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
