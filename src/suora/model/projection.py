"""Regresses further vectors on a model's design, in one pass and without refitting."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from suora.core.products import cross
from suora.core.types import Matrix
from suora.model.model import Model
from suora.model.rows import Rows, scan


@dataclass
class Projection:
    total: Matrix
    """The cross-products of the vectors."""
    effects: Matrix
    """Their coordinates in the design's orthonormal basis."""

    @classmethod
    def of(cls, rows: Rows, vectors: Matrix) -> Projection:
        """The vectors are on the weighted scale."""
        return cls(cross(vectors), rows.evaluator.root.T @ rows.matrix.sums(rows.weighted(vectors)))

    def __add__(self, other: Projection) -> Projection:
        return Projection(self.total + other.total, self.effects + other.effects)

    @property
    def residual(self) -> Matrix:
        """The cross-products of what the design leaves of them."""
        return self.total - self.effects.T @ self.effects


def unexplained(model: Model, vectors: Callable[[Rows], Matrix]) -> Projection:
    return scan(model, lambda rows: Projection.of(rows, vectors(rows)))
