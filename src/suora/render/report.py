"""One HTML file that tells the whole story of a fit, and needs no network."""

import base64
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from suora import __version__
from suora.diagnostics.check import Check
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.points import Points
from suora.formula.syntax import Node
from suora.inference.prediction import Predictor
from suora.model.bare import bare_curve
from suora.model.model import Model
from suora.output import replacing, require_extension
from suora.render import summary
from suora.render.elements import Element, Text
from suora.render.grids import grid_of
from suora.render.groups import group_tables, slopes_sentence
from suora.render.html import to_html
from suora.render.plots import canvas, figures
from suora.render.sentences import equation, findings
from suora.render.tables import anova_grid, coefficient_grid
from suora.render.verdicts import TITLES, full_verdicts
from suora.wording import listing, percent

UNUSUAL_ROWS = 8
_TEMPLATES = Environment(loader=PackageLoader("suora.render"), autoescape=True, undefined=StrictUndefined)


def image(figure: Figure) -> str:
    content = canvas.to_bytes(figure, "svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content).decode()


def page(
    title: str, lead: Sequence[str], picture: str, sections: Mapping[str, Sequence[Element]], command: str, **more: Any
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


def report(diagnosis: Diagnosis, checks: Sequence[Check], command: str, level: float, title: str | None) -> str:
    model, points, formula = diagnosis.model, diagnosis.points, diagnosis.model.design.formula
    figure = figures.plot(diagnosis, "fit", options=figures.PlotOptions(level, scale="original"))
    picture = image(figure)
    tables: list[Element] = [coefficient_grid(model.estimate, level)]
    if not model.estimate.method:
        tables += [
            anova_grid(model.estimate),
            *([anova_grid(model.estimate, "marginal")] if 1 < len(formula.terms) <= 40 else []),
        ]
    sections: dict[str, list[Element]] = {
        "Can the model be trusted?": full_verdicts(checks),
        "Estimates": tables,
        "Unusual rows": _unusual(points, checks),
        "Data": list(map(Text, model.notes)) or [Text(f"All {model.estimate.n:,} rows were used as they stand.")],
        "Methods": [Text(_methods(model, level))],
    }
    problems = [TITLES[check.name].lower() for check in checks if check.verdict == "problem"]
    return page(
        title or f"{formula.response.label} against {listing(formula.predictors, 4) or 'its mean'}",
        findings(model, level), picture, sections, command,
        equation=equation(model.estimate), overview=summary.overview(model.estimate), panels=_panels(diagnosis),
        calculator=_calculator(model, figure, level),
        status=f"Read with care: the checks found a problem with {listing(problems)}." if problems else None,
    )  # fmt: skip


def _panels(diagnosis: Diagnosis) -> list[str]:
    if not diagnosis.survey.scale.sigma > 0:
        return []
    pictures = []
    for kind in ("residuals", "qq", "order", "histogram" if diagnosis.model.estimate.stages else "influence"):
        figure = canvas.new_figure(4.2, 3.1)
        figures.drawings(diagnosis, kind)[0](figure.subplots())
        pictures.append(image(figure))
    return pictures


def _unusual(points: Points, checks: Sequence[Check]) -> list[Element]:
    """Those that a verdict names, then those with the largest Cook's distance."""
    measures, rows = points.measures, points.rows
    if np.isnan(measures["cooks_d"]).all():
        return []
    is_named = np.isin(rows.positions, [row for check in checks for row in check.rows])
    labels = points.labels(
        np.where(is_named, 1e300, measures["cooks_d"]), 0, int(np.clip(is_named.sum(), 3, UNUSUAL_ROWS))
    )
    top, design = np.array(list(labels), np.intp), points.model.design
    origin = rows.used.origin
    given = rows.used.take(top).columns
    cells: dict[str, Any] = {
        f" {name}": given[name] for name in (*design.predictors[:4], *design.formula.response.variables)
    }
    headings = {
        "place": design.label or (origin.noun.capitalize() if origin else "Row"),
        **{key: key[1:] for key in cells},
    }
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
    formula = model.design.formula
    estimator = (
        model.estimate.method.label
        if model.estimate.method
        else f"{'weighted' if model.design.is_weighted else 'ordinary'} least squares"
    )
    weights = model.design.weights
    errors = model.estimate.covariance.label
    sentences = [
        f"The model {formula.code} was fitted to {model.estimate.n:,} rows by {estimator}.",
        f"The weights were {weights.label}." if weights else "",
        f"Standard errors: {errors}. Tests are two-sided and intervals are at {percent(level)}.",
        "The residuals were checked for curvature, unequal spread, serial correlation, non-normality, outliers and "
        "influence. A problem was reported where a repair raised the likelihood beyond chance, at p < 0.002.",
    ]
    return " ".join(filter(None, sentences))


def _calculator(model: Model, figure: Figure, level: float) -> dict[str, Any] | None:
    """All that the page needs to predict as `predict` does."""
    design, name, curve = model.design, model.design.sole_variable, bare_curve(model.estimate, level)
    if name is None or curve is None:
        return None
    weights = design.weights if design.weights and design.weights.variables == (name,) else None
    predictor, ax = Predictor(model, level, "original", weights), figure.axes[0]
    is_date = design.kinds[name] == "date"

    def tree(node: Node) -> list[Any]:
        constants = [["number", value] for value in design.learnt.get(node.code, ())]
        return [node.op, node.value] if not node.args else [node.value or node.op, *map(tree, node.args), *constants]

    return {
        "name": name,
        "response": design.response.column if predictor.undoes else design.response.node.label,
        "level": percent(level),
        "is_date": is_date,
        "model": curve
        | {
            "terms": [[]] * model.estimate.intercept + [list(map(tree, term)) for term in design.formula.terms],
            "variance": None if predictor.no_scatter else model.estimate.sigma**2,
            "weights": weights and tree(weights),
            "response": tree(design.response.node) if predictor.undoes else None,
            "range": [float(model.extent.low[0]), float(model.extent.high[0])],
            "isDate": is_date,
            "axis": {"limits": ax.get_xlim(), "box": list(ax.get_position().extents)},
        },
    }


def group_report(
    model: Model,
    keys: pl.DataFrame,
    checks: Sequence[Check],
    figure: Figure,
    command: str,
    level: float,
    title: str | None,
) -> str:
    sections: dict[str, list[Element]] = {
        "Estimates": group_tables(model, keys, 500, level),
        "Can the models be trusted?": full_verdicts(checks),
        "Data": list(map(Text, model.notes)),
    }
    title = title or f"{model.design.formula.code}, by {listing(model.design.by)}"
    return page(title, slopes_sentence(model.estimate), image(figure), sections, command)
