"""What a user must be told of a least-squares fit."""

import math
from collections.abc import Iterator

import numpy as np

from suora.data.source import Source
from suora.formula.design import Design
from suora.formula.expressions import SHIFTS
from suora.formula.functions import FUNCTIONS
from suora.formula.syntax import BARE_NAME, variables_in
from suora.messages import Message, Option, warning
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.stages import Stages
from suora.wording import counted, listing, quoted

MOST_NAMED = 5
LONG_PANEL = 50
"""With so many rows in a level, the bias of a lagged response, about one over that, is too small to mention."""


def notes_on(model: Model, source: Source) -> tuple[Message, ...]:
    estimate, design = model.estimate, model.design
    is_one = design.groups is None
    notes = [*source.notes, *model.notes]
    if not is_one or estimate.n != source.size:
        notes += _rows_left_out(model, source)
    if design.levels:
        notes += _odd_levels(design)
    if is_one and not estimate.rank == len(estimate.terms) < estimate.n:
        notes += _degeneracies(estimate)
    # Only the exact tier can find no scatter at all.
    if is_one and estimate.is_exact and estimate.df_resid and estimate.is_perfect:
        notes.append(_perfection(estimate))
    if estimate.absorption and design.plan.spec.has_shifts:
        notes += _own_lags(estimate)
    if estimate.stages and estimate.stages.is_weak:
        notes.append(_weakness(estimate.stages))
    return tuple(notes)


def _rows_left_out(model: Model, source: Source) -> Iterator[Message]:
    design, missing = model.design, int(np.sum(model.missing))
    where, selection = design.plan.spec.where, design.selection
    reasons = [f"not meeting {quoted(where.label)}"] if where else []
    reasons += ["excluded"] * (selection.exclude is not None or selection.exclude_lines is not None)
    reasons += ["in other groups"] * bool(selection.key) + ["of weight zero"] * design.is_weighted
    alone = 0 if selection.alone is None else int(selection.alone.sum())
    if left_out := source.size - missing - alone - int(np.sum(model.estimate.n)):
        yield Message(f"Left out {counted(left_out, 'row')}: {listing(reasons, last='or')}.")


def _odd_levels(design: Design) -> Iterator[Message]:
    for factor, levels in zip(design.factors, design.levels or (), strict=True):
        name = quoted(factor.label)
        if len(levels) == 1:
            yield warning(f"{name} has only one level in the rows used, so it has no effect to estimate.")
        for mark in ("NA", "N/A", "n/a", "NaN", "null", "#N/A"):
            if mark in levels:
                yield Message(
                    f'"{mark}" is a level of {name}. If it means missing, read the file with ', Option("na", mark), "."
                )


def _degeneracies(estimate: Estimate) -> Iterator[Message]:
    if not estimate.df_resid:
        yield warning("There are as many terms as rows, so the fit is exact and its errors cannot be estimated.")
    names, aliases = [quoted(term) for term in estimate.terms], list(estimate.aliases().items())
    for column, causes in aliases[:MOST_NAMED]:
        if estimate.intercept and causes == [0]:
            reason = "is constant"
        elif determining := ["the absorbed effects"] * bool(estimate.absorption) + [names[j] for j in causes]:
            reason = f"is determined by {listing(determining, 4)}"
        else:
            reason = "is zero in every row"
        yield warning(f"{names[column]} {reason}, so it has no estimate.")
    if others := [names[column] for column, _ in aliases[MOST_NAMED:]]:
        yield warning(f"Also aliased, and without estimates: {listing(others, 5)}.")


def _perfection(estimate: Estimate) -> Message:
    if estimate.ssm:
        return Message("The rows lie on the fitted model to within rounding, so the errors and p-values mean little.")
    return Message("The response is the same in every row, so there is nothing to explain.")


def _weakness(stages: Stages) -> Message:
    seen = f"The instruments of {listing(list(map(quoted, stages.first)))} are weak ({stages.strength})"
    if stages.weak is None:
        return warning(
            f"{seen}, so the estimates lean toward those of least squares, and the intervals are too narrow."
        )
    rule = "so its interval and p-value are Anderson and Rubin's. Whatever uses its standard error is too sure."
    if math.isnan(stages.weak.bounds(0.95)[0]):
        rule += " No slope agrees with all the instruments, so it has no 95% interval."
    return warning(f"{seen}, {rule}")


def _own_lags(estimate: Estimate) -> Iterator[Message]:
    """A unit's effect is estimated from the very errors that its lagged response holds (Nickell 1981)."""
    formula, periods = estimate.design.formula, estimate.n / len(estimate.absorbed_factors[0].labels)
    if estimate.design.shifting == (None, ()):
        yield warning("The lags go by row, and so reach from one unit into the next. Pass ", Option("panel"), ".")
    response = set(BARE_NAME.findall(formula.response.code)) - {*FUNCTIONS, *SHIFTS}
    lags = (name for name in variables_in(formula.exogenous) if "lag(" in name)
    if periods < LONG_PANEL and any(response & set(BARE_NAME.findall(name)) for name in lags):
        yield warning(
            f"With absorbed effects and about {periods:.0f} rows in a level, the lag of the response gets too small a "
            f"coefficient, by {1 / periods:.2f} or more, and the intervals do not allow for that."
        )
