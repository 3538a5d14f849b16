"""Solving in another order than that of the terms, and coming back to theirs.

Taken first, the dummies of one category never meet, so their elimination is all zeros and costs next to
nothing. In sixty digits that is the difference between a second and a minute.
"""

import numpy as np

from suora.core.columns import Coding
from suora.core.types import Index, Mask, Matrix, Vector

MANY = 40


def sparse_first(coding: Coding) -> Index | None:
    """The columns with those of the largest part first, if that is worth it."""
    sizes = np.bincount(coding.part)[1:]
    if sizes.max(initial=0) < MANY:
        return None
    return np.argsort(coding.part != sizes.argmax() + 1, kind="stable")


def last_of_each(relations: Matrix, norm: Vector) -> Mask:
    """The columns that the terms' own order would find aliased, given the relations among all."""
    rest = relations * np.where(norm > 0, norm, 1)[:, None]
    aliased = np.zeros(len(rest), bool)
    for j in reversed(range(len(rest))):
        share = np.abs(rest[j]) / np.abs(rest).max(axis=0)
        if share.max(initial=0) > 1e-9:
            k, aliased[j] = share.argmax(), True
            rest = np.delete(rest - np.outer(rest[:, k], rest[j] / rest[j, k]), k, axis=1)
    return aliased


def rotation(triangle: Matrix, aliased: Mask) -> Matrix:
    """Turns a Cholesky root from another order into the triangular one, with the response's row left alone."""
    live = np.flatnonzero(~aliased)
    q, r = np.linalg.qr(triangle[np.ix_(live, live)])
    turn = np.zeros_like(triangle)
    turn[np.ix_(live, live)], turn[-1, -1] = q * np.copysign(1, r.diagonal()), 1
    return turn
