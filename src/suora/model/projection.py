"""Regresses further vectors on a model's design, in one pass and without refitting."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suora.core.products import cross
from suora.core.types import Matrix
from suora.model.model import Model
from suora.model.rows import Rows


@dataclass
class Projection:
    total: Matrix
    """The cross-products of the vectors."""
    coordinates: Matrix
    """Their coordinates in the design's orthonormal basis."""

    @classmethod
    def of(cls, rows: Rows, vectors: Matrix) -> Projection:
        """The vectors are on the weighted scale."""
        return cls(cross(vectors), rows.projected(vectors))

    def __add__(self, other: Projection) -> Projection:
        return Projection(self.total + other.total, self.coordinates + other.coordinates)

    @property
    def residual(self) -> Matrix:
        """The cross-products of what the design leaves of them."""
        return np.asarray(self.total - self.coordinates.T @ self.coordinates)


def unexplained(model: Model, vectors: Callable[[Rows], Matrix]) -> Projection:
    return model.passes().scan(lambda rows: Projection.of(rows, vectors(rows)))
