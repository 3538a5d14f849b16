"""Names the causes of what the residuals show, as an analyst does: by trying the repairs.

The repair with the best score names the first cause. It is then made, and what is left is looked at again.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from suora.diagnostics.bends import bend
from suora.diagnostics.masking import find_strays
from suora.diagnostics.neighbours import LEAST_CORRELATION, dependence, gain_of_dependence, is_sorted_by_response
from suora.diagnostics.rewriting import Rewriter, best_product
from suora.diagnostics.shapes import Shape
from suora.diagnostics.signs import BORDERLINE, CHARGE, LEAST_GAIN, CheckName, Repair, Sign, charge_for, chi_square_for
from suora.diagnostics.spreads import Spreads
from suora.diagnostics.study import Study
from suora.errors import SuoraError
from suora.wording import counted

MOST_CAUSES = 3
LATER_CHARGE = 4.0
"""For a cause after the first, since no repair is exact and each leaves a little for the next to find."""
DOUBTFUL_ROWS = 3.0
"""Rows whose score falls short by less than this are borderline."""


class Look:
    """The signs in one study, and the repairs that they call for."""

    def __init__(self, study: Study) -> None:
        self.study, self.spreads, self.shape = study, Spreads(study), Shape(study)
        self.strays = find_strays(study)
        is_stray = self.strays is not None and self.strays.score > -DOUBTFUL_ROWS
        self.signs: dict[CheckName, Sign] = {
            "linearity": bend(study),
            "constant_variance": self.spreads.sign,
            "independence": Sign() if is_sorted_by_response(study) else dependence(study),
            "normality": self.shape.sign,
            "outliers": Sign(0.0 if is_stray else 1.0, matters=is_stray),
        }

    def shows(self, *faults: CheckName) -> bool:
        return any(self.signs[fault].shows for fault in faults)

    @cached_property
    def repairs(self) -> list[Repair]:
        """The best first."""
        study, found = self.study, self._of_rows()
        rewriter = Rewriter(study, self.signs["linearity"].along)
        if self.shows("linearity", "outliers"):
            found += self._unless_far_rows_bend(rewriter.of_predictors())
        elif self.shows("constant_variance", "independence", "normality") and self.product:
            found.append(self.product)
        if self.shows("constant_variance"):
            found += self.spreads.repairs()
        if self.shows("normality"):
            found += self.shape.repairs()
        if self.shows("independence") and abs((serial := self.signs["independence"]).size) >= LEAST_CORRELATION:
            gain = gain_of_dependence(serial, study)
            found.append(Repair("independence", "let neighbours correlate", gain, charge_for(1)))
            found += [replace(repair, fault="independence") for repair in rewriter.seasons()]
        if self.shows("linearity", "constant_variance", "normality", "outliers"):
            found += self._credited(self._unless_far_rows_bend(rewriter.of_response()), found)
        worthwhile = (repair for repair in found if repair.fault == "outliers" or repair.gain >= LEAST_GAIN * study.n)
        return sorted(worthwhile, key=lambda repair: -repair.score)

    @cached_property
    def product(self) -> Repair | None:
        return best_product(self.study)

    @cached_property
    def _without_strays(self) -> Callable[[], Study]:
        """Several questions need this fit, which is made once."""
        assert self.strays
        return cache(partial(self.study.without, self.strays.rows))

    def _of_rows(self) -> list[Repair]:
        if self.strays is None or not self.shows("outliers"):
            return []
        rows, gain, charge, *_ = self.strays
        after = self._without_strays
        if gain < charge and (rest := _made(after)):
            # An outlier and a bend can each hide the other.
            gain += max(chi_square_for(bend(rest).p_value) - charge_for(1, tries=10), 0)
        return [Repair("outliers", f"set {counted(len(rows), 'row')} aside", gain, charge, after=after)]

    @cached_property
    def _only_far_rows_bend(self) -> bool:
        strays = self.strays
        if not (strays and strays.is_far_out and strays.score > 0):
            return False
        rest = _made(self._without_strays)
        if rest is None:
            return True
        left = bend(rest)
        rest_bends = left.p_value < CHARGE / 2 and 4 * left.size > self.signs["linearity"].size
        return not rest_bends or _one_row_bends(rest)

    def _unless_far_rows_bend(self, repairs: list[Repair]) -> list[Repair]:
        """A curve can absorb a far cluster, so it must show in the other rows too."""
        return [repair for repair in repairs if not (repair.is_flexible and self._only_far_rows_bend)]

    def _credited(self, scales: list[Repair], others: list[Repair]) -> list[Repair]:
        """A new scale for y can mend three faults. It counts for the one that shows most on its own."""
        faults: list[CheckName] = [
            fault for fault in ("linearity", "constant_variance", "normality") if self.shows(fault)
        ]
        own = {fault: max((one.score for one in others if one.fault == fault), default=-np.inf) for fault in faults}
        if not own:
            return [] if math.isnan(self.signs["linearity"].p_value) else scales
        likeliest = max(own, key=own.__getitem__)
        # A bend that is strong by itself is the deeper fault, since it makes the other two.
        is_deeper = own.get("linearity", -np.inf) > max(0.6 * own[likeliest], 0)
        # No shape of the errors would call for another scale of x as well.
        best = max((one for one in scales if not one.is_flexible), key=lambda one: one.score, default=None)
        needs_x = likeliest == "normality" and "linearity" in own and best is not None and best.changes_x
        fault: CheckName = "linearity" if is_deeper or needs_x else likeliest
        return [replace(repair, fault=fault) for repair in scales if fault == "linearity" or not repair.is_flexible]


def _one_row_bends(study: Study) -> bool:
    pull = study.std**2 * study.leverage / np.maximum(1 - study.leverage, 1e-9)
    rest = _made(partial(study.without, np.argmax(pull, keepdims=True)))
    return rest is not None and not bend(rest).shows


class Cause(NamedTuple):
    fault: CheckName
    look: Look
    """In which it was found."""


@dataclass
class Reasoning:
    first: Look
    causes: list[Cause]
    last: Look
    """After the repairs."""

    @property
    def faults(self) -> list[CheckName]:
        return [cause.fault for cause in self.causes]


def reason(study: Study) -> Reasoning:
    found = Reasoning(look := Look(study), [], look)
    while len(found.causes) < MOST_CAUSES and (winner := _winner(found)):
        found.causes.append(Cause(winner.fault, found.last))
        if winner.after:
            if (after := _made(winner.after)) is None:
                break
            found.last = Look(after)
            # What a repair leaves of its own fault would pass for the others.
            if winner.fault == "linearity" and found.last.signs["linearity"].p_value < CHARGE:
                break
    return found


def _made(repair: Callable[[], Study]) -> Study | None:
    try:
        after = repair()
    except SuoraError:
        return None
    return None if after.df < 3 or after.estimate.is_perfect else after


def _winner(found: Reasoning) -> Repair | None:
    look = found.last
    repairs = [repair for repair in look.repairs if repair.fault not in found.faults]
    scores = [repair.gain / _inflation(repair.fault, found) - repair.charge for repair in repairs]
    if not repairs or max(scores) <= LATER_CHARGE * bool(found.causes):
        return None
    winner = repairs[int(np.argmax(scores))]
    rows = next((repair for repair in repairs if repair.fault == "outliers" and repair.score > 0), None)
    # A few outliers look like a long tail, but a tail is still there without them.
    if winner.fault == "normality" and rows and rows.after and (rest := _made(rows.after)):
        return winner if Shape(rest).sign.p_value < 2 * BORDERLINE else rows
    return winner


def _inflation(fault: CheckName, found: Reasoning) -> float:
    """Dependence and long tails stay in the residuals once they are named, and make chance gains larger."""
    look, inflation = found.last, 1.0
    if "independence" in found.faults and look.shows("independence") and fault != "outliers":
        r = abs(look.signs["independence"].size)
        # Residuals understate the correlation of the errors.
        r = min(r + (2 + 3 * r) / look.study.n, 0.97)
        inflation *= (1 + r) / (1 - r) if fault == "linearity" else (1 + r * r) / (1 - r * r)
    if "normality" in found.faults and look.shows("normality"):
        inflation *= {"outliers": np.inf, "constant_variance": look.shape.inflation}.get(fault, 1)
    return inflation


_NOUNS = {
    "linearity": "the bend",
    "constant_variance": "the unequal spread",
    "normality": "the shape of the errors",
    "independence": "the dependence",
    "outliers": "the outliers",
}


def why_doubtful(fault: CheckName, found: Reasoning, allowed: Collection[str] = ()) -> str:
    """Ends the sentence about a sign that was not named as a cause. Some faults are `allowed` for."""
    if not found.causes:
        return ", which chance could give among so few rows." if found.first.study.df < 10 else ", which is borderline."
    cause = found.causes[0].fault
    noun = _NOUNS[cause]
    if cause in allowed:
        return f". That may come of {noun}."
    if found.last.shows(fault):
        return f". Look again once {noun} {'are' if cause == 'outliers' else 'is'} dealt with."
    return f". That is probably a symptom of {noun}."
