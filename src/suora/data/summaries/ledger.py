"""Keeps, in one pass and little memory, what is needed to tell whether a row sums up others."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Matrix, Vector
from suora.data.summaries.chains import Chain
from suora.data.summaries.chance import LARGEST_VALUE, NEAR
from suora.data.summaries.words import word_in

SAMPLED_ROWS = 64
PILOTS = 2
"""So many of the first columns are searched for unlabelled subtotals."""
MOST_CANDIDATES = 200_000


class Candidate(NamedTuple):
    kind: str
    """The word in its label, the chain that found it, or "edge" for the first and the last row."""
    position: int
    line: int
    label: str
    values: Vector
    before: Matrix
    """The `tally` of all rows above it."""


def tally(values: Matrix) -> Matrix:
    """What each value adds to its column's count, sum and sum of squares: one more axis, the first."""
    known = np.nan_to_num(values)
    return np.array([~np.isnan(values), known, known * known])


class Ledger:
    def __init__(self, units: Sequence[float]) -> None:
        """`units` are the steps in which each column's values are written. The first columns guide the search."""
        self.units, self.size = units, 0
        self.total = np.zeros((3, len(units)))
        self.candidates: list[Candidate] = []
        self.sample: Matrix = np.empty((0, len(units)))
        self._chains = [(j, Chain(first)) for j in range(min(PILOTS, len(units))) for first in (None, 0, 1)]
        self._edges: list[Candidate] = []

    @np.errstate(over="ignore", invalid="ignore")
    def add(
        self,
        columns: Sequence[Vector],
        lines: Callable[[int], int],
        labels: Mapping[int, str],
        name: Callable[[int], str],
    ) -> None:
        """`labels` are those that name a summary, and `name` gives that of any row."""
        size, added, filled = len(columns[0]), np.empty_like(self.total), list(columns)
        columns = list(columns)
        for j, values in enumerate(columns):
            added[:, j] = size, values.sum(), values @ values
            if not math.isfinite(added[2, j]):
                is_known = np.abs(values) < LARGEST_VALUE
                columns[j] = np.where(is_known, values, np.nan)
                filled[j] = known = np.where(is_known, values, 0)
                added[:, j] = np.count_nonzero(is_known), known.sum(), known @ known
        found = [(str(word_in(label)), row) for row, label in labels.items()] + self._links(filled, added)
        if found and len(self.candidates) < MOST_CANDIDATES:
            self._keep(found, columns, lines, name)
        if len(self.sample) < SAMPLED_ROWS:
            self.sample = np.vstack([self.sample, np.array([values[:SAMPLED_ROWS] for values in columns]).T])
        first, last = np.array([values[[0, -1]] for values in columns]).T
        opening = self._edges[:1] or [Candidate("edge", 0, lines(0), name(0), first, self.total)]
        self.total, self.size = self.total + added, self.size + size
        self._edges = [*opening, Candidate("edge", self.size - 1, lines(size - 1), name(size - 1), last, self.total)]

    def _links(self, columns: Sequence[Vector], added: Matrix) -> list[tuple[str, int]]:
        ranges = [(float(values.min()), float(values.max())) for values in columns[:PILOTS]]
        return [
            (f"chain {k}", row)
            for k, (j, chain) in enumerate(self._chains)
            for row in chain.links(columns[j], added[1, j], *ranges[j], self.units[j])
        ]

    def _keep(
        self,
        found: list[tuple[str, int]],
        columns: Sequence[Vector],
        lines: Callable[[int], int],
        name: Callable[[int], str],
    ) -> None:
        rows = np.array([row for _, row in found])
        values = np.array([column[: rows.max() + 1] for column in columns]).T
        own = tally(np.where(np.abs(values) < LARGEST_VALUE, values, np.nan))
        before = self.total[:, None] + own.cumsum(axis=1)[:, rows] - own[:, rows]
        for k, (kind, row) in enumerate(found):
            self.candidates.append(
                Candidate(kind, self.size + row, lines(row), name(row), values[row].copy(), before[:, k])
            )

    def edges(self) -> list[Candidate]:
        first, last = self._edges
        return [first, last._replace(before=self.total - tally(last.values))]

    def may_sum_up_others(self) -> bool:
        """Whether a row could be a summary of rows that were not seen: it is called one, or is a vast first or last."""
        count, total, squares = self.total
        mean = ratio(total, count)
        variance = np.maximum(ratio(squares, count) - mean**2, 1e-12 * mean**2)
        is_vast = any(((edge.values - mean) ** 2 > 100 * variance).any() for edge in self._edges)
        return is_vast or any(not one.kind.startswith("chain") for one in self.candidates)

    def has_likely_edge(self) -> bool:
        """Whether the first or the last row is near the sum of the others in some column, or their mean in all."""
        return any(map(self._is_near_sum_or_mean, self._edges))

    def _is_near_sum_or_mean(self, edge: Candidate) -> bool:
        each = zip(edge.values.tolist(), *self.total.tolist(), strict=True)
        known = [(value, n, total, squares) for value, n, total, squares in each if not math.isnan(value) and n > 1]
        # The total includes the row itself.
        if any(value and abs(total - 2 * value) <= NEAR * abs(value) for value, _, total, _ in known):
            return True
        means = ((value, total / n, squares / n) for value, n, total, squares in known)
        return all((value - mean) ** 2 <= 0.01 * (mean_square - mean**2) for value, mean, mean_square in means)
