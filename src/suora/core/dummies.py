"""Least squares on the dummies of several factors, none of which is ever written out.

The first factor is taken out exactly, by its means. What is left for the others is a sparse system: a graph
Laplacian, for two. Conjugate gradients solve it quickly if the graph is well connected, and if it is not, that is just
when a sparse factorisation is cheap.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, cast

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
lazy from scipy.sparse.linalg import splu

from suora.core.arithmetic import ratio
from suora.core.parallel import ordered_map, spans
from suora.core.types import Index, Mask, Matrix, Vector

TOLERANCE_OF_EFFECTS = 1e-10
"""Of what is left of the normal equations, relative to the vector."""
TRIAL_STEPS, FURTHER_STEPS, MOST_GRADIENT_STEPS = 6, 90, 10_000
PROMISING = 3e-3
"""With this much left after the trial, the further steps will do, which is less than a factorisation costs."""
MOST_FILL, MOST_FACTORING = 2e8, 2e11
"""The most operations to spend on forming the reduced system, and on its factorisation."""
DENSE_LEVELS = 3000
"""A reduced system of so few levels is affordable even if it has no zeros."""
NULL_SHARE = 1e-11
"""If no more than this share of a level's weight is left in the reduced system, that is only rounding."""


class NotConvergedError(Exception):
    pass


