"""From cross-products to coefficients, in double precision or in sixty digits.

The working columns are the design's columns less their shifts. Their cross-products, with the
response last, have the Cholesky root [[R, z], [0, √SSE]]. Inverting [[R, z], [0, -1]] gives
[[R⁻¹, b], [0, -1]]: the root of the covariance and the coefficients at once.
"""

from dataclasses import dataclass, fields, replace
from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from suora.core.arithmetic import lengths
from suora.core.columns import Coding
from suora.core.exact import NOISE
from suora.core.refinement import Refined, refine
from suora.core.triangles import DOUBT, cholesky_skipping
from suora.core.twofold import Twofold, to_decimal
from suora.core.types import Mask, Matrix, PerGroup, Vector
from suora.errors import ModelError

DIGITS = 60
DECIMAL_TERMS, UNSETTLED_TERMS = 30, 600
"""The most terms for which one fit is solved in Decimals at once, and for which it is if refining fails."""


@dataclass(slots=True)
class Solution:
    n: PerGroup
    sse: PerGroup
    shift: Matrix
    """Of each vector."""
    triangle: Matrix
    """[[R, z], [0, -1]] for the working columns. An aliased column has a row of zeros."""
    inverse: Matrix
    """Its inverse: [[R⁻¹, b], [0, -1]]."""
    unshifted: Matrix
    """The same for the design's own columns."""
    aliased: Mask
    rank: PerGroup
    exact: PerGroup = False

    def replaced(self, groups: Mask, other: Solution) -> Solution:
        """With another's for some of the groups. It takes over the arrays of this one."""
        merged = replace(self, shift=self.shift.copy(), exact=np.broadcast_to(self.exact, groups.shape).copy())
        for own in fields(self):
            getattr(merged, own.name)[..., groups] = getattr(other, own.name)
        return merged


def unshift(rows: Any, shift: Any, coding: Coding) -> Any:
    """Coefficients of the working columns as those of the design's own; with -shift, the other way."""
    moved = rows.copy()
    if len(coding.parts) == 1 and rows.ndim == 2:
        if coding.intercept:
            moved[0] -= shift.dot(rows)
        return moved
    for j, (anchor, vector) in enumerate(zip(coding.anchor, coding.vector, strict=True)):
        if anchor != j:
            moved[anchor] -= shift[vector] * rows[j]
    return moved


def shift_columns(matrix: Any, shift: Any, coding: Coding) -> Any:
    """A matrix over the design's own columns as one over the working columns; with -shift, the other way."""
    return matrix - matrix[:, coding.anchor] * shift[coding.vector]


def solve_fast(gram: Matrix, n: PerGroup, shift: Matrix, coding: Coding) -> Solution:
    triangle, inverse, sse, aliased = _in_doubles(gram)
    return Solution(n, sse, shift, triangle, inverse, unshift(inverse, shift, coding), aliased, _rank(aliased))


def coefficients(gram: Matrix) -> Vector:
    """The coefficients alone, with zero for a column that the others determine."""
    inverse = _in_doubles(gram)[1]
    return inverse[:-1, -1]


def _in_doubles(gram: Matrix) -> tuple[Matrix, Matrix, PerGroup, Mask]:
    if gram.ndim > 2:
        return _eliminate(gram, DOUBT * _diagonal(gram))
    triangle, failed = dpotrf(gram)
    skipped = np.zeros(len(gram), bool)
    if failed:
        triangle, skipped = cholesky_skipping(gram, DOUBT * gram.diagonal())
    root = 0.0 if skipped[-1] else triangle.item(-1)
    triangle[-1, -1] = -1
    inverse, aliased = dtrtri(triangle)[0], skipped[:-1]
    if failed:
        triangle[:-1][aliased], inverse[:, :-1][:, aliased] = 0, 0
    return triangle, inverse, root * root, aliased


def solve_exact(gram: Twofold, n: PerGroup, shift: Matrix, coding: Coding, rounding: Vector) -> Solution:
    """`rounding` is the relative error that each column's stored values may carry."""
    is_wide = gram.high.ndim == 2 and coding.width > DECIMAL_TERMS
    refined = refine(gram, shift, coding, rounding) if is_wide else None
    if is_wide and refined is None and coding.width > UNSETTLED_TERMS:
        raise ModelError("So many terms are too nearly collinear to be told apart. Centre them, or leave some out.")
    triangle, inverse, unshifted, sse, aliased = refined or _in_decimals(gram, shift, coding, rounding)
    noise = NOISE * np.sqrt(gram.high[-1, -1])
    triangle[:-1, -1][np.abs(triangle[:-1, -1]) <= noise] = 0
    dust = np.where(sse == 0, _dust(gram.high, inverse, unshifted), noise * lengths(unshifted[:-1, :-1]))
    unshifted[:-1, -1][np.abs(unshifted[:-1, -1]) <= dust] = 0
    return Solution(n, sse, shift, triangle, inverse, unshifted, aliased, _rank(aliased), True)


