"""The design matrix of one block, without its dummy columns ever being written out."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
lazy from scipy.sparse import csc_array

from suora.core.columns import Coding, Columns
from suora.core.labels import cells
from suora.core.products import applied
from suora.core.types import Index, Matrix, Vector

WIDE = 48
"""With more columns than this, most of them dummies, sparse arithmetic is the faster."""


@dataclass
class DesignMatrix:
    columns: Columns
    coding: Coding
    z: Matrix
    """The ones and the shifted vectors."""

    @classmethod
    def unshifted(cls, columns: Columns, coding: Coding) -> DesignMatrix:
        return cls(columns, coding, columns.shifted(np.zeros(len(columns.vectors) + 1)))

    @property
    def response(self) -> Vector:
        response: Vector = self.z[self.coding.response]
        return response

    @property
    def _plain(self) -> Matrix:
        return self.z[0 if self.coding.intercept else 1 : self.coding.response]

    @cached_property
    def _plain_columns(self) -> Index:
        return np.flatnonzero(self.coding.part[:-1] == 0)

    @cached_property
    def _coded(self) -> list[tuple[Index, Vector]]:
        """For each term with factors: the column that a row falls in (the width, if none) and its value there."""
        coding, terms = self.coding, []
        for k, part in enumerate(coding.parts[1:], 1):
            cell, shape = cells([self.columns.factors[factor] for factor in part.factors])
            for vector in part.vectors:
                members = np.flatnonzero((coding.part == k) & (coding.vector == vector))
                if len(members):
                    column = np.full(prod(shape), coding.width)
                    column[np.ravel_multi_index(tuple(coding.level[members][:, part.factors].T), shape)] = members
                    terms.append((column[cell], self.z[vector]))
        return terms

    @property
    def is_wide(self) -> bool:
        filled = len(self._plain) + len(self._coded)
        return self.columns.group is None and self.coding.width > max(WIDE, filled**2 // 2)

    def dense(self) -> Matrix:
        """Columns by rows."""
        if not self._coded:
            return self._plain
        matrix = np.zeros((self.coding.width + 1, self.columns.size))
        matrix[self._plain_columns] = self._plain
        for column, value in self._coded:
            matrix[column, np.arange(len(column))] = value
        return matrix[:-1]

    def sparse(self) -> Any:
        """Columns by rows."""
        size = self.columns.size
        plain = [(np.full(size, j), value) for j, value in zip(self._plain_columns, self._plain, strict=True)]
        column, value = (np.column_stack(side) for side in zip(*plain, *self._coded, strict=True))
        starts = np.arange(size + 1) * column.shape[1]
        return csc_array((value.ravel(), column.ravel(), starts), (self.coding.width + 1, size))[:-1]

    def times(self, coef: Matrix) -> Vector:
        """Each row times the coefficients, or times those of its group."""
        group = self.columns.group
        if group is None:
            total: Vector = coef[self._plain_columns].dot(self._plain)
        else:
            total = np.einsum("jm,jm->m", coef[self._plain_columns].take(group.codes, axis=1), self._plain)
        padded = np.concatenate([coef, np.zeros_like(coef[:1])])
        for column, value in self._coded:
            total += value * (padded[column] if group is None else padded[column, group.codes])
        return total

    def sums(self, vectors: Matrix) -> Matrix:
        """X'v for each of some vectors v."""
        sums = np.zeros((self.coding.width + 1, len(vectors)))
        sums[self._plain_columns] = self._plain @ vectors.T
        for column, value in self._coded:
            sums += np.array([np.bincount(column, value * vector, len(sums)) for vector in vectors]).T
        return sums[:-1]

    def mapped(self, root: Matrix) -> Matrix:
        """root' x for each row x. With R⁻¹ as the root, these are rows of an orthonormal basis."""
        if self.columns.group is not None:
            return np.array([self.times(column) for column in root.swapaxes(0, 1)])
        return np.asarray(root.T @ self.sparse()) if self.is_wide else applied(root.T, self.dense())

    def squared_length(self, root: Matrix, square: Matrix | None = None) -> Vector:
        """|root' x|² for each row x. `square` is root root', for a well-conditioned design only."""
        if square is None or not self.is_wide:
            mapped = self.mapped(root)
            length: Vector = np.einsum("jm,jm->m", mapped, mapped)
            return length
        plain, padded = self._plain_columns, np.pad(square, (0, 1))
        length = np.einsum("jm,jm->m", square[np.ix_(plain, plain)] @ self._plain, self._plain)
        for k, (column, value) in enumerate(self._coded):
            beside = np.einsum("jm,jm->m", padded[plain].take(column, axis=1), self._plain)
            beside += sum(padded[column, other] * others for other, others in self._coded[:k])
            length += value * (2 * beside + value * padded[column, column])
        return np.asarray(np.maximum(length, 0))
