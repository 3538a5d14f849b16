"""Tries the usual transforms on the surveyed rows, so that only one that works is recommended."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from suora.data.memory import MemorySource
from suora.diagnostics.examination import Examination, numeric_bases
from suora.diagnostics.survey import survey_of
from suora.errors import SuoraError
from suora.estimators.least_squares import least_squares
from suora.formula.syntax import Formula, Node, call, name, number, power
from suora.inference.statistics import loglik

Remedy: TypeAlias = dict[str, Any]
"""The arguments of `fit` to change."""
Trial: TypeAlias = tuple[Formula, Node | None]
MOST_TRIALS = 9


class Cure(NamedTuple):
    remedy: Remedy
    after: Examination


def for_bend(found: Examination) -> Cure | None:
    def is_straight(trial: Examination) -> bool:
        return not trial.bend.found and (found.funnel.found or not trial.funnel.found)

    trials = _Trials(found, _straighteners(found))
    return trials.first(lambda trial: not (trial.bend.found or trial.funnel.found)) or trials.first(is_straight)


def for_funnel(found: Examination) -> Cure | None:
    return _Trials(found, _eveners(found)).first(lambda trial: not (trial.bend.found or trial.funnel.found))


def for_skew(found: Examination) -> Cure | None:
    formula, weights = _current(found)
    trials = ((new, weights) for new in _responses(formula))
    return _Trials(found, trials).first(lambda trial: not (trial.bend.found or trial.funnel.found or trial.shape.found))


def for_seasons(found: Examination) -> Cure | None:
    formula, weights = _current(found)
    time = found.model.design.time
    seasons = [(call(season, name(time)),) for season in ("month", "weekday")] if time else []
    trials = (
        (formula._replace(terms=(*formula.terms, term)), weights) for term in seasons if term not in formula.terms
    )
    return _Trials(found, trials).first(lambda trial: not (trial.serial.found or trial.bend.found))


def _current(found: Examination) -> Trial:
    return found.model.design.formula, found.model.design.weights


def _culprit(found: Examination, along: str) -> Node | None:
    bases = list(numeric_bases(found.model))
    return next((base for base in bases if base.label == along), bases[0] if len(bases) == 1 else None)


def _responses(formula: Formula) -> list[Formula]:
    is_plain = formula.response.op == "name"
    return [formula._replace(response=call(function, formula.response)) for function in ("log", "sqrt") if is_plain]


def _transformed(found: Examination, formula: Formula, function: str, only: Node | None) -> list[Formula]:
    """With one bare variable, or every one, inside a function."""
    kinds = found.model.design.kinds
    bare = [base for base in numeric_bases(found.model) if base.op == "name" and kinds[base.value] == "number"]
    chosen = [base for base in bare if only in (None, base) and found.survey.rows.variable(base.value).min() > 0]
    terms = tuple(tuple(call(function, node) if node in chosen else node for node in term) for term in formula.terms)
    return [formula._replace(terms=terms)] if chosen else []


def _straighteners(found: Examination) -> Iterator[Trial]:
    formula, weights = _current(found)
    x = _culprit(found, found.bend.along)
    logged = _responses(formula)[:1]
    formulas = [*_transformed(found, formula, "log", x), *logged]
    formulas += [both for one in logged for both in _transformed(found, one, "log", None)]
    if x is not None:
        degree = numeric_bases(found.model)[x]
        formulas += [
            formula._replace(terms=(*formula.terms, *((power(x, degree + k),) for k in added)))
            for added in ([1], [1, 2])
        ]
    elif 1 < len(formula.terms) < 4:
        formulas += [
            formula._replace(terms=(*formula.terms, (*a, *b)))
            for a in formula.terms
            for b in formula.terms
            if a < b and len(a + b) == 2
        ]
    formulas += [*_transformed(found, formula, "sqrt", x), *_responses(formula)[1:]]
    yield from ((new, weights) for new in formulas)


def _eveners(found: Examination) -> Iterator[Trial]:
    formula, weights = _current(found)
    yield from ((new, weights) for new in _responses(formula)[:1])
    x = _culprit(found, found.funnel.along)
    if (
        x is not None
        and not found.model.design.has_given_weights
        and "date" not in {found.model.design.kinds[n] for n in x.variables}
    ):
        yield from ((formula, Node("/", None, (number(1), power(_off_zero(found, x), k)))) for k in (2, 1))
    yield from ((new, weights) for one in _responses(formula)[:1] for new in _transformed(found, one, "log", None))
    yield from ((new, weights) for new in _responses(formula)[1:])


def _off_zero(found: Examination, x: Node) -> Node:
    """Blanks cannot be weighted by 1/x, so they get about the weight of the lowest standard."""
    values = found.survey.rows.variable(x.value) if x.op == "name" else None
    if values is None or values.min() != 0:
        return x
    return Node("+", None, (x, number(float(f"{values[values > 0].min() / 2:.1g}"))))


class _Trials:
    def __init__(self, found: Examination, trials: Iterator[Trial]) -> None:
        self.found, self.trials = found, list(trials)[:MOST_TRIALS]
        self.results: dict[int, Examination | None] = {}

    def first(self, is_cured: Callable[[Examination], bool]) -> Cure | None:
        for k, (formula, weights) in enumerate(self.trials):
            if k not in self.results:
                self.results[k] = self._examine(formula, weights)
            result = self.results[k]
            if result and len(result.outliers) <= len(self.found.outliers) and is_cured(result):
                is_reweighted = weights and weights != _current(self.found)[1]
                return Cure(
                    {"weights": weights.code} if weights and is_reweighted else {"formula": formula.code}, result
                )
        return None

    def _examine(self, formula: Formula, weights: Node | None) -> Examination | None:
        """All surveyed rows must allow the transform, but only the sampled ones are typical."""
        survey, design = self.found.survey, self.found.model.design
        try:
            trial = design.rewritten(formula, weights)
            model = least_squares(trial, MemorySource([survey.rows.used.take(survey.sampled.nonzero()[0])], ()))
            if not survey.is_complete:
                replace(trial, levels=None).columns(survey.rows.used)
        except SuoraError:
            return None
        if (
            model.estimate.df_resid < 2
            or model.estimate.aliased.sum() > self.found.model.estimate.aliased.sum() + 20 * (not survey.is_complete)
        ):
            return None
        # Residuals can look well behaved merely because the transform has made them huge.
        is_worse = loglik(model) / model.estimate.n < loglik(self.found.model) / survey.n - 0.1
        return None if is_worse else Examination(model, survey_of(model))
