"""Intervals and tests that come from ranks, and so from the rows themselves rather than a covariance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from suora.core.types import Matrix
from suora.errors import ModelError

USUAL_LEVELS = (0.9, 0.95, 0.99)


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

    def known(self) -> dict[str, Any]:
        """What a saved model keeps."""
        return {"bounds": [(level, self.bounds(level)) for level in USUAL_LEVELS], "z": [(0.0, self.z(0.0))]}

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

    @classmethod
    def remembering(cls, known: dict[str, Any]) -> Ranks:
        return cls(None, None, dict(known["bounds"]), dict(known["z"]))


def _look_up(known: dict[float, Any], key: float, find: Callable[[float], Any] | None) -> Any:
    if key not in known:
        if find is None:
            raise ModelError(
                "A saved model of this method keeps only the 90, 95 and 99% intervals and the test of no slope."
            )
        known[key] = find(key)
    return known[key]
