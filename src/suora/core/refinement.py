"""The exact tier's solve for many terms: doubles, refined against the exact cross-products G.

Wanted is the triangle T that makes the columns orthonormal: T'GT = I. Given a rough T, that product is worked out
without rounding error. It is then so near I that doubles find its Cholesky root S, and T S⁻¹ is better by many digits.
A column that seems to depend on earlier ones is carried along as its residual, until that shows to be real or not.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmm, dtrsm
from scipy.linalg.lapack import dtrtri

from suora.core.columns import Coding
from suora.core.exact import NOISE, exact_product
from suora.core.triangles import DOUBT, cholesky_skipping
from suora.core.twofold import Twofold, two_product
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector

ROUNDS = 8
HARMLESS = 1e4
"""A column of T that amplifies rounding by less than this is multiplied in doubles."""
SETTLED = 0.01
"""The least share of a column that must be left after the earlier ones, for doubles to have kept their digits."""


class Refined(NamedTuple):
    triangle: Matrix
    inverse: Matrix
    unshifted: Matrix
    sse: PerGroup
    aliased: Mask


def refine(gram: Twofold, shift: Vector, coding: Coding, rounding: Vector) -> Refined | None:
    """None if some columns lie so near the edge of being aliased that a T of doubles cannot settle them."""
    space = _Space.of(gram, shift, coding, rounding)
    root, skipped = cholesky_skipping(gram.high, DOUBT * gram.high.diagonal())
    root[-1, -1] = 1
    own = space.own(dtrtri(root.T, lower=True)[0].T)
    for rounds_left in reversed(range(ROUNDS)):
        own, before = _without(own, skipped), skipped
        working = space.working(own)
        projections, products = space.products(working)
        floor, doubt = space.floor(own), DOUBT * products.diagonal()
        root, skipped = cholesky_skipping(products, np.maximum(floor, doubt))
        is_clear = np.where(skipped, doubt <= floor, root.diagonal() ** 2 > SETTLED * products.diagonal())
        # The residual can be no smaller than the rounding of the coefficients leaves it.
        is_clear[-1] |= rounds_left < ROUNDS // 2
        if is_clear.all() and np.array_equal(skipped[:-1], before[:-1]):
            break
        root[-1, -1] = 1
        own = _divided(own, root)
    else:
        return None
    sse = 0.0 if skipped[-1] else root.item(-1) ** 2
    root[-1, -1] = -1
    inverse = _divided(working.high, root)
    # The design's own columns differ from the working ones only in the rows that absorb a shift.
    unshifted, anchors = inverse.copy(), np.unique(space.anchor[space.shift != 0])
    unshifted[anchors] = _divided(own[anchors], root)
    triangle, aliased = np.triu(_divided(projections, root).T), np.flatnonzero(skipped[:-1])
    triangle[aliased] = inverse[:, aliased] = unshifted[:, aliased] = 0
    triangle[-1, -1] = -1
    return Refined(triangle, inverse, unshifted, sse, skipped[:-1])


def _divided(matrix: Matrix, root: Matrix) -> Matrix:
    """matrix root⁻¹."""
    return np.asarray(dtrsm(1.0, root.T, matrix.T, lower=True).T)


def _without(own: Matrix, skipped: Mask) -> Matrix:
    """No other column may draw on a skipped one, as one that is shifted by it does at first."""
    diagonal = own.diagonal().copy()
    own[skipped] = 0
    np.fill_diagonal(own, diagonal)
    return own


@dataclass
class _Space:
    """The cross-products of the working columns, and how those lie to the design's own."""

    gram: Twofold
    anchor: Index
    shift: Vector
    """Of each column."""
    rounding: Vector

    @classmethod
    def of(cls, gram: Twofold, shift: Vector, coding: Coding, rounding: Vector) -> _Space:
        is_shifted = coding.anchor != np.arange(len(coding.anchor))
        return cls(gram, coding.anchor, shift[coding.vector] * is_shifted, rounding)

    def own(self, working: Matrix) -> Matrix:
        """Combinations of the working columns as those of the design's own, roughly."""
        for j in np.flatnonzero(self.shift):
            working[self.anchor[j]] -= self.shift[j] * working[j]
        return working

    def working(self, own: Matrix) -> Twofold:
        """Combinations of the design's own columns as those of the working ones."""
        moved = Twofold.of(own.copy())
        for j in np.flatnonzero(self.shift):
            row = moved[self.anchor[j]] + two_product(own[j], self.shift[j : j + 1])
            moved.high[self.anchor[j]], moved.low[self.anchor[j]] = row.high, row.low
        return moved

    def floor(self, own: Matrix) -> Vector:
        """The squared length that rounding alone may give to each of these combinations."""
        squares, with_anchor = self.gram.high.diagonal(), self.gram.high[self.anchor, np.arange(len(own))]
        own_squares = squares + self.shift * (2 * with_anchor + self.shift * squares[self.anchor])
        size = np.sqrt(np.abs(own_squares)) @ np.abs(own)
        size[-1] = 0
        of_products, of_values = NOISE * squares * own.diagonal() ** 2, (self.rounding * size) ** 2
        return np.asarray(np.maximum(of_products, of_values))

    def products(self, working: Twofold) -> tuple[Matrix, Matrix]:
        """GT and T'GT."""
        lower, squares = working.high.T, self.gram.high.diagonal()
        projections = dtrmm(1.0, lower, self.gram.high.T, lower=True).T
        products = dtrmm(1.0, lower, projections.T, side=1, lower=True, trans_a=True).T
        is_hard = squares @ working.high**2 > HARMLESS * np.abs(products.diagonal())
        is_hard[-1] = True
        # Slices are cut at the largest entry of a row, so the columns must be of one size first.
        unit = np.ldexp(1.0, np.frexp(np.sqrt(squares))[1])[:, None]
        scaled = working.scaled(unit)
        exact = exact_product(self.gram.scaled(1 / (unit * unit.T)), scaled[:, is_hard])
        among = exact_product(scaled, exact).high
        projections[:, is_hard], products[:, is_hard], products[is_hard] = exact.high * unit, among, among.T
        return projections, products