def _dust(gram: Matrix, inverse: Matrix, unshifted: Matrix) -> Vector:
    """How far the rounding of the cross-products can move each coefficient. In a perfect fit no error would hide it."""
    sizes = np.einsum("j...,jk...->k...", np.sqrt(np.abs(_diagonal(gram))), np.abs(inverse))
    in_basis = NOISE * sizes[:-1] * sizes[-1]
    return np.asarray(np.einsum("jk...,k...->j...", np.abs(unshifted[:-1, :-1]), in_basis))


def _in_decimals(gram: Twofold, shift: Matrix, coding: Coding, rounding: Vector) -> Refined:
    with localcontext(prec=DIGITS):
        exact_shift = to_decimal(shift)
        # The response stays shifted, so that a constant one is exactly zero.
        of_terms = exact_shift.copy()
        of_terms[coding.response] = 0
        raw = shift_columns(shift_columns(gram.decimals(), -of_terms, coding).swapaxes(0, 1), -of_terms, coding)
        triangle, inverse, sse, aliased = _eliminate(raw, to_decimal(NOISE * _diagonal(gram.high)), rounding)
        noise = NOISE * np.sqrt(gram.high[-1, -1])
        triangle[:-1, -1] = np.where(np.abs(triangle[:-1, -1].astype(float)) > noise, triangle[:-1, -1], 0)
        inverse[:-1, -1] = (inverse[:-1, :-1] * triangle[None, :-1, -1]).sum(axis=1)
        return Refined(
            shift_columns(triangle, of_terms, coding).astype(float),
            unshift(inverse, -of_terms, coding).astype(float),
            unshift(inverse, exact_shift - of_terms, coding).astype(float),
            np.asarray(sse, float)[()],
            aliased,
        )


def _rank(aliased: Mask) -> PerGroup:
    return len(aliased) - (int(np.count_nonzero(aliased)) if aliased.ndim == 1 else aliased.sum(axis=0))


def _diagonal(matrix: Any) -> Any:
    return matrix.diagonal().T


def _dot(matrix: Any, vector: Any) -> Any:
    """matrix' vector, for each group. Zeros cost as much as any Decimal, and categories give many."""
    if matrix.ndim == 2:
        used = np.flatnonzero(vector)
        return vector[used].dot(matrix[used])
    return (matrix * vector[:, None]).sum(axis=0) if matrix.dtype == object else np.einsum("ijg,ig->jg", matrix, vector)


def _eliminate(gram: Any, floor: Any, rounding: Vector | None = None) -> tuple[Any, Any, PerGroup, Mask]:
    """Cholesky's method in the order of the terms, passing over those that earlier ones determine.

    It takes Decimals, or a matrix of doubles for each group.
    """
    one: Any = Decimal(1) if gram.dtype == object else 1.0
    zero = one - one
    triangle, inverse = np.full_like(gram, zero), np.full_like(gram, zero)
    aliased = np.zeros(gram.shape[1:], bool)
    norm = np.sqrt(np.abs(_diagonal(gram).astype(float)))
    for k in range(len(gram)):
        row = gram[k, k:] - _dot(triangle[:k, k:], triangle[:k, k])
        relation = _dot(inverse[:k, :k].swapaxes(0, 1), triangle[:k, k])
        aliased[k] = ~np.asarray(row[0] > floor[k], bool)
        if k == len(gram) - 1:
            break
        if rounding is not None:
            size = norm[k] + (np.abs(relation.astype(float)) * norm[:k]).sum(axis=0)
            aliased[k] |= np.asarray(row[0], float) <= (rounding[k] * size) ** 2
        scale = np.where(aliased[k], zero, one / np.sqrt(np.where(aliased[k], one, row[0])))
        triangle[k, k:], inverse[:k, k], inverse[k, k] = row * scale, -relation * scale, scale[()]
    triangle[-1, -1], inverse[-1, -1], inverse[:-1, -1] = -one, -one, relation
    return triangle, inverse, np.where(aliased[-1], zero, row[0])[()], aliased[:-1]
