"""All rows in memory, as the estimators other than least squares take them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from suora.core.products import cross
from suora.core.solve import coefficients
from suora.core.types import EPSILON, Index, Matrix, Vector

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
    step: float = 0.0
    """That to which y is rounded."""

    def taken(self, rows: Index, start: Vector) -> Problem:
        return replace(self, x=self.x[:, rows], y=self.y[rows], start=start)

    @property
    def is_whole(self) -> bool:
        """Whether every term can be estimated."""
        return bool(np.linalg.eigvalsh(self.x @ self.x.T)[0] > 1e-14 * np.vdot(self.x, self.x))

    @cached_property
    def noise(self) -> float:
        """The scatter that the rounding of the arithmetic could give."""
        sizes = np.abs(self.y[:: len(self.y) // 1000 + 1])
        return max(1e4 * EPSILON * float(np.median(sizes) or sizes.mean()), 1e-300)

    @property
    def least_scale(self) -> float:
        """No scatter can be known to be less than the rounding, whether of the data or of the arithmetic."""
        return max(self.step / 2, self.noise)

    def residual(self, coef: Vector) -> Vector:
        return np.asarray(self.y - coef @ self.x)


@dataclass
class Line:
    """One predictor and the response, measured from `origin`. The answer is the height there, and the slope."""

    x: Vector
    y: Vector
    origin: tuple[float, float]
    start: float
    """The least-squares slope."""
    place: Callable[[int], str]

    def taken(self, rows: Index, start: Vector) -> Line:
        return replace(self, x=self.x[rows], y=self.y[rows], start=float(start[1]))

    @property
    def is_whole(self) -> bool:
        return bool(self.x.min() < self.x.max())


def weighted_step(x: Matrix, residual: Vector, weights: Vector) -> Vector:
    """The weighted least-squares coefficients of the residual."""
    z = np.empty((len(x) + 1, len(residual)))
    root = np.sqrt(weights)
    np.multiply(x, root, out=z[:-1])
    np.multiply(residual, root, out=z[-1])
    return coefficients(cross(z))
