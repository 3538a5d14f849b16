"""The seven verdicts, in words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from suora.core.parallel import serial_blas
from suora.core.types import Index
from suora.data.block import places
from suora.diagnostics import remedies
from suora.diagnostics.collinearity import inflation
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.examination import Examination
from suora.diagnostics.patterns import Pattern
from suora.diagnostics.remedies import Cure, Remedy
from suora.diagnostics.survey import UNUSUAL
from suora.diagnostics.tests import bonferroni
from suora.estimators.registry import ESTIMATORS
from suora.formula.syntax import Formula
from suora.model.covariance import Classical
from suora.model.model import Model
from suora.wording import figure, listing, p_phrase

CHECK_NAMES = ("linearity", "constant_variance", "normality", "independence", "outliers", "influence", "collinearity")
LEAST_DF, ENOUGH_DF = 3, 8
"""With fewer degrees of freedom than these, no fault can show; or none can be ruled out."""
LARGE_VIF = 10
SYMPTOM = "What shows here goes away with the remedy for the other problem."
UNJUDGED = "Extreme rows cannot be judged until the other problem is mended."


@dataclass(frozen=True)
class Check:
    """One verdict with its evidence.

    Examples:
        >>> suora.fit("bmi ~ steps", "examples/health.csv").check()["linearity"].verdict
        'ok'
    """

    name: str
    verdict: Literal["ok", "problem", "not applicable"]
    message: str
    suggestion: str = ""
    """The advice in words."""
    rows: tuple[int, ...] = ()
    """The positions of the rows concerned, from 0."""
    remedy: Remedy = field(default_factory=dict)
    """The advice as arguments of `Fit.refit`."""
    command: str = ""
    """The same, as the user would type it."""

    @property
    def advice(self) -> str:
        """The suggestion, and then the command to try."""
        return f"{self.suggestion} Try: {self.command}".strip() if self.command else self.suggestion


def verdicts(diagnosis: Diagnosis, command: Callable[[Remedy], str]) -> list[Check]:
    """The likeliest cause first. `command` spells a remedy for the user to run."""
    model, plain = diagnosis.model, diagnosis.model.baseline
    model.passes("check()")
    if plain.estimate.df_resid < LEAST_DF or plain.estimate.is_perfect:
        reason = (
            "There are too few rows to judge."
            if plain.estimate.df_resid < LEAST_DF
            else "There is no scatter to judge."
        )
        checks = [Check(name, "not applicable", reason) for name in CHECK_NAMES[:-1]]
    else:
        with serial_blas(), np.errstate(all="ignore"):
            checks = _Judge(Examination(plain, diagnosis.baseline.survey), model).in_order()
    checks.append(_collinearity(plain))
    return [replace(c, command=command(c.remedy)) if c.remedy else c for c in checks]


class _Judge:
    def __init__(self, found: Examination, model: Model) -> None:
        self.found, self.model, self.plain = found, model, found.model
        self.method, self.covariance = model.estimate.method, model.estimate.covariance
        self.withstands = self.covariance.withstands | (self.method.withstands if self.method else set())
        self.cured: Examination | None = None
        """What is left after the remedy that has been recommended so far."""

    @property
    def _fits_line(self) -> bool:
        return self.method is not None and ESTIMATORS[self.method.name].needs == "line"

    @property
    def _may_change_method(self) -> bool:
        return not self._fits_line if self.method else isinstance(self.covariance, Classical)

    def _recommend(self, cure: Cure) -> Remedy:
        self.cured = self.cured or cure.after
        return cure.remedy

    def in_order(self) -> list[Check]:
        found = self.found
        rows = [self._outliers(), self._influence()]
        if len(found.influential) and found.survey.measures["leverage"][found.influential[0]] >= 0.5:
            rows.reverse()
        patterns = [self._linearity(), self._variance(), self._independence(), self._normality()]
        is_row_first = len(found.outliers) or not (found.bend.found or found.funnel.found or found.shape.found)
        is_row_first = is_row_first and (len(found.outliers) or not found.serial.found)
        return [self._tempered(check) for check in (rows + patterns if is_row_first else patterns + rows)]

    def _tempered(self, check: Check) -> Check:
        if check.verdict == "ok" and self.plain.estimate.df_resid < ENOUGH_DF:
            return Check(check.name, "not applicable", "There are too few rows to judge.")
        return check

    def _problem(
        self, name: str, seen: str, harm: str, advise: Callable[[], tuple[str, Remedy]], rows: Index | None = None
    ) -> Check:
        positions = () if rows is None else tuple(sorted(self.found.survey.rows.positions[rows].tolist()))
        if name in self.withstands:
            remedy = self.method.label if self.method else f"the {self.covariance.kind} errors"
            return Check(name, "ok", f"{seen}. This is allowed for by {remedy}.", rows=positions)
        advice, remedy_found = advise()
        return Check(name, "problem", f"{seen}, so {harm}.", advice, positions, remedy_found)

    def _clear(self, name: str, pattern: Pattern, absent: str, slight: str) -> Check:
        if np.isnan(pattern.p_value):
            return Check(name, "not applicable", "The residuals are too few, or too alike, to judge.")
        return Check(name, "ok", f"{absent if pattern.p_value >= 0.01 else slight} ({p_phrase(pattern.p_value)}).")

    def _robust_errors(self, vcov: str, otherwise: str) -> tuple[str, Remedy]:
        return (otherwise, {}) if self.method or "independence" in self.withstands else ("", {"vcov": vcov})

    def _robust_line(self, method: str) -> Remedy:
        return {"method": method} if self._may_change_method else {}

    def _linearity(self) -> Check:
        bend = self.found.bend
        if np.isnan(bend.p_value):
            return Check("linearity", "not applicable", "No predictor takes enough values for a bend to show.")
        if not bend.found:
            return self._clear(
                "linearity",
                bend,
                "The residuals show no bend",
                f"A curve explains only {bend.size:.1%} of the residuals",
            )

        def advise() -> tuple[str, Remedy]:
            if cure := remedies.for_bend(self.found) or remedies.for_seasons(self.found):
                return "", self._recommend(cure)
            return "No usual transform straightens it. Look at the residuals for a break or a missing predictor.", {}

        evidence = f"a curve explains {bend.size:.0%} of them ({p_phrase(bend.p_value)})"
        seen = f"The residuals bend along {bend.along}: {evidence}"
        return self._problem("linearity", seen, "predictions are biased", advise)

    def _variance(self) -> Check:
        funnel = self.found.funnel
        if not funnel.found:
            return self._clear(
                "constant_variance", funnel, "The spread is even", f"The spread changes only {funnel.size:.2f}-fold"
            )

        def advise() -> tuple[str, Remedy]:
            if self.cured and not self.cured.funnel.found:
                return "The remedy for the bend mends this too.", {}
            cure = None if self.found.bend.found else remedies.for_funnel(self.found)
            if cure and not ("weights" in cure.remedy and self._fits_line):
                return "", self._recommend(cure)
            return self._robust_errors("HC3", "Transform the response, or weight the rows.")

        seen = f"The spread {funnel.sort} {funnel.along}, about {funnel.size:.1f}-fold ({p_phrase(funnel.p_value)})"
        return self._problem("constant_variance", seen, "errors and intervals are off", advise)

    def _independence(self) -> Check:
        serial, order = self.found.serial, self.plain.design.time or "the rows"
        if self.found.is_sorted_by_response:
            return Check(
                "independence", "not applicable", "The rows are sorted by the response, which hides their real order."
            )
        if not serial.found and self.found.lacks_neighbours:
            return Check("independence", "not applicable", f"So many rows must be sorted by {order} for this check.")
        if not serial.found:
            slight = f"Neighbouring residuals correlate only {serial.size:.2f}"
            return self._clear("independence", serial, f"The residuals are unrelated in the order of {order}", slight)
        if self.cured and not self.cured.serial.found:
            return Check("independence", "not applicable", SYMPTOM)

        def advise() -> tuple[str, Remedy]:
            if cure := remedies.for_seasons(self.found):
                return "They follow the calendar.", self._recommend(cure)
            return "If the rows come in groups, cluster by those.", self._robust_errors("HAC", "")[1]

        seen = (
            f"In the order of {order}, neighbouring residuals correlate {serial.size:.2f} ({p_phrase(serial.p_value)})"
        )
        return self._problem(
            "independence", seen, f"the errors are too {'small' if serial.size > 0 else 'large'}", advise
        )

    def _normality(self) -> Check:
        shape = self.found.shape
        if not shape.found:
            return self._clear(
                "normality", shape, "The residuals look normal", "The residuals are very close to normal"
            )
        if self.cured and not self.cured.shape.found:
            return Check("normality", "not applicable", SYMPTOM)

        def advise() -> tuple[str, Remedy]:
            if "skewed" in shape.sort and (cure := remedies.for_skew(self.found)):
                return "", cure.remedy
            if "clumps" in shape.sort:
                return "Look for a missing category, or a response that takes few values.", {}
            return "", self._robust_line("quantile" if "skewed" in shape.sort else "huber")

        harm = (
            "intervals for new observations are off"
            if self.plain.estimate.df_resid >= 40
            else "p-values and intervals are off"
        )
        return self._problem("normality", f"The residuals are {shape.sort} ({p_phrase(shape.p_value)})", harm, advise)

    def _outliers(self) -> Check:
        found, rows = self.found, self.found.outliers
        sizes = np.abs(found.survey.measures["student_residual"])
        largest, p_value = bonferroni(float(np.nanmax(sizes)), found.survey.n, self.plain.estimate.df_resid)
        if not len(rows):
            if len(found.suspects):
                return Check("outliers", "not applicable", UNJUDGED)
            return Check(
                "outliers", "ok", f"The largest residual is {largest:.1f} standard deviations ({p_phrase(p_value)})."
            )
        size = f"{'up to ' * (len(rows) > 1)}{figure(sizes[rows].max(), 2)}" if largest < 1e6 else "over a million"
        seen = f"{self._places(rows)} {'lies' if len(rows) == 1 else 'lie'} {size} standard deviations from the fit"
        if not found.survey.is_complete and len(rows) >= UNUSUAL:
            seen = f"There are more outliers than can be listed. {seen}"
        advice = "Check for a mistake; leave a row out only if it is one."
        return self._problem("outliers", seen, self._effect(rows), lambda: (advice, self._robust_line("mm")), rows)

    def _influence(self) -> Check:
        found, rows = self.found, self.found.influential
        distance, leverage = found.survey.measures["cooks_d"], found.survey.measures["leverage"]
        if not len(rows):
            return Check(
                "influence",
                "ok",
                f"No row decides the fit: the largest Cook's distance is {figure(np.nanmax(distance), 2)}.",
            )
        if leverage[rows[0]] < 0.5 and set(rows) <= set(found.suspects) - set(found.outliers):
            return Check("influence", "not applicable", UNJUDGED)
        evidence = f"leverage {leverage[rows[0]]:.2f}" + (
            "" if np.isnan(distance[rows[0]]) else f", Cook's distance {figure(distance[rows[0]], 2)}"
        )
        seen = f"{self._places(rows)} largely {'decides' if len(rows) == 1 else 'decide'} the fit ({evidence})"

        def advise() -> tuple[str, Remedy]:
            if found.coefficients_without(rows) is None:
                return "Collect more rows with such values of the predictors.", {}
            return "Report the fit both ways.", {"exclude": found.survey.rows.positions[rows].tolist()}

        return self._problem("influence", seen, self._effect(rows), advise, rows)

    def _places(self, rows: Index) -> str:
        text = places(self.plain.passes().source.locate(np.sort(self.found.survey.rows.positions[rows])))
        return text[0].upper() + text[1:]

    def _effect(self, rows: Index) -> str:
        plain, them = self.plain, "it" if len(rows) == 1 else "them"
        without = self.found.coefficients_without(rows)
        if without is None:
            return f"without {them} the model could not be fitted"
        shifts = np.nan_to_num(np.abs(without - plain.estimate.coef) / plain.estimate.se)
        j = int(np.argmax(shifts[plain.estimate.intercept :])) + plain.estimate.intercept if len(shifts) > 1 else 0
        both = [
            figure(values[j], 3, max(plain.estimate.se[j], abs(without[j] - plain.estimate.coef[j])))
            for values in (plain.estimate.coef, without)
        ]
        term = "the slope" if plain.estimate.is_line else f"the coefficient of {plain.estimate.terms[j]}"
        return f"{term} is {both[0]} with {them} and {both[1]} without"


def _collinearity(model: Model) -> Check:
    """Powers and interactions are bound to correlate with their own variables, so each variable counts once."""
    formula, schema = model.design.formula, model.design.schema
    firsts = {term[0].variables: k for k, term in reversed(list(enumerate(formula.terms))) if len(term) == 1}
    terms = sorted(k for k in firsts.values() if (schema.term == k).any())
    if len(terms) < 2 or not model.estimate.intercept:
        reason = "There is only one predictor." if len(terms) < 2 else "It is measured in models with an intercept."
        return Check("collinearity", "not applicable", reason)
    inflations = inflation(model.estimate, terms) ** (1 / np.bincount(schema.term + 1)[np.array(terms) + 1])
    worst = len(terms) - 1 - int(np.argmax(inflations[::-1]))
    if inflations[worst] < LARGE_VIF:
        return Check("collinearity", "ok", f"The predictors are distinct: the largest VIF is {inflations[worst]:.1f}.")
    names = listing([schema.term_names[k] for k, vif in zip(terms, inflations, strict=True) if vif >= LARGE_VIF], 5)
    size = "exactly" if np.isinf(inflations[worst]) else f"closely (VIF up to {figure(inflations[worst], 2)})"
    message = (
        f"Other predictors track {names} {size}, so the separate effects are uncertain. Predictions do not suffer."
    )
    return Check("collinearity", "problem", message, "", (), {"formula": _without(formula, terms[worst]).code})


def _without(formula: Formula, term: int) -> Formula:
    variables = set(formula.terms[term][0].variables)
    kept = tuple(own for own in formula.terms if not any(set(node.variables) == variables for node in own))
    return formula._replace(terms=kept)
