"""The verdicts on patterns in the residuals: a bend, unequal spread, dependence and shape."""

import math

from suora.diagnostics import remedies
from suora.diagnostics.bends import NO_ROOM_TO_BEND, lack_of_fit
from suora.diagnostics.case import Case
from suora.diagnostics.check import Check
from suora.diagnostics.neighbours import is_sorted_by_response
from suora.diagnostics.of_binary import of_binary
from suora.diagnostics.reasoning import Cause, why_doubtful
from suora.diagnostics.remedies import Cure
from suora.diagnostics.shapes import FEW_DISTINCT
from suora.diagnostics.signs import BORDERLINE, CheckName, Sign
from suora.model.covariance import Classical
from suora.wording import brief, p_phrase

_ABSENT = {
    "linearity": "No sign of a bend",
    "constant_variance": "No sign of unequal spread",
    "independence": "No sign of dependence in the order of {along}",
    "normality": "No sign that the errors are not normal",
}
_SLIGHT = {
    "linearity": "No sign of a bend that matters: a curve would explain {size:.1%} of the residuals.",
    "constant_variance": "No sign of unequal spread that matters: it changes {size:.2f}-fold.",
    "independence": "No sign of dependence that matters: neighbours correlate {size:.2f}.",
    "normality": "No sign of a shape that matters: the quantile plot is nearly straight.",
}


