"""The summary of some rows from which least squares is solved. Summaries add."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
lazy import polars as pl

from suora.core import exact, products
from suora.core.columns import Coding, Columns, Part
from suora.core.labels import cells, same, union
from suora.core.types import Index, Matrix, PerGroup, Vector


@dataclass(slots=True)
class Moments:
    """Weighted cross-products of the shifted vectors.

    There is a table for each pair of parts. Its axes are the left part's vectors, the right part's,
    the levels of each factor that either has, and last the groups, if any.
    """

    parts: tuple[Part, ...]
    n: PerGroup
    missing: PerGroup
    shift: Matrix
    labels: list[pl.Series]
    """Of each factor, then of the groups."""
    tables: list[Any]
    """Arrays in the fast tier, Twofold in the exact one."""
    lacking: Mapping[str, int] | None = None

    def __add__(self, other: Moments) -> Moments:
        first, second = self._aligned(other)
        if first.shift is not second.shift and first.shift.ndim == 1:
            heavier = first if np.sum(first.n) >= np.sum(second.n) else second
            first, second = first._about(heavier.shift), second._about(heavier.shift)
        lacking = Counter(self.lacking) + Counter(other.lacking) if other.lacking else self.lacking
        tables = [a + b for a, b in zip(first.tables, second.tables, strict=True)]
        n, missing = first.n + second.n, first.missing + second.missing
        return Moments(self.parts, n, missing, first.shift, first.labels, tables, lacking)

    def _aligned(self, other: Moments) -> tuple[Moments, Moments]:
        first, second = self, other
        for factor, (mine, theirs) in enumerate(zip(self.labels, other.labels, strict=True)):
            if not same(mine, theirs):
                labels, here, there = union(mine, theirs)
                first, second = first._widened(factor, labels, here), second._widened(factor, labels, there)
        return first, second

    def _axes(self) -> Iterator[tuple[Any, list[int]]]:
        """Each table, with the labels that its axes after the first two run over."""
        group = [len(self.labels) - 1] if np.ndim(self.n) else []
        return zip(self.tables, (factors + group for _, _, factors in pairs(self.parts)), strict=True)

    def _is_group(self, factor: int) -> bool:
        return bool(np.ndim(self.n)) and factor == len(self.labels) - 1

    def _widened(self, factor: int, labels: pl.Series, where: Index) -> Moments:
        if same(self.labels[factor], labels):
            return self

        def widen(table: Any, axis: int) -> Any:
            wide = np.zeros((*table.shape[:axis], len(labels), *table.shape[axis + 1 :]), table.dtype)
            np.moveaxis(wide, axis, 0)[where] = np.moveaxis(table, axis, 0)
            return wide

        tables = [widen(table, 2 + axes.index(factor)) if factor in axes else table for table, axes in self._axes()]
        n, missing = (widen(count, 0) if self._is_group(factor) else count for count in (self.n, self.missing))
        relabelled = [labels if k == factor else old for k, old in enumerate(self.labels)]
        return Moments(self.parts, n, missing, self.shift, relabelled, tables)

    def _about(self, shift: Vector) -> Moments:
        """The same rows' moments about another shift."""
        step = self.shift - shift
        if not step.any():
            return self
        tables = []
        for table, (left, right, _) in zip(self.tables, pairs(self.parts), strict=True):
            table = table + np.multiply.outer(step[list(left.vectors)], table[0])
            tables.append(table + np.multiply.outer(step[list(right.vectors)], table[:, 0]).swapaxes(0, 1))
        return Moments(self.parts, self.n, self.missing, shift, self.labels, tables)

    def present(self, factor: int) -> Index:
        """The levels of a factor, or the groups, that some row has."""
        if self._is_group(factor):
            return np.flatnonzero(self.n + self.missing)
        table, axes = next((table, axes) for table, axes in self._axes() if factor in axes)
        others = tuple(k for k, axis in enumerate(axes) if axis != factor)
        return np.flatnonzero(table[0, 0].sum(axis=others))

    def narrowed(self, factor: int, levels: Index) -> Moments:
        """With only these levels of a factor, or these groups, in this order."""
        if np.array_equal(levels, np.arange(len(self.labels[factor]))):
            return self
        tables = [t.take(levels, 2 + axes.index(factor)) if factor in axes else t for t, axes in self._axes()]
        n, missing = (count[levels] if self._is_group(factor) else count for count in (self.n, self.missing))
        labels = [old.gather(levels) if k == factor else old for k, old in enumerate(self.labels)]
        return Moments(self.parts, n, missing, self.shift, labels, tables)


def pairs(parts: tuple[Part, ...]) -> Iterator[tuple[Part, Part, list[int]]]:
    for left, right in combinations_with_replacement(parts, 2):
        yield left, right, sorted({*left.factors, *right.factors})


def summarise(columns: Columns, parts: tuple[Part, ...], shift: Matrix, z: Any) -> Moments:
    """The moments of the shifted, weighted vectors `z`: an array, or a Twofold for exact ones."""
    rounded = isinstance(z, np.ndarray)
    dense = products.cross if rounded else exact.dense_products
    keyed = products.keyed_products if rounded else exact.keyed_products
    group = [] if columns.group is None else [columns.group]
    tables: list[Any] = []
    for left, right, factors in pairs(parts):
        if keys := [columns.factors[factor] for factor in factors] + group:
            tables.append(keyed(z, left.vectors, right.vectors, *cells(keys), columns.weights is not None))
        else:
            tables.append(dense(z[: len(left.vectors)]))
    n: PerGroup = columns.size
    if columns.group and rounded and columns.weights is None:
        n = tables[0][0, 0].astype(np.intp)
    elif columns.group:
        n = np.bincount(columns.group.codes, minlength=len(columns.group.labels))
    labels = [key.labels for key in columns.factors + group]
    return Moments(parts, n, columns.missing, shift, labels, tables, columns.lacking)


def gram(tables: list[Matrix], coding: Coding) -> Matrix:
    """The cross-products of the design's columns and the response, picked from the tables."""
    if len(tables) == 1:
        return tables[0] if coding.intercept else tables[0][1:, 1:]
    members = [np.flatnonzero(coding.part == k) for k in range(len(coding.parts))]
    slots = [np.searchsorted(part.vectors, coding.vector[at]) for part, at in zip(coding.parts, members, strict=True)]
    matrix = np.zeros((len(coding.vector), len(coding.vector), *tables[0].shape[2:]))
    indices = combinations_with_replacement(range(len(coding.parts)), 2)
    for table, (a, b), (_, _, factors) in zip(tables, indices, pairs(coding.parts), strict=True):
        left, right = coding.level[members[a]][:, None, factors], coding.level[members[b]][None, :, factors]
        i, j = np.nonzero(((left == right) | (left < 0) | (right < 0)).all(axis=2))
        cell = np.maximum(left[i, 0], right[0, j]).T
        values = table[(slots[a][i], slots[b][j], *cell)]
        matrix[members[a][i], members[b][j]] = matrix[members[b][j], members[a][i]] = values
    return matrix