class Dummies:
    def __init__(self, codes: Sequence[Index], totals: Sequence[Vector], weights: Vector | None) -> None:
        """`totals` are the weights of each factor's levels, of which none is empty. The first should have the most."""
        self.codes, self.totals, self.weights = codes, totals, weights
        self.starts = np.cumsum([0, *map(len, totals[1:])])

    def take_out(self, z: Matrix) -> list[Matrix]:
        """Leaves the residuals in `z`, and returns each factor's effects: a row for each vector."""
        sums = list(ordered_map(self._sums, z))
        tables = [np.array(own) for own in zip(*sums, strict=True)]
        effects = [tables[0] / self.totals[0]]
        if len(self.codes) > 1:
            squares = np.array([own @ (own if self.weights is None else own * self.weights) for own in z])
            within = np.maximum(squares - np.einsum("jg,jg->j", tables[0], effects[0]), 1e-8 * squares)
            others = self._solved(np.hstack(tables[1:]).T - self._links.T @ effects[0].T, within)
            effects = [
                effects[0] - (self._links @ others).T / self.totals[0],
                *np.split(others.T, self.starts[1:-1], axis=1),
            ]
        effects = [np.ascontiguousarray(own) for own in effects]
        list(ordered_map(lambda j: self._subtract(z[j], [own[j] for own in effects]), range(len(z))))
        return effects

    def _sums(self, vector: Vector) -> list[Any]:
        weighted = vector if self.weights is None else vector * self.weights
        return [np.bincount(codes, weighted, len(total)) for codes, total in zip(self.codes, self.totals, strict=True)]

    def _subtract(self, vector: Vector, effects: list[Vector]) -> None:
        for rows in spans(len(vector), 1 << 16):
            for codes, own in zip(self.codes, effects, strict=True):
                vector[rows] -= own.take(codes[rows], mode="wrap")

    def _table(self, first: int, second: int) -> Any:
        """The weight in each cell of two factors."""
        rows, columns = self.codes[first], self.codes[second]
        shape = len(self.totals[first]), len(self.totals[second])
        if (size := shape[0] * shape[1]) <= 2 * len(rows):
            dense = np.bincount(rows * shape[1] + columns, self.weights, size).reshape(shape)
            return sparse.csr_array(dense.astype(float))
        weights = np.ones(len(rows)) if self.weights is None else self.weights
        return sparse.csr_array((weights, (rows.astype(np.int32), columns.astype(np.int32))), shape)

    @cached_property
    def _tables(self) -> dict[tuple[int, int], Any]:
        pairs = list(combinations(range(len(self.codes)), 2))
        return dict(zip(pairs, ordered_map(lambda pair: self._table(*pair), pairs), strict=True))

    @cached_property
    def _links(self) -> Any:
        """Between the levels of the first factor and those of all the others."""
        tables = [self._tables[0, k] for k in range(1, len(self.codes))]
        return tables[0] if len(tables) == 1 else sparse.hstack(tables, "csr")

    @cached_property
    def _shares(self) -> Any:
        """The same, as shares of the first factor's levels."""
        links = self._links
        shares = links.data / np.repeat(self.totals[0], np.diff(links.indptr))
        return sparse.csr_array((shares, links.indices, links.indptr), links.shape)

    @cached_property
    def _among_others(self) -> Any:
        def block(i: int, j: int) -> Any:
            if i == j:
                return sparse.diags_array(self.totals[i])
            return self._tables[i, j] if i < j else self._tables[j, i].T

        others = range(1, len(self.codes))
        return sparse.block_array([[block(i, j) for j in others] for i in others], format="csr")

    @cached_property
    def _reduced(self) -> Any:
        """The normal equations of the others, with the first factor taken out."""
        return (self._among_others - self._links.T @ self._shares).tocsc()

    def _product(self, vectors: Matrix) -> Matrix:
        halves = [np.ascontiguousarray(half) for half in np.array_split(vectors, 1 + (self._links.nnz > 1e5), axis=1)]
        through = np.hstack(list(ordered_map(lambda half: self._links.T @ (self._shares @ half), halves)))
        return np.asarray(self._among_others @ vectors - through)

    def _solved(self, right: Matrix, sizes: Vector) -> Matrix:
        totals = np.concatenate(self.totals[1:])
        diagonal = totals - np.bincount(self._links.indices, self._links.data * self._shares.data, len(totals))
        scale = np.where(diagonal > NULL_SHARE * totals, 1 / np.maximum(diagonal, 1e-300), 0)[:, None]

        def left(residual: Matrix) -> Vector:
            return np.asarray(np.sqrt(np.einsum("gj,gj->j", residual * scale, residual) / (sizes + 1e-300)))

        descent = _Descent(self._product, lambda residual: residual * scale, left, right)
        start = max(descent.worst, 1e-300)
        has_converged = descent.run(TRIAL_STEPS)
        if not has_converged and descent.worst < PROMISING * start:
            has_converged = descent.run(FURTHER_STEPS)
        if not has_converged and self._can_factor:
            descent = _Descent(lambda vectors: self._reduced @ vectors, self._factored(totals), left, right)
        if not descent.run(MOST_GRADIENT_STEPS):
            raise NotConvergedError
        return descent.solution

    @property
    def _can_factor(self) -> bool:
        """The work is at most that of a band. Levels that meet most others, as years do, are set aside for last."""
        if np.square(np.diff(self._links.indptr), dtype=float).sum() > MOST_FILL:
            return False
        if self._reduced.shape[0] <= DENSE_LEVELS:
            return True
        usual = np.flatnonzero(np.diff(self._reduced.indptr) < self._reduced.shape[0] / 4)
        graph = self._reduced[:, usual][usual].tocsr()
        place = np.argsort(csgraph.reverse_cuthill_mckee(graph, True)) if len(usual) else usual
        widths, edges = np.zeros(len(usual)), graph.tocoo()
        np.maximum.at(widths, edges.row, np.asarray(place[edges.row] - place[edges.col], float))
        aside = self._reduced.shape[0] - len(usual)
        return bool(((widths + aside) ** 2).sum() + float(aside) ** 3 < MOST_FACTORING)

    def _factored(self, totals: Vector) -> Callable[[Matrix], Matrix]:
        """A little on the diagonal makes the system regular, and the steps that follow undo it."""
        regular = (self._reduced + sparse.diags_array(NULL_SHARE * totals)).tocsc()
        triangles = splu(regular, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return cast("Callable[[Matrix], Matrix]", triangles.solve)

    @cached_property
    def components(self) -> dict[tuple[int, int], tuple[Index, Index]]:
        """For each pair of factors, which connected set each of their levels is in."""
        return {pair: _components(table) for pair, table in self._tables.items()}

    @property
    def rank(self) -> int:
        """Exact for one or two factors. More may overlap in ways that no pair shows, and it is then too high."""
        shared = [max(self.components[i, k][1].max() + 1 for i in range(k)) for k in range(1, len(self.codes))]
        return int(sum(map(len, self.totals)) - sum(shared))

    def leverages(self) -> Vector | None:
        """Of each row, from the dummies alone. None if the other factors have too many levels."""
        distance = 1 / self.totals[0][self.codes[0]]
        if self.starts[-1] > DENSE_LEVELS:
            return None
        if self.starts[-1]:
            root = np.sqrt(np.concatenate(self.totals[1:]))
            inverse = np.linalg.pinv(self._reduced.toarray() / np.outer(root, root), NULL_SHARE, hermitian=True)
            inverse /= np.outer(root, root)
            for rows in spans(len(distance), max((1 << 22) // len(inverse), 1)):
                own = self._dummy_rows(rows) - self._shares[self.codes[0][rows]]
                distance[rows] += own.multiply(own @ inverse).sum(axis=1)
        return distance if self.weights is None else distance * self.weights

    def _dummy_rows(self, rows: slice) -> Any:
        columns = np.column_stack([codes[rows] for codes in self.codes[1:]]) + self.starts[:-1]
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(columns), self.starts[-1]))


def _components(table: Any) -> tuple[Index, Index]:
    """Each row of the table joins its columns to its first."""
    first = table.indices[table.indptr[:-1]]
    joined = np.repeat(first, np.diff(table.indptr))
    label = np.arange(table.shape[1])
    # A few of the links usually connect everything, and the rest need only be seen to add nothing.
    for step in (max(len(joined) // (20 * len(label)), 1), 1):
        ends = label[joined[::step]], label[table.indices[::step]]
        is_new = ends[0] != ends[1]
        graph = sparse.coo_array((np.ones(is_new.sum()), (ends[0][is_new], ends[1][is_new])), (label.max() + 1,) * 2)
        label = csgraph.connected_components(graph, directed=False)[1][label]
        if step == 1 or not label.any():
            break
    return label[first], label


class _Descent:
    """Preconditioned conjugate gradients, on several right sides at once."""

    def __init__(
        self,
        product: Callable[[Matrix], Matrix],
        guess: Callable[[Matrix], Matrix],
        left: Callable[[Matrix], Vector],
        right: Matrix,
    ) -> None:
        self._product, self._guess, self._left = product, guess, left
        self.solution, self._residual = np.zeros(right.shape), right.copy()
        self._direction, self._size = np.zeros(right.shape), np.ones(right.shape[1])

    @property
    def worst(self) -> float:
        return float(self._left(self._residual).max())

    def run(self, steps: int) -> bool:
        """Whether it has converged."""
        for _ in range(steps):
            if not (is_open := self._left(self._residual) > TOLERANCE_OF_EFFECTS).any():
                break
            guess = self._guess(self._residual) * is_open
            size = np.einsum("gj,gj->j", guess, self._residual)
            self._direction, self._size = guess + self._direction * np.nan_to_num(ratio(size, self._size)), size
            image = self._product(self._direction)
            length = np.where(is_open, ratio(size, np.einsum("gj,gj->j", self._direction, image)), 0)
            self.solution += self._direction * length
            self._residual -= image * length
        return self.worst <= TOLERANCE_OF_EFFECTS


def alone_in_a_level(codes: Sequence[Index], counts: Sequence[Index]) -> Mask | None:
    """The rows that are alone in a level, at once or when other such rows are gone. None if there are none."""
    if not any((own == 1).any() for own in counts):
        return None
    if len(codes) == 1:
        return (counts[0] == 1).take(codes[0], mode="wrap")
    is_alone, every = np.zeros(len(codes[0]), bool), np.arange(len(codes[0]), dtype=float)
    counts = [own.copy() for own in counts]
    # When a level has one row left, the sum of its rows' positions is that row's.
    sums = list(ordered_map(lambda own: np.bincount(own, every), codes))
    levels = [np.flatnonzero(count == 1) for count in counts]
    while any(map(len, levels)):
        positions = np.concatenate([total[own] for total, own in zip(sums, levels, strict=True)])
        rows = np.unique(positions).astype(np.intp)
        is_alone[rows], levels = True, []
        for own, count, total in zip(codes, counts, sums, strict=True):
            np.subtract.at(count, own[rows], 1)
            np.subtract.at(total, own[rows], rows)
            levels.append(own[rows][count[own[rows]] == 1])
    return is_alone