class PatternVerdicts:
    def __init__(self, case: Case) -> None:
        self.case, self.found = case, case.reasoning

    def of(self, fault: CheckName) -> Check:
        case, sign = self.case, self.found.first.signs[fault]
        if case.is_binary and fault != "independence":
            return of_binary(case, fault)
        cause = next((own for own in self.found.causes if own.fault == fault), None)
        if cause or sign.shows:
            return self._seen(fault, cause, sign)
        if math.isnan(sign.p_value):
            return Check(fault, "not applicable", self._why_unjudged(fault))
        if doubt := self._other_doubt(fault):
            return Check(fault, "doubtful", doubt)
        if sign.p_value < BORDERLINE:
            return Check(fault, "ok", _SLIGHT[fault].format(size=sign.size))
        among = ", which is usual among several checks" if sign.p_value < 0.05 else ""
        return Check(fault, "ok", f"{_ABSENT[fault].format(along=sign.along)} ({p_phrase(sign.p_value)}{among}).")

    def _seen(self, fault: CheckName, cause: Cause | None, sign: Sign) -> Check:
        case, sign = self.case, cause.look.signs[fault] if cause else sign
        seen = self._evidence(fault, sign)
        if cause and cause.look is not self.found.first:
            seen = f"Once the other problem is dealt with, {seen[0].lower()}{seen[1:]}"
        if fault in case.withstands:
            return Check(fault, "ok", f"{seen}. That is allowed for by {self._what_allows(fault)}.")
        if cause is None:
            return Check(fault, "doubtful", seen + why_doubtful(fault, self.found, case.withstands))
        words, remedy, _ = case.cure(cause) or self._otherwise(fault, sign)
        if fault == "constant_variance" and case.nature.is_count:
            words += " The response is a count, for which Poisson regression may suit better."
        return Check(fault, "problem", f"{seen}, so {self._harm(fault, sign)}.", words, remedy=remedy)

    def _what_allows(self, fault: CheckName) -> str:
        method = self.case.method
        if method and fault in method.withstands:
            return method.label
        return f"{self.case.covariance.kind} standard errors"

    def _evidence(self, fault: CheckName, sign: Sign) -> str:
        p = f" ({p_phrase(sign.p_value)})" if sign.p_value < 0.05 else ""
        if fault == "linearity":
            if not sign.shows:
                return "The rows follow another shape far better than a straight line"
            return f"The residuals bend along {sign.along}: a curve explains {min(sign.size, 0.99):.0%} of them{p}"
        if fault == "constant_variance":
            return f"The spread {sign.sort} {sign.along}, about {brief(sign.size, 2)}-fold{p}"
        if fault == "normality":
            return f"The residuals are {sign.sort}{p}"
        neighbours = {
            "series": f"In the order of {sign.along}, neighbouring residuals",
            "panel": f"From one {sign.along} to the next, the residuals of what seems the same unit",
            "same time": f"Residuals with the same {sign.along}",
        }
        return f"{neighbours[sign.sort]} correlate {sign.size:.2f}{p}"

    def _harm(self, fault: CheckName, sign: Sign) -> str:
        if fault == "independence":
            return f"the standard errors are likely too {'large' if sign.size < 0 else 'small'}"
        if fault == "normality":
            # With many rows the coefficients are nearly normal, whatever the errors are.
            has_many_rows = self.case.study.df >= 40
            return "intervals for new observations are off" if has_many_rows else "p-values and intervals are off"
        return "predictions are biased" if fault == "linearity" else "standard errors and intervals are off"

    def _otherwise(self, fault: CheckName, sign: Sign) -> Cure:
        """Where no change of the model mends it."""
        case = self.case
        is_plain = case.method is None and isinstance(case.covariance, Classical)
        if fault == "linearity":
            best = next((one for one in self.found.first.repairs if one.fault == fault and one.score > 0), None)
            helps = f"It helps to {best.words}, but a bend remains." if best else "No usual scale or curve mends it."
            return Cure(f"{helps} Look at the residuals for a break or a missing predictor.")
        if fault == "constant_variance":
            robust = Cure("Keep the model, and use standard errors that allow for this.", {"vcov": "HC3"})
            return robust if is_plain else Cure("Transform the response, or weight the rows.")
        return self._for_dependence(sign, is_plain) if fault == "independence" else self._for_shape(is_plain)

    def _for_dependence(self, sign: Sign, is_plain: bool) -> Cure:
        case = self.case
        groups = "If the rows come in groups, such as subjects or batches, add that column or cluster by it."
        if case.method or case.clusters or case.covariance.kind == "bootstrap":
            return Cure("These clusters do not hold the related rows together. " * bool(case.clusters) + groups)
        if sign.sort == "same time":
            remedy = {"cluster": sign.along} | ({} if is_plain else {"vcov": None})
            return Cure(f"Cluster the standard errors by {sign.along}.", remedy)
        return Cure(f"{groups} For one series, use standard errors that allow for this.", {"vcov": "HAC"})

    def _for_shape(self, is_plain: bool) -> Cure:
        case, shape = self.case, self.found.first.shape
        if case.nature.distinct <= 2 * FEW_DISTINCT:
            return Cure(f"The response takes only {case.nature.distinct} values. An ordinal model may suit it better.")
        if not (shape.is_skewed or shape.is_long_tailed):
            return Cure("Look for a missing category, which would split the residuals into clumps.")
        if shape.is_skewed:
            method, words = "quantile", "Fit the median in place of the mean."
        else:
            method, words = "huber", "Use Huber regression, which gives large residuals less say."
        helps = is_plain and case.study.basis is not None and remedies.resists(case.study, method)
        return Cure(words, {"method": method}) if helps else Cure()

    def _why_unjudged(self, fault: CheckName) -> str:
        study = self.case.study
        if fault == "linearity":
            return NO_ROOM_TO_BEND
        if fault == "independence" and is_sorted_by_response(study):
            return "The rows are sorted by the response, which hides their real order."
        if fault == "independence" and study.run and study.design.time:
            return f"So many rows must be sorted by {study.design.time} for this check."
        if not study.design.formula.terms and fault == "constant_variance":
            return "There is no predictor for the spread to change with."
        return "The residuals are too few, or too alike, to judge."

    def _other_doubt(self, fault: CheckName) -> str | None:
        distinct = self.case.nature.distinct
        if fault == "normality" and distinct <= FEW_DISTINCT and fault not in self.case.withstands:
            return f"The response takes only {distinct} values, so intervals for new observations are rough."
        return self._doubt_of_linearity() if fault == "linearity" else None

    def _doubt_of_linearity(self) -> str | None:
        if product := self.found.first.product:
            return f"The effects may not simply add up. It fits much better to {product.words}."
        if not self.found.causes and (misfit := lack_of_fit(self.case.study)).shows and misfit.p_value < 0.01:
            return (
                f"Replicates agree with each other better than with the model (lack of fit, {p_phrase(misfit.p_value)})"
                ". If they are repeated readings of one preparation, average them."
            )
        return None
