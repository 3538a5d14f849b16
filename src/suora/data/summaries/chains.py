"""Finds, in one column, the unlabelled rows that may be subtotals."""

from collections.abc import Iterator

import numpy as np

from suora.core.types import Vector

LEAST_RUN = 2
"""The fewest rows that a link may sum up."""
RELATIVE_GAP = 1e-3
"""How far a link may be from its sum, as a share of it, however coarsely the column is rounded."""


class Chain:
    """Each link holds the sum of the rows back to the link before it, or on to the link after it."""

    def __init__(self, heads_from: int | None = None) -> None:
        """`heads_from` is the position of the first link, if links stand above their rows."""
        self._first, self._is_heading = heads_from, heads_from is not None
        self._head = self._sum = 0.0
        self._count = 0

    def links(self, values: Vector, total: float, low: float, high: float, unit: float) -> Iterator[int]:
        """In the next block, whose sum and range are given."""
        start, reach, head = 0, 64, []
        if self._first is not None:
            if self._first >= len(values):
                self._first -= len(values)
                return
            start, self._head, self._first = self._first + 1, float(values[self._first]), None
            head = [start - 1]
        passed = float(values[:start].sum())
        while start < len(values):
            # Once a sum of positive values has passed all that it could equal, it never comes back.
            highest = self._head if self._is_heading else high
            if low >= 0 and self._sum > highest + 2 * unit:
                break
            window = values[start : start + reach]
            link = self._search(window, unit)
            seen = window if link is None else window[: link + 1]
            added = float(seen.sum())
            start, self._count = start + len(seen), self._count + len(seen)
            passed, self._sum = passed + added, self._sum + added
            reach *= 4
            if link is not None:
                self._head, self._sum, self._count, reach = float(window[link]), 0.0, 0, 64
                yield from [*head, start - 1]
                head = []
        self._sum, self._count = self._sum + total - passed, self._count + len(values) - start

    def _search(self, window: Vector, unit: float) -> int | None:
        target = self._head if self._is_heading else window
        before = self._sum + window.cumsum() - window
        is_link = np.abs(before - target) < np.minimum(2.5 * unit, RELATIVE_GAP * np.abs(target))
        is_link[: max(LEAST_RUN - self._count, 0)] = False
        return int(is_link.argmax()) if is_link.any() else None
