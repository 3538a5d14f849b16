"""Means, ranges and sums of squares that merge (Chan, Golub and LeVeque 1979)."""

from dataclasses import dataclass

import numpy as np

from suora.core.types import Matrix, Vector


@dataclass
class Spread:
    """Of several variables; `products` are with the first."""

    n: int
    weight: float
    mean: Vector
    squares: Vector
    products: Vector
    low: Vector
    high: Vector

    @classmethod
    def of(cls, values: Matrix, weights: Vector | None = None) -> Spread:
        count, n = values.shape
        if not n:
            zeros = np.zeros(count)
            return cls(0, 0.0, zeros, zeros, zeros, zeros + np.inf, zeros - np.inf)
        low, high = values.min(axis=1), values.max(axis=1)
        mean = np.clip(np.average(values, 1, weights), low, high)
        centred = values - mean[:, None]
        scaled = centred if weights is None else centred * weights
        weight = float(n if weights is None else weights.sum())
        return cls(n, weight, mean, np.vecdot(scaled, centred), scaled @ centred[0], low, high)

    def __add__(self, other: Spread) -> Spread:
        if not (self.n and other.n):
            return self if self.n else other
        weight, step = self.weight + other.weight, other.mean - self.mean
        between = step * (self.weight * other.weight / weight)
        return Spread(
            self.n + other.n,
            weight,
            self.mean + step * (other.weight / weight),
            self.squares + other.squares + between * step,
            self.products + other.products + between * step[0],
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    def variable(self, k: int) -> Spread:
        """Of one of them alone."""
        mean, squares, low, high = (values[k : k + 1] for values in (self.mean, self.squares, self.low, self.high))
        return Spread(self.n, self.weight, mean, squares, squares, low, high)

    @property
    def _divisor(self) -> float:
        return self.weight * (self.n - 1) / self.n if self.n > 1 else np.nan

    @property
    def sd(self) -> Vector:
        return np.sqrt(self.squares / self._divisor)

    @property
    def covariance(self) -> Vector:
        return self.products / self._divisor
