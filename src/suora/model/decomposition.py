"""The weighted design as QR: an orthonormal basis Q, which is never stored, and a triangle R.

The working columns are the design's own less their shifts. A direction is a vector in the basis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import lengths, multiplied
from suora.core.columns import Coding, Columns
from suora.core.matrix import DesignMatrix
from suora.core.solve import Solution, shift_columns, unshift
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector
from suora.model.absorption import Absorption


class Coefficients(NamedTuple):
    """One answer in three sets of coordinates. An aliased column has zero."""

    own: Vector
    working: Vector
    in_basis: Vector
    """Rb: for least squares, the square of each is what its column adds to the model's sum of squares."""

    @classmethod
    def of(cls, solution: Solution) -> Coefficients:
        return cls(solution.unshifted[:-1, -1], solution.inverse[:-1, -1], solution.triangle[:-1, -1])


@dataclass
class Decomposition:
    coding: Coding
    shift: Matrix
    """Of each vector."""
    triangle: Matrix
    """R of the working columns. An aliased column has a row of zeros."""
    inverse: Matrix
    own_inverse: Matrix
    """R⁻¹ of the design's own columns: a row is the direction of one coefficient."""
    aliased: Mask
    rank: PerGroup
    exact: PerGroup
    """Whether it took the exact tier."""
    written: Coding | None = None
    """The design's own coding, if a stand-in was fitted to its columns written out."""
    absorption: Absorption | None = None

    @classmethod
    def of(cls, solution: Solution, coding: Coding) -> Decomposition:
        triangles = solution.triangle[:-1, :-1], solution.inverse[:-1, :-1], solution.unshifted[:-1, :-1]
        return cls(coding, solution.shift, *triangles, solution.aliased, solution.rank, solution.exact)

    def group(self, k: int) -> Decomposition:
        arrays = (array[..., k] for array in (self.shift, self.triangle, self.inverse, self.own_inverse, self.aliased))
        exact = np.broadcast_to(self.exact, self.rank.shape)[k]
        return Decomposition(self.coding, *arrays, int(self.rank[k]), bool(exact))  # type: ignore[call-arg, arg-type]

    def coefficients(self, working: Vector) -> Coefficients:
        own = unshift(np.append(working, -1)[:, None], self.shift, self.coding)[:-1, 0]
        return Coefficients(own, working, self.triangle @ working)

    def own_triangle(self, response: Vector) -> Matrix:
        """R of the design's own columns, and last a response that is given in the basis."""
        working = np.concatenate([self.triangle, response[:, None]], axis=1)
        return np.asarray(shift_columns(working, -self.shift, self.coding))

    @property
    def sizes(self) -> Vector:
        """The length of each working column, to divide by. A column of zeros gets that of the longest."""
        sizes = lengths(self.triangle.T)
        return np.where(sizes > 0, sizes, sizes.max())

    def matrix(self, columns: Columns, levels: list[Index] | None = None) -> DesignMatrix:
        """`levels` are those of the absorbed effects."""
        if self.written is None:
            return DesignMatrix(columns, self.coding, columns.shifted(self.shift))
        own = DesignMatrix.unshifted(columns, self.written)
        z = np.vstack([own.z[0], own.dense()[self.written.intercept :], own.response]) - self.shift[:, None]
        if self.absorption:
            self.absorption.take_out(z[1:], levels, self.aliased)
        return DesignMatrix(columns, self.coding, z)

    @cached_property
    def square(self) -> Matrix | None:
        """(X'WX)⁻¹, unless it would lose digits or there is one for each group."""
        return None if np.ndim(self.rank) or self.exact else self.inverse @ self.inverse.T

    def distance(self, matrix: DesignMatrix) -> Vector:
        """x'(X'WX)⁻¹x: the leverage that each row would have with weight 1."""
        return matrix.squared_length(self.inverse, self.square if matrix.is_wide else None)

    @cached_property
    def relations(self) -> Matrix:
        """A column for each aliased one: the combination of working columns that is zero in every fitted row."""
        which = np.flatnonzero(self.aliased.reshape(len(self.aliased), -1).any(axis=1))
        combination = -multiplied(self.inverse, self.triangle[:, which])
        combination[which, np.arange(len(which))] += 1
        return np.asarray(combination * self.aliased[which])
