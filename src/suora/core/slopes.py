"""Order statistics of the slopes between all pairs of points, without ever listing all pairs.

Sorted by y - tx, two points swap places as t passes their slope. So the slopes in a range are the inversions
between two sortings, which can be counted and sampled in n log n steps (Matoušek 1991).
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from suora.core.types import EPSILON, Index, Vector


def tied_pairs(counts: Index) -> int:
    return int((counts * (counts - 1) // 2).sum())


class Slopes:
    """Of the pairs that differ in x."""

    def __init__(self, x: Vector, y: Vector) -> None:
        order = np.lexsort((y, x))
        self.x, self.y, self.n = x[order], y[order], len(x)
        self.ties = np.unique_counts(x).counts
        self.count = self.n * (self.n - 1) // 2 - tied_pairs(self.ties)
        self._room = max(4 * self.n, 20_000)
        self._typical = float(np.median(np.abs(y - np.median(y))) or np.ptp(y) or 1) / float(np.ptp(x))

    def _order(self, slope: float) -> Index:
        if np.isinf(slope):
            return np.argsort(-np.sign(slope) * self.x, kind="stable")
        return np.argsort(self.y - slope * self.x, kind="stable")

    def below(self, slope: float) -> int:
        if np.isinf(slope):
            return self.count if slope > 0 else 0
        return sum(int(counts.sum()) for _, _, counts, _ in _inversions(self._order(slope)))

    def margin(self, slope: float) -> float:
        """Slopes closer than this are equal but for rounding."""
        return 1e-12 * abs(slope) + 1000 * EPSILON * self._typical

    def select(self, ranks: Sequence[int]) -> Vector:
        """Ranks count from 0; those outside the slopes give an infinite end."""
        found = {rank: float(np.copysign(np.inf, rank)) for rank in ranks if not 0 <= rank < self.count}
        if inside := sorted(set(ranks) - set(found)):
            found |= self._narrow(inside, (-np.inf, 0), (np.inf, self.count), np.random.default_rng(0))
        return np.array([found[rank] for rank in ranks])

    def _narrow(
        self,
        ranks: list[int],
        low: tuple[float, int],
        high: tuple[float, int],
        random: np.random.Generator,
        depth: int = 0,
    ) -> dict[int, float]:
        """`low` and `high` are slopes around the ranks, each with the number of slopes below it."""
        between = high[1] - low[1]
        slopes = np.sort(self._sample(low[0], high[0], min(self._room / between, 1), random))
        places = (np.array(ranks) - low[1]) * (len(slopes) / between)
        is_tie = slopes[-1] - slopes[0] <= 4 * self.margin(slopes[0])
        if between <= self._room or is_tie or depth > 30:
            nearest = np.minimum(np.round(places).astype(int), len(slopes) - 1)
            return dict(zip(ranks, slopes[nearest].tolist(), strict=True))
        cuts = {low, high}
        for cut in self._cuts_around(places, slopes, depth):
            if low[0] < cut < high[0]:
                cuts.add((cut, self.below(cut)))
        found: dict[int, float] = {}
        for lower, upper in pairwise(sorted(cuts)):
            if own := [rank for rank in ranks if lower[1] <= rank < upper[1] and rank not in found]:
                found |= self._narrow(own, lower, upper, random, depth + 1)
        return found

    def _cuts_around(self, places: Vector, slopes: Vector, depth: int) -> Iterator[float]:
        """Slopes that most likely enclose these places in a sorted sample, and those just beside a likely tie."""
        # A sampled rank has a standard deviation of at most half the root of the sample's size.
        slack = 2 * np.sqrt(len(slopes))
        for near in np.split(places, np.flatnonzero(np.diff(places) > 2 * slack) + 1):
            low, high = slopes[np.clip([int(near[0] - slack), int(near[-1] + slack)], 0, len(slopes) - 1)]
            yield from (low - self.margin(low), high + self.margin(high))
            if depth > 1 or low == high:
                for tie in {slopes[int(place)] for place in near}:
                    yield from (tie - self.margin(tie), tie + self.margin(tie))

    def _sample(self, low: float, high: float, share: float, random: np.random.Generator) -> Vector:
        """About this share of the slopes between two values; all of them, if it is 1."""
        first, place = self._order(low), np.empty(self.n, np.intp)
        place[first] = np.arange(self.n)
        slopes = []
        for later, starts, counts, earlier in _inversions(place[self._order(high)]):
            ends = np.cumsum(counts)
            total = int(ends[-1]) if len(ends) else 0
            if share == 1:
                picks = np.arange(total)
            else:
                picks = np.sort(random.integers(total or 1, size=random.binomial(total, share)))
            owner = np.searchsorted(ends, picks, side="right")
            i, j = first[later[owner]], first[earlier[starts[owner] + picks - (ends - counts)[owner]]]
            run = self.x[i] - self.x[j]
            slopes.append((self.y[i] - self.y[j])[run != 0] / run[run != 0])
        return np.concatenate(slopes)


def _inversions(permutation: Index) -> Iterator[tuple[Index, Index, Index, Index]]:
    """Bit by bit, from the highest: each value, and the run of larger ones before it that first differ in that bit.

    Yields the values, where each one's run starts and how long it is, and the array that the runs lie in.
    """
    bits = (len(permutation) - 1).bit_length()
    values = np.concatenate([permutation, np.arange(len(permutation), 1 << bits)])
    counting = np.arange(len(values) // 2)
    for bit in reversed(range(bits)):
        is_high = (values & (1 << bit)).astype(bool)
        at = np.flatnonzero(~is_high)
        low, high = values[at], values.compress(is_high)
        # Values that agree in the bits above fill equal stretches, half of each being high.
        starts = counting >> bit << bit
        yield low, starts, at - counting - starts, high
        values = np.concatenate([low, high])
