"""The whole story of a fit, the findings first. The report and the local page both tell it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.figure import Figure
lazy import polars as pl

from suora.diagnostics.check import Check
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.points import Points
from suora.errors import ModelError
from suora.inference.profiles import partner
from suora.inference.variables import Variables
from suora.model.covariance import Classical
from suora.model.model import Model
from suora.render import summary
from suora.render.elements import Element, Finding, Grid, Text, notes
from suora.render.grids import grid_of
from suora.render.groups import group_tables, slopes_sentence
from suora.render.plots import canvas, figures
from suora.render.plots.fit import has_curve, has_means
from suora.render.sentences import equation, findings
from suora.render.tables import anova_grid, coefficient_grid, table_notes, term_tests
from suora.render.verdicts import TITLES, brief_verdicts
from suora.wording import listing, percent

UNUSUAL_ROWS, MOST_EFFECTS = 8, 6
_OF_RESIDUALS = {
    "residuals": "What the model misses, against what it predicts. An even band is good; a curve or a funnel is not.",
    "qq": "If the errors are normal, the points follow the line, mostly within the shaded envelope.",
    "order": "The same misses in the order of the rows. Long runs above or below zero mean that rows are related.",
    "influence": "Rows far to the right have unusual predictors. One beyond a dashed line changes the fit much.",
    "histogram": "How large the misses are, beside the bell curve of normal errors.",
}


class Picture(NamedTuple):
    name: str
    caption: str
    draw: Callable[[bool], Figure]
    """Given whether it is for a phone or a small panel."""


class Unusual(NamedTuple):
    grid: Grid
    lines: list[int]


@dataclass
class Story:
    title: str
    findings: list[str]
    checks: Sequence[Check]
    estimates: list[Element]
    pictures: list[Picture]
    notes: Sequence[str]
    methods: str
    details: list[Element] = field(default_factory=list)
    diagnostics: list[Picture] = field(default_factory=list)
    unusual: Unusual | None = None

    @property
    def status(self) -> Finding:
        for verdict, lead in (
            ("problem", "Read with care: the checks found a problem with"),
            ("doubtful", "The checks have doubts about"),
        ):
            if names := [TITLES[check.name].lower() for check in self.checks if check.verdict == verdict]:
                return Finding(verdict, "", f"{lead} {listing(names)}.")
        return cast("Finding", brief_verdicts(self.checks)[0])


def story_of(diagnosis: Diagnosis, checks: Sequence[Check], level: float) -> Story:
    model, estimate, formula = diagnosis.model, diagnosis.model.estimate, diagnosis.model.design.formula
    details: list[Element] = [Text(equation(estimate), "strong"), Text(summary.overview(estimate))]
    details += [anova_grid(estimate)] if summary.has_anova(estimate) else []
    said = [*summary.design_notes(estimate), *summary.method_notes(estimate), *summary.wald_note(estimate)]
    return Story(
        f"{formula.response.label} against {listing(formula.predictors, 4) or 'its mean'}",
        findings(model, level, with_p=True),
        checks,
        [coefficient_grid(estimate, level), *term_tests(estimate), *notes(table_notes(estimate))],
        [_of_fit(diagnosis, level), *_of_effects(diagnosis, level)],
        model.notes or [f"All {estimate.n:,} rows were used as they stand."],
        _methods(model, level),
        details + notes(said),
        _of_residuals(diagnosis),
        _unusual(diagnosis.points, checks),
    )


def story_of_groups(
    model: Model, keys: pl.DataFrame, checks: Sequence[Check], shown: Mapping[str, Diagnosis], level: float
) -> Story:
    caption = "Each group's rows with its own fit, on shared axes."
    picture = Picture(
        "groups", caption, lambda is_narrow: figures.small_multiples(shown, level, keys.height, is_narrow)
    )
    return Story(
        f"{model.design.formula.code}, by {listing(model.design.by)}",
        slopes_sentence(model.estimate),
        checks,
        [*group_tables(model, keys, 500, level), *notes(summary.method_notes(model.estimate))],
        [picture],
        model.notes or ["All rows were used as they stand."],
        f"For each of {keys.height:,} groups: {_methods(model, level)}",
    )


def _drawn(draw: figures.Drawing, is_narrow: bool) -> Figure:
    figure = canvas.new_figure(*((3.9, 3.1) if is_narrow else (7.2, 4.2)))
    draw(figure.subplots())
    return canvas.narrowed(figure) if is_narrow else figure


def _of_fit(diagnosis: Diagnosis, level: float) -> Picture:
    points = diagnosis.points
    if has_curve(points):
        caption = "Dots are rows. The darker band is how sure the fit is, and any paler one where new rows fall."
    elif has_means(points):
        caption = "Each dot is a row. Beside each level is its fitted value with its interval."
    else:
        caption = "Each row as observed, against what the model predicts. The nearer the line, the better the fit."
    return Picture("fit", caption, partial(_drawn, figures.drawings(diagnosis, "fit", figures.PlotOptions(level))[0]))


def _of_effects(diagnosis: Diagnosis, level: float) -> list[Picture]:
    """Where the plot of the fit cannot show them."""
    model, names = diagnosis.model, Variables(diagnosis.model.design).names
    is_weak = model.estimate.stages and model.estimate.stages.is_weak
    if has_curve(diagnosis.points) or len(model.design.inputs) < 2 or is_weak:
        return []
    pictures = []
    for k, name in enumerate(names[:MOST_EFFECTS]):
        with suppress(ModelError):
            options = figures.PlotOptions(level, of=name, by=partner(model, name))
            draw = partial(_drawn, figures.drawings(diagnosis, "effect", options)[0])
            caption = f"How the fit changes with {name} while the other variables stay fixed."
            pictures.append(Picture(f"effect-{k + 1}", caption, draw))
    return pictures


def _of_residuals(diagnosis: Diagnosis) -> list[Picture]:
    estimate = diagnosis.model.estimate
    kinds = ("residuals", "qq", "order", "influence" if estimate.has_leverages and not estimate.method else "histogram")
    return [
        Picture(kind, _OF_RESIDUALS[kind], partial(_drawn, figures.drawings(diagnosis, kind)[0]))
        for kind in (kinds if diagnosis.survey.scale.sigma > 0 else ())
    ]


def _unusual(points: Points, checks: Sequence[Check]) -> Unusual | None:
    """Those that a verdict names, then those that move least squares most, or that another method misses most."""
    measures, rows, design = points.measures, points.rows, points.model.design
    has_cook = points.model.estimate.has_leverages and not points.model.estimate.method
    scores = measures["cooks_d"] if has_cook else np.abs(rows.weighted(rows.residual))
    is_named = np.isin(rows.positions, [row for check in checks for row in check.rows])
    labels = points.labels(np.where(is_named, 1e300, scores), 0, int(np.clip(is_named.sum(), 3, UNUSUAL_ROWS)))
    if not labels or not points.survey.scale.sigma > 0:
        return None
    top = np.array(list(labels), np.intp)
    block, shown = rows.used.take(top), (*design.predictors[:4], *design.formula.response.variables)
    # The space keeps a variable apart from a measure of the same name.
    cells: dict[str, Any] = {f" {name}": block.columns[name] for name in shown}
    headings = {"place": design.label or (block.origin.noun.capitalize() if block.origin else "Row")}
    headings |= {key: key[1:] for key in cells} | {"fitted": "Fitted"}
    if has_cook:
        headings |= {"std_residual": "Std. residual", "leverage": "Leverage", "cooks_d": "Cook's distance"}
    cells |= {name: values[top] for name, values in measures.items()}
    cells |= {"place": list(labels.values()), "fitted": points.fitted[top]}
    return Unusual(grid_of(cells, headings), block.line_numbers.tolist())


def _methods(model: Model, level: float) -> str:
    estimate, design = model.estimate, model.design
    estimator = (
        estimate.method.label
        if estimate.method
        else f"{'weighted' if design.is_weighted else 'ordinary'} least squares"
    )
    errors = estimate.covariance.label
    if design.is_weighted and isinstance(estimate.covariance, Classical):
        errors = "classical, assuming independent errors whose variances are inversely proportional to the weights"
    checked = "A problem was reported where a repair raised the likelihood beyond chance, at p < 0.002."
    sentences = [
        f"The model {design.formula.code} was fitted to {int(np.sum(estimate.n)):,} rows by {estimator}.",
        f"The weights were {design.weights.label}." if design.weights else "",
        f"Standard errors: {errors}. Tests are two-sided and intervals are at {percent(level)}.",
        "The residuals were checked for curvature, unequal spread, dependence, outliers and influence.",
        checked if design.formula.is_plain else "",
    ]
    return " ".join(filter(None, sentences))
