"""Plots of single terms: partial regressions, and the coefficients with their intervals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from suora.core.types import Vector
from suora.diagnostics.points import Points
from suora.errors import ModelError
from suora.formula.syntax import Node
from suora.inference.variables import Names
from suora.model.estimate import Estimate
from suora.render.plots.canvas import BLUE, GREY, dress, label, name_rows, scatter
from suora.wording import figure, percent, quoted, suggestion

MOST_TERMS = 40


def shown_columns(estimate: Estimate, most: int, terms: Names = None) -> list[int]:
    """Those named, by their own names or their terms'. Otherwise all, but the intercept only if it is alone."""
    columns = [int(j) for j in np.flatnonzero(~estimate.aliased & ~estimate.is_arbitrary)]
    if terms is None:
        columns = [j for j in columns if j >= estimate.intercept] or columns
    else:
        columns = [
            j for name in ([terms] if isinstance(terms, str) else terms) for j in _named(name, estimate) if j in columns
        ]
    if not columns:
        raise ModelError("There is no identified coefficient to draw.")
    return columns if terms else columns[:most]


def _named(name: str, estimate: Estimate) -> list[int]:
    """A variable stands for the terms that it is in."""
    schema = estimate.design.schema
    if name in schema.term_names:
        owners = [schema.term_names.index(name)]
    elif name in estimate.terms:
        return [estimate.terms.index(name)]
    else:
        spelt = (":".join(node.label for node in term) for term in schema.terms)
        owners = [
            k
            for k, (term, own) in enumerate(zip(schema.terms, spelt, strict=True))
            if own == name or any(name in node.variables for node in term)
        ]
    if not owners:
        raise ModelError(f"There is no term {quoted(name)}. {suggestion(name, schema.term_names, 'terms')}")
    return list(np.flatnonzero(np.isin(schema.term, owners)).tolist())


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


def draw_coefficients(ax: Axes, estimate: Estimate, columns: list[int], level: float) -> None:
    low, high = estimate.coefficients.interval(level)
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


def course_of(estimate: Estimate, columns: list[int]) -> tuple[Node, Vector] | None:
    """If the columns differ only in the level of one category, and those are numbers: it, and all its numbers."""
    design, schema = estimate.design, estimate.design.schema
    held = [schema.levels[j] for j in columns]
    varying = [node for node in held[0] if len({own.get(node) for own in held}) > 1]
    if len(set(schema.term[columns])) > 1 or len(varying) != 1:
        return None
    try:
        return varying[0], np.array((design.levels or ())[design.factors.index(varying[0])], float)
    except ValueError:
        return None


def draw_course(ax: Axes, estimate: Estimate, columns: list[int], course: tuple[Node, Vector], level: float) -> None:
    """As in an event study: in the order of the levels, with the baseline at zero."""
    (node, numbers), schema, (low, high) = course, estimate.design.schema, estimate.coefficients.interval(level)
    x = np.array([schema.levels[j][node] for j in columns], float)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.vlines(x, low[columns], high[columns], color=BLUE, linewidth=1.8)
    ax.scatter(x, estimate.coef[columns], 30, BLUE, zorder=3)
    if numbers[0] not in x:
        ax.scatter(numbers[0], 0, 30, "white", edgecolors=BLUE, zorder=3)
    title = f"{schema.term_names[schema.term[columns[0]]]}, with {percent(level)} intervals"
    dress(ax, node.variables[0], f"Change in {estimate.design.response.node.label}", title)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
