"""All rows in memory, as the estimators other than least squares take them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suora.core.products import cross
from suora.core.solve import coefficients
from suora.core.types import Matrix, Vector

MAX_ITERATIONS = 1000


@dataclass
class Problem:
    """In an orthonormal basis of the design, so that no estimator sees units, offsets or collinearity."""

    x: Matrix
    y: Vector
    start: Vector
    """The least-squares answer."""
    place: Callable[[int], str]
    """Names a row."""

    def residual(self, coef: Vector) -> Vector:
        return self.y - coef @ self.x


@dataclass
class Line:
    """One predictor and the response, measured from `origin`. The answer is the height there, and the slope."""

    x: Vector
    y: Vector
    origin: tuple[float, float]
    start: float
    """The least-squares slope."""
    place: Callable[[int], str]


def weighted_step(x: Matrix, residual: Vector, weights: Vector) -> Vector:
    """The weighted least-squares coefficients of the residual."""
    z = np.empty((len(x) + 1, len(residual)))
    root = np.sqrt(weights)
    np.multiply(x, root, out=z[:-1])
    np.multiply(residual, root, out=z[-1])
    return coefficients(cross(z))
