"""Chooses what to advise for a cause. A remedy is offered only after it has been tried and has mended it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.types import Index
from suora.data.block import Block
from suora.data.memory import MemorySource
from suora.diagnostics.masking import OFF
from suora.diagnostics.reasoning import Cause, Reasoning, reason
from suora.diagnostics.signs import Repair
from suora.diagnostics.study import Remedy, Study
from suora.errors import SuoraError
from suora.estimators.from_rows import estimated
from suora.estimators.registry import ESTIMATORS
from suora.formula.expressions import parse_expression
from suora.formula.parser import parse_formula
from suora.model.model import Model
from suora.model.rows import Rows

MOST_TRIALS = 6
CLOSE = 6
"""A repair that leaves no problem at all is preferred to one that scores up to this much better."""


class Cure(NamedTuple):
    words: str = ""
    remedy: Remedy = {}  # noqa: RUF012 - never changed
    after: Reasoning | None = None
    """What is left once it is applied, if it changes the model."""


def by_model(cause: Cause, start: Study, surveyed: Block, allows: Callable[[Study], bool]) -> Cure | None:
    """A change of the formula or the weights. It must suit all `surveyed` rows, not only the typical ones."""
    found = _Trials(start, surveyed, allows).mending(cause, may_go_on=start.basis is not None)
    if found is None:
        return None
    remedy = {name: value for name, value in found.remedy.items() if value is not None or start.weights}
    words = "after that, " * bool(cause.look.study.changes) + found.words
    return Cure(f"{words[0].upper()}{words[1:]}.", remedy, found.after)


class _Trials(NamedTuple):
    start: Study
    surveyed: Block
    allows: Callable[[Study], bool]

    def mending(self, cause: Cause, may_go_on: bool) -> Cure | None:
        """If no one repair will do, the best is followed by a second."""
        repairs = [one for one in cause.look.repairs if one.fault == cause.fault and one.changes and one.score > 0]
        best: tuple[Repair, Cure] | None = None
        halfway: tuple[Repair, Cause] | None = None
        for repair in repairs[: MOST_TRIALS if self.start.basis is not None else 1]:
            if best and repair.score < best[0].score - CLOSE:
                break
            cure = Cure(repair.words, cause.look.study.changes | repair.changes)
            trial = _trial(self.start, cure.remedy, self.surveyed)
            if trial is None or not self.allows(trial):
                continue
            cure = cure._replace(after=None if trial.estimate.is_perfect else reason(trial))
            left = {one.fault: one for one in cure.after.causes} if cure.after else {}
            if not left:
                return cure
            if left.keys().isdisjoint({cause.fault, "linearity"}):
                best = best or (repair, cure)
            elif cause.fault == "linearity":
                halfway = halfway or (repair, left[cause.fault])
        if best is None and halfway and may_go_on and (rest := self.mending(halfway[1], may_go_on=False)):
            return rest._replace(words=f"{halfway[0].words}; then {rest.words}")
        return best[1] if best else None


def _trial(start: Study, changes: Remedy, surveyed: Block) -> Study | None:
    design, names = start.design, list(start.design.kinds)
    formula = parse_formula(changes["formula"], names) if "formula" in changes else design.formula
    weights = start.weights
    if "weights" in changes:
        weights = changes["weights"] and parse_expression(changes["weights"], names)
    try:
        trial = start.rewritten(formula, weights, changes)
        if surveyed.size > start.n:
            # This raises if a row outside the study cannot take the change, such as the logarithm of zero.
            replace(trial.design, levels=None).columns(surveyed)
    except SuoraError:
        return None
    return trial if trial.df >= 3 else None


def resists(study: Study, method: str, rows: Index | None = None) -> bool:
    """Whether an estimator can be fitted to the rows, and sets these aside."""
    model = Model(study.estimate, MemorySource([study.block], ()))
    estimator = ESTIMATORS[method]
    try:
        estimate = estimated(model, estimator, {one.name: one.default for one in estimator.settings}).estimate
    except SuoraError:
        return False
    return rows is None or bool(np.isin(rows, set_aside(Rows(estimate, study.block))).mean() > 0.7)


def set_aside(rows: Rows) -> Index:
    """The rows that are far from a resistant fit, and so have had next to no say in it."""
    e = rows.weighted(rows.residual)
    e = e - np.median(e)
    scale = rows.estimate.sigma if rows.estimate.has_scale else 1.4826 * np.median(np.abs(e))
    bound = max(OFF, float(-special.ndtri(0.1 / rows.estimate.n)))
    return np.flatnonzero(np.abs(e) > bound * scale) if scale else np.empty(0, np.intp)
