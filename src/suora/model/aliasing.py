"""The relations by which earlier terms determine an aliased one."""

from __future__ import annotations

import numpy as np

from suora.core.matrix import DesignMatrix
from suora.core.solve import shift_columns, unshift
from suora.core.types import Mask, Matrix
from suora.errors import listing, quoted
from suora.model.model import Model
from suora.model.rows import per_row

MOST_NAMED = 5


def _aliased_anywhere(model: Model) -> Mask:
    aliased = model.solution.aliased
    return np.asarray(aliased.reshape(len(aliased), -1).any(axis=1))


def relations(model: Model) -> Matrix:
    """A column for each aliased term: the combination of working columns that is zero in every fitted row."""
    solution, which = model.solution, np.flatnonzero(_aliased_anywhere(model))
    inverse, factor = solution.inverse[:-1, :-1], solution.factor[:-1, which]
    combination = -(inverse @ factor if factor.ndim == 2 else np.einsum("ijg,jkg->ikg", inverse, factor))
    combination[which, np.arange(len(which))] += 1
    return np.asarray(combination * solution.aliased[which])


def describe_aliases(model: Model) -> list[str]:
    solution, coding, names = model.solution, model.design.layout.coding, np.array(model.terms, object)
    which = np.flatnonzero(solution.aliased)
    if not len(which):
        return []
    own = unshift(np.pad(relations(model), ((0, 1), (0, 0))), solution.shift, coding)[:-1]
    size = np.linalg.norm(shift_columns(solution.factor, -solution.shift, coding)[:-1, :-1], axis=0)
    notes = []
    for j, relation in zip(which[:MOST_NAMED], own.T, strict=False):
        share = np.abs(relation) * size
        causes = [quoted(name) for name in names[(share > 1e-6 * share.max()) & ~solution.aliased]]
        cause = f"is determined by {listing(causes, 4)}" if causes else "is zero in every row"
        notes.append(
            f"{quoted(names[j])} {'is constant' if causes == [quoted('Intercept')] else cause}, so it has no estimate."
        )
    if len(which) > MOST_NAMED:
        notes.append(
            f"Also aliased, and without estimates: {listing([quoted(name) for name in names[which[MOST_NAMED:]]], 5)}."
        )
    return notes


def breaks_relation(model: Model, matrix: DesignMatrix) -> Mask | None:
    """The rows about which the fitted ones say nothing."""
    if not model.solution.aliased.any():
        return None
    solution, columns = model.solution, matrix.columns
    sizes = DesignMatrix(
        columns,
        matrix.coding,
        np.abs(matrix.z) + 1e-6 * np.abs(per_row(solution.shift, columns)).reshape(len(matrix.z), -1),
    )
    typical = np.linalg.norm(solution.factor[:-1, :-1], axis=0) * np.sqrt(
        matrix.squared_length(solution.inverse[:-1, :-1]).min(initial=1)
    )
    broken = np.zeros(columns.size, bool)
    for relation in model.cached("relations", relations).swapaxes(0, 1):
        room = sizes.times(np.abs(relation)) + per_row((np.abs(relation) * typical).sum(axis=0), columns)
        broken |= np.abs(matrix.times(relation)) > 1e-6 * room
    return broken
