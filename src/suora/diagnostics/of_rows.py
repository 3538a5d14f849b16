"""The verdicts on single rows: outliers and influence."""

from functools import cached_property

import numpy as np

from suora.core.types import Index, Vector
from suora.diagnostics import remedies
from suora.diagnostics.case import ALONE_IN_X, Case
from suora.diagnostics.check import Check
from suora.diagnostics.masking import far_clusters
from suora.diagnostics.reasoning import why_doubtful
from suora.diagnostics.remedies import Cure
from suora.diagnostics.survey import UNUSUAL
from suora.model.covariance import Classical
from suora.model.naming import leaving_out
from suora.wording import figure

MISTAKE = "Check for a mistake; leave a row out only if it is one."


class RowVerdicts:
    def __init__(self, case: Case) -> None:
        self.case, self.measures, found = case, case.survey.measures, case.reasoning
        cause = next((own for own in found.causes if own.fault == "outliers"), None)
        self.later = cause if cause and cause.look.study.changes else None
        """Outliers of a repaired model, which are no facts of this one."""
        cause = None if self.later else cause
        self.strays = cause and cause.look.strays
        proven = case.among_surveyed(cause.look.study, self.strays.rows) if cause and self.strays else case.aside[:0]
        self.rows = np.union1d(proven, case.unsampled_outliers).astype(np.intp)
        self.shift = case.shift_without(self.rows) if len(self.rows) else None

    @property
    def decide_fit(self) -> bool:
        return len(self.rows) > 0 and (self.shift is None or self.shift[1] > 1)

    @property
    def are_far_out(self) -> bool:
        """Then it is their place in x that makes them matter."""
        leverage, usual = self.measures["leverage"][self.rows], self.case.model.estimate.rank / self.case.survey.n
        return bool(self.decide_fit and ((self.strays and self.strays.is_far_out) or leverage.mean() > 2.5 * usual))

    def outliers(self) -> Check:
        case = self.case
        if case.is_binary:
            return Check("outliers", "not applicable", "A response of two values has no outliers.")
        if len(self.rows) and (self.decide_fit or not len(case.aside)):
            return self._found()
        if self.later and (strays := self.later.look.strays) and not len(case.aside):
            rows = case.among_surveyed(self.later.look.study, strays.rows)
            seen = f"{self._seen(rows, strays.sizes)}, once the other problem is dealt with."
            return Check("outliers", "doubtful", seen, rows=case.positions(rows))
        if len(case.aside) and case.method:
            return self._set_aside(case.method.label)
        first = case.reasoning.first
        if first.strays and first.shows("outliers"):
            rows = case.among_surveyed(first.study, first.strays.rows)
            seen = self._seen(rows, first.strays.sizes) + why_doubtful("outliers", case.reasoning, case.withstands)
            return Check("outliers", "doubtful", seen, rows=case.positions(rows))
        student = case.study.student if case.survey.is_complete else self.measures["student_residual"]
        message = f"No sign of outliers: the largest residual is {np.nanmax(np.abs(student)):.1f} standard deviations."
        return Check("outliers", "ok", message)

    def _set_aside(self, method: str) -> Check:
        case, rows = self.case, self.case.aside
        them, is_many = "it" if len(rows) == 1 else "them", len(rows) > 0.25 * case.study.n
        far = f"{case.named(rows)} {_verb(rows, 'lie')} far from the fit, and {method} gives {them} little say."
        doubt = " So many may be a second group, or a curve." * is_many
        return Check("outliers", "doubtful" if is_many else "ok", far + doubt, rows=case.positions(rows))

    def _seen(self, rows: Index, sizes: Vector) -> str:
        largest = float(np.abs(sizes).max())
        size = f"{'up to ' * (len(rows) > 1)}{figure(largest, 2)}" if largest < 1e6 else "over a million"
        return f"{self.case.named(rows)} {_verb(rows, 'lie')} {size} standard deviations from the fit of the others"

    def _found(self) -> Check:
        unsampled_sizes = self.measures["student_residual"][self.case.unsampled_outliers]
        seen = self._seen(self.rows, np.append(self.strays.sizes if self.strays else [], unsampled_sizes))
        if len(self.case.unsampled_outliers) >= UNUSUAL:
            seen = f"There are more outliers than can be listed. {seen}"
        rows = self.case.positions(np.union1d(self.rows, self.case.aside))
        if "outliers" in self.case.withstands and not self.decide_fit:
            return Check("outliers", "ok", f"{seen}, which this estimator allows for.", rows=rows)
        if self.are_far_out:
            return Check("outliers", "doubtful", f"{seen}. The check of influence has more.", rows=rows)
        words, remedy, _ = self._cure
        message = f"{seen}.{self._effect(self.shift, self.rows)}"
        return Check("outliers", "problem", message, f"{MISTAKE} {words}", rows, remedy)

    @cached_property
    def _cure(self) -> Cure:
        case = self.case
        may_change = case.method.name == "huber" if case.method else isinstance(case.covariance, Classical)
        sampled = np.flatnonzero(np.isin(case.studied, self.rows))
        may_try = may_change and case.study.basis is not None
        if may_try and remedies.resists(case.study, "mm", sampled if len(sampled) else None):
            return Cure("Otherwise use MM regression, which such rows cannot sway.", {"method": "mm"})
        positions = np.array(case.positions(self.rows))
        return Cure("Report the fit both ways.", leaving_out(case.model.passes().source, positions))

    def influence(self) -> Check:
        case = self.case
        if self.decide_fit and not case.is_binary:
            return self._decided()
        if len(remote := np.setdiff1d(case.remote, case.aside)):
            return self._held_up(remote)
        return self._resisted() if case.method and "outliers" in case.withstands else self._by_cooks_distance()

    def _decided(self) -> Check:
        rows = self.case.positions(self.rows)
        seen = f"{self.case.named(self.rows)} largely {_verb(self.rows, 'decide')} the fit"
        if not self.are_far_out:
            return Check("influence", "doubtful", f"{seen}. That follows from the outliers.", rows=rows)
        message = f"{seen}, being far out in the predictors.{self._effect(self.shift, self.rows)}"
        return Check("influence", "problem", message, f"{MISTAKE} {self._cure.words}", rows, self._cure.remedy)

    def _resisted(self) -> Check:
        case = self.case
        if "influence" not in case.withstands and len(far := self._far_in_x()):
            seen = f"{case.named(far)} {_verb(far, 'lie')} far out in the predictors, and can sway this estimator."
            return Check("influence", "doubtful", seen, "Compare MM regression.", case.positions(far))
        return Check("influence", "ok", "No sign of a row that decides this fit.", rows=case.positions(case.aside))

    def _by_cooks_distance(self) -> Check:
        case, distance = self.case, np.nan_to_num(self.measures["cooks_d"])
        largest = figure(distance.max(), 2)
        if len(rows := np.flatnonzero((distance > 1) & (np.abs(self.measures["student_residual"]) > 2))):
            seen = f"{case.named(rows)} {_verb(rows, 'pull')} the fit strongly (Cook's distance {largest})"
            reason = why_doubtful("outliers", case.reasoning) if case.reasoning.causes else "."
            effect = self._effect(case.shift_without(rows), rows)
            return Check("influence", "doubtful", seen + reason + effect, rows=case.positions(rows))
        if distance.max() > 1:
            agrees = "the one that counts most agrees with the others"
            return Check("influence", "ok", f"No sign of a row that distorts the fit: {agrees}.")
        evidence = "" if case.method else f": the largest Cook's distance is {largest}"
        return Check("influence", "ok", f"No sign of a row that decides the fit{evidence}.")

    def _far_in_x(self) -> Index:
        case = self.case
        return next((case.among_surveyed(case.study, rows) for rows in far_clusters(case.study)), case.aside[:0])

    def _held_up(self, rows: Index) -> Check:
        case, leverage = self.case, float(self.measures["leverage"][rows].max())
        seen = f"{case.named(rows)} {_verb(rows, 'hold')} up the fit nearly alone (leverage {leverage:.2f})"
        positions = case.positions(rows)
        if case.reasoning.causes:
            return Check("influence", "doubtful", seen + why_doubtful("outliers", case.reasoning), rows=positions)
        effect = self._effect(case.shift_without(rows), rows)
        message = f"{seen}, so no other row can show whether the model holds out there.{effect}"
        advice = "Collect more rows with such values of the predictors."
        return Check("influence", "problem" if leverage > ALONE_IN_X else "doubtful", message, advice, positions)

    def _effect(self, shift: tuple[Vector, float] | None, rows: Index) -> str:
        """Only least squares has it in closed form, and its slope is not that of another estimator."""
        estimate, them = self.case.model.estimate, "it" if len(rows) == 1 else "them"
        if shift is None:
            return f" Without {them} the model could not be fitted."
        if estimate.method:
            return ""
        without, first = shift[0], min(int(estimate.intercept), len(estimate.terms) - 1)
        moves: Vector = np.abs(without - estimate.coef) / estimate.se
        j = first + int(np.nan_to_num(moves[first:]).argmax())
        error = np.fmax(estimate.se[j], abs(without[j] - estimate.coef[j]))
        term = "The slope" if estimate.is_line else f"The coefficient of {estimate.terms[j]}"
        before, after = figure(estimate.coef[j], 3, error), figure(without[j], 3, error)
        return f" {term} is {before} with {them} and {after} without."


def _verb(rows: Index, verb: str) -> str:
    return verb + "s" * (len(rows) == 1)
