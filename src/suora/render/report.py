"""One HTML file that tells the whole story of a fit, and needs no network."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from suora import __version__
from suora.diagnostics.points import Points
from suora.diagnostics.verdicts import Check
from suora.errors import listing
from suora.formula.functions import LEARNT
from suora.inference.curve import sole_variable
from suora.inference.prediction import Predictor
from suora.model.model import Model
from suora.output import replacing, require_extension
from suora.render import summary
from suora.render.document import Part, Text
from suora.render.grids import grid_of
from suora.render.html import to_html
from suora.render.plots import canvas, figures
from suora.render.sentences import equation, findings
from suora.wording import percent

UNUSUAL_ROWS = 8
_TEMPLATES = Environment(loader=PackageLoader("suora.render"), autoescape=True, undefined=StrictUndefined)


def image(figure: Figure) -> str:
    content = canvas.to_bytes(figure, "svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


def page(
    title: str, lead: Sequence[str], picture: str, sections: Mapping[str, Sequence[Part]], command: str, **more: Any
) -> str:
    written = {heading: Markup(to_html(parts)) for heading, parts in sections.items() if parts}
    context: dict[str, Any] = {"panels": [], "calculator": None, "equation": "", "overview": "", "status": None} | more
    template = _TEMPLATES.get_template("report.html")
    return template.render(
        context, title=title, lead=lead, picture=picture, sections=written, command=command, version=__version__
    )


def write(content: str, path: str | os.PathLike[str], model: Model) -> None:
    require_extension(path, ".html")
    with replacing(path, model.source) as file:
        file.write(content.encode())


def report(model: Model, checks: Sequence[Check], command: str, level: float, title: str | None) -> str:
    points, formula = Points(model), model.design.plan.spec.formula
    figure = figures.plot(model, "fit", level=level)
    picture = image(figure)
    tables: list[Part] = [summary.coefficient_grid(model, level)]
    if not model.method:
        tables += [
            summary.anova_grid(model),
            *([summary.anova_grid(model, "marginal")] if 1 < len(formula.terms) <= 40 else []),
        ]
    sections: dict[str, list[Part]] = {
        "Can the model be trusted?": summary.full_verdicts(checks),
        "Estimates": tables,
        "Unusual rows": _unusual(points, checks),
        "Data": list(map(Text, model.notes)) or [Text(f"All {model.solution.n:,} rows were used as they stand.")],
        "Methods": [Text(_methods(model, level))],
    }
    problems = [summary.TITLES[check.name].lower() for check in checks if check.verdict == "problem"]
    return page(
        title or f"{formula.response.label} against {listing(formula.predictors, 4) or 'its mean'}",
        findings(model, level), picture, sections, command,
        equation=equation(model), overview=summary.overview(model), panels=_panels(model),
        calculator=_calculator(model, figure, level),
        status=f"Read with care: the checks found a problem with {listing(problems)}." if problems else None,
    )  # fmt: skip


def _panels(model: Model) -> list[str]:
    if not Points(model).survey.scale.sigma > 0:
        return []
    pictures = []
    for kind in ("residuals", "qq", "order", "influence"):
        figure = canvas.new_figure(4.2, 3.1)
        figures.drawings(model, kind)[0](figure.subplots())
        pictures.append(image(figure))
    return pictures


def _unusual(points: Points, checks: Sequence[Check]) -> list[Part]:
    """Those that a verdict names, then those with the largest Cook's distance."""
    measures, rows = points.measures, points.rows
    if np.isnan(measures["cooks_d"]).all():
        return []
    is_named = np.isin(rows.positions, [row for check in checks for row in check.rows])
    labels = points.labels(
        np.where(is_named, 1e300, measures["cooks_d"]), 0, int(np.clip(is_named.sum(), 3, UNUSUAL_ROWS))
    )
    top, spec = np.array(list(labels), np.intp), points.model.design.plan.spec
    origin = rows.used.origin
    given = rows.used.take(top).columns
    cells: dict[str, Any] = {
        f" {name}": given[name] for name in (*spec.predictors[:4], *spec.formula.response.variables)
    }
    headings = {"place": origin.noun.capitalize() if origin else "Row", **{key: key[1:] for key in cells}}
    headings |= {
        "fitted": "Fitted",
        "std_residual": "Std. residual",
        "leverage": "Leverage",
        "cooks_d": "Cook's distance",
    }
    cells |= {name: values[top] for name, values in measures.items()} | {
        "place": list(labels.values()),
        "fitted": points.fitted[top],
    }
    return [Text("The rows that matter most to the fit."), grid_of(cells, headings)]


def _methods(model: Model, level: float) -> str:
    formula = model.design.plan.spec.formula
    estimator = (
        model.method.label
        if model.method
        else f"{'weighted' if model.design.is_weighted else 'ordinary'} least squares"
    )
    weights = model.design.plan.spec.weights
    errors = model.errors.label if model.errors else "classical, assuming independent errors of equal variance"
    sentences = [
        f"The model {formula.code} was fitted to {model.solution.n:,} rows by {estimator}.",
        f"The weights were {weights.label}." if weights else "",
        f"Standard errors: {errors}. Tests are two-sided and intervals are at {percent(level)}.",
        "The least-squares residuals were checked for curvature, unequal spread, serial correlation, non-normality, "
        "outliers and influence; a problem was reported where both p < 0.01 and the size of the departure mattered.",
    ]
    return " ".join(filter(None, sentences))


def _calculator(model: Model, figure: Figure, level: float) -> dict[str, Any] | None:
    """All that the page needs to predict as `predict` does."""
    name, plan, solution = sole_variable(model), model.design.plan, model.solution
    if (
        name is None
        or plan.factors
        or solution.aliased.any()
        or not model.df_resid
        or any(n.is_logical for t in plan.vectors for f in t for n in f.walk())
    ):
        return None
    weights = plan.spec.weights if plan.spec.weights and plan.spec.weights.variables == (name,) else None
    predictor, ax = Predictor(model, level, "original", weights), figure.axes[0]
    low, high = float(predictor.extent.low[0]), float(predictor.extent.high[0])
    root = model.root(solution.inverse)
    if not np.isfinite(root).all():
        return None
    is_date = plan.kinds[name] == "date"
    learnt = {node: model.design.learnt[node.code] for node in plan.learnt}

    def tree(node: Any) -> list[Any]:
        constants = [["number", value] for value in learnt[node]] if node.calls(*LEARNT) else []
        return [node.op, node.value] if not node.args else [node.value or node.op, *map(tree, node.args), *constants]

    return {
        "name": name,
        "response": plan.spec.formula.response.variables[0] if predictor.undoes else model.response.node.label,
        "level": percent(level),
        "is_date": is_date,
        "model": {
            "terms": [[]] * model.intercept + [[tree(node) for node in term] for term in plan.vectors[:-1]],
            "shift": solution.shift[model.design.layout.coding.vector].tolist(),
            "coef": solution.inverse[:-1, -1].tolist(),
            "root": root.tolist(),
            "t": float(predictor.t),
            "variance": None if predictor.no_scatter else model.sigma**2,
            "weights": weights and tree(weights),
            "response": tree(model.response.node) if predictor.undoes else None,
            "range": [low, high],
            "isDate": is_date,
            "axis": {"limits": ax.get_xlim(), "box": list(ax.get_position().extents)},
        },
    }
