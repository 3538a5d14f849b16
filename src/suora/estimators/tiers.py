"""The three tiers of accuracy: one fast pass, and more only for those fits or groups that lost digits in it."""

from dataclasses import dataclass, replace

import numpy as np

from suora.core.columns import Coding
from suora.core.moments import Moments, gram
from suora.core.solve import Solution, solve_exact
from suora.core.twofold import Twofold
from suora.core.types import Mask, Matrix, PerGroup
from suora.data.source import Source
from suora.estimators.attempts import Attempt, attempt_from, improvement
from suora.estimators.summarising import exact_pass, fast_pass
from suora.formula.design import Design

CHEAP_ROWS, CHEAP_TERMS = 1000, 30
"""Up to this size, the exact tier is cheap."""
STRICT, LENIENT = 1e3, 1e5
"""By how much rounding may be amplified: 13 digits remain where exactness is cheap, and 11 elsewhere."""


def solve_in_tiers(design: Design, source: Source, moments: Moments) -> Solution:
    coding, is_grouped = design.schema.coding, design.groups is not None
    is_cheap = not is_grouped and moments.n <= CHEAP_ROWS and coding.width <= CHEAP_TERMS
    limit, shift = STRICT if is_cheap else LENIENT, moments.shift
    if is_grouped:
        shift = np.broadcast_to(shift[:, None], (len(shift), len(moments.n)))
    first = attempt_from(moments, coding, shift)
    is_short = moments.n < coding.width
    solution, is_done = first.solution, first.is_within(limit) | is_short
    if not (is_done.all() if is_grouped else is_done):
        solution = _improved(design, source, first, _Some(np.logical_not(is_done)), limit)
    if is_grouped:
        _leave_unfitted(solution, is_short, first.gram)
    return solution


def _improved(design: Design, source: Source, first: Attempt, lossy: _Some, limit: float) -> Solution:
    coding, solution = design.schema.coding, first.solution
    shift, trend, is_mendable = improvement(first, coding, limit)
    if again := _Some(lossy.mask & is_mendable):
        own_shift, own_trend = again.of(shift), again.of(trend)
        moments = fast_pass(again.design(design), source, own_shift, own_trend)
        second = attempt_from(moments, coding, own_shift, own_trend)
        solution, lossy = again.put(solution, second.solution), lossy.without(again, second.is_within(limit))
    if lossy:
        solution = lossy.put(solution, _exactly(lossy.design(design), source, lossy.of(shift), coding))
    return solution


@dataclass
class _Some:
    """Some of the groups. A single fit is all or nothing, and has a mask of no dimensions."""

    mask: Mask

    def __bool__(self) -> bool:
        return bool(self.mask.any())

    def of(self, values: Matrix) -> Matrix:
        return values if self.mask.all() else values[..., self.mask]

    def design(self, whole: Design) -> Design:
        if whole.groups is None or self.mask.all():
            return whole
        return replace(whole, groups=whole.groups.filter(self.mask))

    def put(self, whole: Solution, own: Solution) -> Solution:
        return own if self.mask.all() else whole.replaced(self.mask, own)

    def without(self, some: _Some, which: PerGroup) -> _Some:
        """Less those that `which` marks among `some`."""
        mask = np.array(self.mask)
        mask[some.mask] = np.logical_not(which)
        return _Some(mask)


def _leave_unfitted(solution: Solution, groups: Mask, products: Matrix) -> None:
    """No column of theirs is estimated, so the residual is the response."""
    if groups.any():
        for matrix in (solution.triangle, solution.inverse, solution.unshifted):
            matrix[:-1, :, groups] = 0
        solution.sse[groups], solution.aliased[:, groups], solution.rank[groups] = products[-1, -1, groups], True, 0


def _exactly(design: Design, source: Source, shift: Matrix, coding: Coding) -> Solution:
    summary = exact_pass(design, source, shift)
    tables = summary.moments.tables
    products = Twofold(gram([table.high for table in tables], coding), gram([table.low for table in tables], coding))
    return solve_exact(products, summary.moments.n, shift, coding, summary.rounding[coding.vector])
