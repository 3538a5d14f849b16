"""The fitted rows of one block, with what an estimate says of each."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from suora.core.columns import per_row
from suora.core.matrix import DesignMatrix
from suora.core.parallel import spans
from suora.core.types import Index, Matrix, Numbers, Vector
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.model.absorption import ABSORBED_LEVERAGE
from suora.model.estimate import Estimate

FULL_LEVERAGE = 1 - 1e-10
"""A leverage above this is 1: the row has a column to itself."""


class Rows:
    def __init__(self, estimate: Estimate, block: Block, trusting: bool = False) -> None:
        """`trusting`, if the fit found no missing value."""
        self.estimate, self.design, self.block = estimate, estimate.design, block
        self.columns = estimate.design.columns(block, trusting)
        self.levels = estimate.absorbed_levels(block, self.columns.kept)

    @cached_property
    def matrix(self) -> DesignMatrix:
        return self.estimate.decomposition.matrix(self.columns, self.levels)

    def pieces(self, size: int) -> Iterator[tuple[slice, Rows]]:
        for span in spans(self.columns.size, size):
            is_all = span.stop - span.start == self.columns.size
            yield span, self if is_all else Rows(self.estimate, self.used.take(span), trusting=True)

    @cached_property
    def used(self) -> Block:
        return self.block if self.columns.kept is None else self.block.take(self.columns.kept)

    @property
    def positions(self) -> Index:
        return self.block.positions if self.columns.kept is None else self.block.positions[self.columns.kept]

    def variable(self, name: str) -> Vector:
        values = as_numbers(self.block.columns[name]).astype(float, copy=False)
        return values if self.columns.kept is None else values[self.columns.kept]

    @property
    def times(self) -> Vector:
        """What puts the rows in order."""
        return self.positions.astype(float) if self.design.time is None else self.variable(self.design.time)

    @property
    def response(self) -> Vector:
        return self.columns.vectors[self.design.plan.response - 1].astype(float, copy=False)

    @property
    def settings(self) -> list[Numbers]:
        """Numbers that are all equal just where two rows have the same predictors."""
        vectors = (vector for j, vector in enumerate(self.columns.vectors, 1) if j != self.design.plan.response)
        return [*vectors, *(factor.codes for factor in self.columns.factors)]

    def terms(self) -> Matrix:
        """The design's own columns."""
        return self.design.written_out(self.columns)

    @cached_property
    def trend(self) -> Vector:
        """The fitted values less a constant, which spares their digits."""
        return self.matrix.times(self.estimate.solved.working)

    @property
    def fitted(self) -> Vector:
        if self.levels:
            return self.response - self.residual
        shift = self.estimate.decomposition.shift[self.matrix.coding.response]
        return np.asarray(self.trend + per_row(shift, self.columns))

    @cached_property
    def residual(self) -> Vector:
        return self.matrix.response - self.trend

    @cached_property
    def _root_weights(self) -> Vector | None:
        return None if self.columns.weights is None else np.sqrt(self.columns.weights)

    def weighted(self, values: Matrix) -> Matrix:
        return values if self._root_weights is None else values * self._root_weights

    @cached_property
    def distance(self) -> Vector:
        """The leverage that the row would have with weight 1."""
        return self.estimate.decomposition.distance(self.matrix)

    @property
    def leverage(self) -> Vector:
        """Only roughly so, unless the estimate `has_leverages`."""
        if self.estimate.stages:
            return np.full(self.columns.size, 1 - self.estimate.df_resid / self.estimate.n)
        distance, absorption = self.distance, self.estimate.absorption
        if absorption and self.levels:
            distance = distance + absorption.distance(self.levels)
        leverage = (distance if self.columns.weights is None else distance * self.columns.weights) + self.of_effects
        return np.asarray(np.where(leverage > FULL_LEVERAGE, 1.0, leverage))

    @property
    def of_effects(self) -> Any:
        """What absorbed effects add to the leverage of a stand-in's rows."""
        return self.block.columns.get(ABSORBED_LEVERAGE, 0.0)

    def basis(self) -> Matrix:
        """The rows' part of the orthonormal basis."""
        return self.weighted(self.matrix.mapped(self.estimate.decomposition.inverse))

    def scores(self) -> Matrix:
        """What each row adds to the error of the estimate, in the basis."""
        return self.basis() * self.weighted(self.residual)

    def along(self, direction: Vector) -> Vector:
        """The rows' part of one vector that is given in the basis."""
        return self.weighted(self.matrix.times(self.estimate.decomposition.inverse @ direction))

    def projected(self, vectors: Matrix) -> Matrix:
        """What these rows add to the coordinates of some weighted vectors in the basis."""
        return np.asarray(self.estimate.decomposition.inverse.T @ self.matrix.sums(self.weighted(vectors)))
