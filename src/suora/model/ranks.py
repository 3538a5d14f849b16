"""Intervals and tests that come from ranks, and so from the rows themselves rather than a covariance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from suora.core.distributions import t_p_value
from suora.core.types import Matrix, Vector
from suora.errors import ModelError
from suora.model.combinations import Combinations


@dataclass
class Ranks:
    find_bounds: Callable[[float], Matrix] | None
    """Given a level: the low ends of the intercept and the slope, then their high ends."""
    find_z: Callable[[float], float] | None
    """Given a slope: the normal score against it."""
    bounds_at: dict[float, Matrix] = field(default_factory=dict)
    z_at: dict[float, float] = field(default_factory=dict)

    def bounds(self, level: float) -> Matrix:
        return np.asarray(_look_up(self.bounds_at, level, self.find_bounds), float)

    def z(self, slope: float) -> Any:
        return np.asarray(_look_up(self.z_at, slope, self.find_z), float)[()]

    @classmethod
    def stacked(cls, groups: dict[int, Ranks], count: int) -> Ranks:
        def each(find: Callable[[Ranks], Any], shape: tuple[int, ...]) -> Any:
            found = np.full((*shape, count), np.nan)
            for k, ranks in groups.items():
                found[..., k] = find(ranks)
            return found

        return cls(
            lambda level: each(lambda own: own.bounds(level), (2, 2)), lambda slope: each(lambda own: own.z(slope), ())
        )


def _look_up(known: dict[float, Any], key: float, find: Callable[[float], Any] | None) -> Any:
    if key not in known:
        if find is None:
            raise ModelError(
                "A saved model of this method keeps only the 90, 95 and 99% intervals and the test of no slope."
            )
        known[key] = find(key)
    return known[key]


@dataclass
class RankedLine(Combinations):
    """An intercept and a slope, which go by their ranks where those have an answer."""

    ranks: Ranks

    def interval(self, level: float) -> tuple[Vector, Vector]:
        by_error, by_rank = super().interval(level), self.ranks.bounds(level)
        low, high = np.where(np.isnan(by_rank), by_error, by_rank)
        return low, high

    def t_test(self, null: Vector | None = None, alternative: str = "two-sided") -> tuple[Vector, Vector]:
        t, p = super().t_test(null, alternative)
        t[1] = self.ranks.z(0.0 if null is None else float(null[1]))
        p[1] = t_p_value(t[1], np.inf, alternative)
        return t, p
