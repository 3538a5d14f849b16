"""A fit as a person reads it."""

import math
from collections.abc import Mapping

from suora.inference import statistics
from suora.model.covariance import Classical
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.render.elements import Element, Text, notes
from suora.render.sentences import equation, f_phrase, findings
from suora.render.tables import anova_grid, coefficient_grid, table_notes, term_tests
from suora.wording import brief, figure, listing


def summary(model: Model, level: float, alternative: str, null: Mapping[str, float] | None) -> list[Element]:
    estimate = model.estimate
    parts: list[Element] = [Text(equation(estimate), "strong"), coefficient_grid(estimate, level, alternative, null)]
    if has_anova(estimate):
        parts.append(anova_grid(estimate))
    parts += [*term_tests(estimate), Text(overview(estimate))]
    parts += [Text(sentence, "point") for sentence in findings(model, level)]
    said = [*table_notes(estimate), *_tests_note(alternative, null), *design_notes(estimate), *method_notes(estimate)]
    return parts + notes([*said, *wald_note(estimate), *model.notes])


def has_anova(estimate: Estimate) -> bool:
    return not (estimate.method or estimate.absorption)


def wald_note(estimate: Estimate) -> list[str]:
    if not has_anova(estimate) or isinstance(estimate.covariance, Classical) or not estimate.overall_df > 0:
        return []
    return [f"F is a Wald test under those errors, with {round(estimate.overall_df, 1):,} denominator df."]


def r2_text(value: float) -> str:
    """Never rounded up to 1."""
    digits = next((k for k in range(3, 12) if round(value, k - 1) < 1 or not value < 1), 3)
    return f"{value:.{digits}f}" if value == value else "undefined"


def r2_phrase(estimate: Estimate) -> str:
    return f"R² = {r2_text(statistics.r2(estimate))}{'' if estimate.is_centred else ' (uncentred)'}"


def _tests_note(alternative: str, null: Mapping[str, float] | None) -> list[str]:
    found = [f"The test of {term} is against {brief(value)}." for term, value in (null or {}).items()]
    if alternative != "two-sided":
        found.append(f"p-values are one-sided ({alternative}); intervals are two-sided.")
    return found


def overview(estimate: Estimate) -> str:
    figures = [f"n = {estimate.n:,}"]
    if not estimate.method and estimate.is_line and estimate.intercept and not estimate.design.factors:
        r = statistics.r(estimate)
        figures.append(f"r = {'-' * (r < 0)}{r2_text(abs(r))}")
    if not estimate.method:
        figures.append(r2_phrase(estimate))
        figures.append(f"adjusted R² = {r2_text(statistics.adj_r2(estimate))}")
    if not estimate.method and estimate.absorption:
        figures.append(f"within R² = {r2_text(statistics.r2_within(estimate))}")
    if not math.isnan(estimate.sigma):
        name = "robust scale" if estimate.method and not estimate.stages else "residual SD"
        figures.append(f"{name} = {figure(estimate.sigma)}")
    return ", ".join(figures)


def method_notes(estimate: Estimate) -> list[str]:
    weights = estimate.design.weights
    found = [f"{estimate.method.label}."] if estimate.method else []
    if estimate.design.is_weighted:
        found.append(
            f"Weighted by {weights.label if weights else 'the weights given'}; the residual SD is that of weight 1."
        )
    covariance = estimate.covariance
    return found if isinstance(covariance, Classical) else [*found, f"Standard errors: {covariance.label}."]


def design_notes(estimate: Estimate) -> list[str]:
    factors = [f"{own.name} ({len(own.labels):,} levels)" for own in estimate.absorbed_factors]
    found = [f"Absorbed: {listing(factors)}."] * bool(factors)
    names = listing([":".join(node.label for node in term) for term in estimate.design.formula.instruments])
    for column, test in estimate.stages.first.items() if estimate.stages else ():
        strength = f_phrase(test.statistic, test.df, test.df_resid)
        found.append(f"{column} is instrumented by {names}: first-stage {strength}.")
    return found
