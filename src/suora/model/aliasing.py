"""The relations by which earlier columns determine an aliased one."""

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.columns import per_row
from suora.core.matrix import DesignMatrix
from suora.core.solve import unshift
from suora.core.types import Mask, Matrix
from suora.model.decomposition import Decomposition

SHARE = 1e-6
"""Less than this much of a relation is rounding."""


def parts(decomposition: Decomposition) -> Matrix:
    """The part of each of the design's own columns in each relation, with the largest as ±1."""
    aliased = decomposition.aliased
    if not aliased.any():
        return np.zeros((len(aliased), 0, *aliased.shape[1:]))
    padded = np.concatenate([decomposition.relations, np.zeros_like(decomposition.relations[:1])])
    relations = unshift(padded, decomposition.shift, decomposition.coding)[:-1]
    sizes = np.linalg.norm(decomposition.own_triangle(np.zeros(aliased.shape))[:, :-1], axis=0)
    shares = relations * sizes[:, None]
    shares = np.nan_to_num(ratio(shares, np.abs(shares).max(axis=0)))
    return np.asarray(shares * (np.abs(shares) > SHARE))


def involved(decomposition: Decomposition) -> Mask:
    """Whether each estimated column has a part in each relation."""
    return np.asarray((parts(decomposition) != 0) & ~decomposition.aliased[:, None])


def causes(decomposition: Decomposition) -> dict[int, list[int]]:
    each = zip(np.flatnonzero(decomposition.aliased), involved(decomposition).T, strict=True)
    return {int(j): np.flatnonzero(own).tolist() for j, own in each}


def breaks_relation(decomposition: Decomposition, matrix: DesignMatrix) -> Mask | None:
    """The rows about which the fitted ones say nothing."""
    if not decomposition.aliased.any():
        return None
    columns = matrix.columns
    shifts = np.abs(per_row(decomposition.shift, columns)).reshape(len(matrix.z), -1)
    sizes = DesignMatrix(columns, matrix.coding, np.abs(matrix.z) + SHARE * shifts)
    nearest = np.sqrt(matrix.squared_length(decomposition.inverse).min(initial=1))
    typical = np.linalg.norm(decomposition.triangle, axis=0) * nearest
    broken = np.zeros(columns.size, bool)
    for relation in decomposition.relations.swapaxes(0, 1):
        room = sizes.times(np.abs(relation)) + per_row((np.abs(relation) * typical).sum(axis=0), columns)
        broken |= np.abs(matrix.times(relation)) > SHARE * room
    return broken
