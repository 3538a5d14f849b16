"""A further pass over the fitted rows, which makes sure that they are still the same."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from suora.core.columns import Columns
from suora.core.matrix import DesignMatrix
from suora.core.types import EPSILON, Index, Matrix, PerGroup, Vector
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.data.source import CHANGED
from suora.errors import DataError, ModelError
from suora.formula.design import Design
from suora.limits import VALUES_IN_MEMORY
from suora.model.model import Model

Result = TypeVar("Result")
ALONE = 1e-10
"""A leverage this near to 1 is 1: the row has a term to itself."""


class Evaluator:
    """What a worker needs of a model: never its source."""

    def __init__(self, model: Model) -> None:
        solution = model.solution
        self.design: Design = model.design
        self.coding = model.design.layout.coding
        self.shift, self.coef, self.root = solution.shift, solution.inverse[:-1, -1], solution.inverse[:-1, :-1]
        self.is_clean = not np.any(model.missing)
        self.square = None if np.ndim(solution.n) or solution.exact else self.root @ self.root.T

    def matrix(self, columns: Columns) -> DesignMatrix:
        return DesignMatrix(columns, self.coding, columns.shifted(self.shift))

    def rows(self, block: Block) -> Rows:
        columns = self.design.columns(block, trusting=self.is_clean)
        return Rows(self, block, columns, self.matrix(columns))


def per_row(values: PerGroup, columns: Columns) -> Any:
    """A model's value for each row: the one there is, or that of the row's group."""
    return values if columns.group is None else np.asarray(values).take(columns.group.codes, axis=-1)


@dataclass
class Rows:
    """The rows of a block that the model uses."""

    evaluator: Evaluator
    block: Block
    columns: Columns
    matrix: DesignMatrix

    @cached_property
    def used(self) -> Block:
        return self.block if self.columns.kept is None else self.block.take(self.columns.kept)

    @property
    def positions(self) -> Index:
        return self.block.positions if self.columns.kept is None else self.block.positions[self.columns.kept]

    def variable(self, name: str) -> Vector:
        values = as_numbers(self.block.columns[name]).astype(float, copy=False)
        return values if self.columns.kept is None else values[self.columns.kept]

    @cached_property
    def trend(self) -> Vector:
        """The fitted values less the response's shift."""
        return self.matrix.times(self.evaluator.coef)

    @property
    def fitted(self) -> Vector:
        return np.asarray(self.trend + per_row(self.evaluator.shift[self.evaluator.coding.response], self.columns))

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
        """x'(X'WX)⁻¹x: the leverage that the row would have with weight 1."""
        return self.matrix.squared_length(self.evaluator.root, self.evaluator.square)

    @property
    def leverage(self) -> Vector:
        leverage = self.distance if self.columns.weights is None else self.distance * self.columns.weights
        return np.where(leverage > 1 - ALONE, 1.0, leverage)

    def basis(self) -> Matrix:
        """The rows' part of an orthonormal basis of the weighted design."""
        return self.weighted(self.matrix.mapped(self.evaluator.root))

    def witness(self) -> Vector:
        e, f = self.weighted(self.residual), self.weighted(self.trend)
        return np.array([len(e), e @ e, e @ f, f @ f])


@dataclass
class _Witnessed(Generic[Result]):
    result: Any
    witness: Vector

    def __add__(self, other: _Witnessed[Result]) -> _Witnessed[Result]:
        return _Witnessed(self.result + other.result, self.witness + other.witness)


def _job(model: Model, work: Callable[[Rows], Result], verify: bool) -> Callable[[Block], _Witnessed[Result]]:
    evaluator = Evaluator(model)

    def job(block: Block) -> _Witnessed[Result]:
        with np.errstate(all="ignore"):
            rows = evaluator.rows(block)
            return _Witnessed(work(rows), rows.witness() if verify else np.zeros(4))

    return job


def block_rows(model: Model, dense: bool = False) -> int:
    """As many rows as keep a block's matrix near the cache."""
    if np.ndim(model.solution.n):
        return model.require_rows().rows_for_groups(len(model.terms) + 2)
    is_dense = dense or model.solution.exact
    width = len(model.terms) if is_dense else len(model.design.plan.vectors) + 1
    return min(max((3 << 17) // width, 4096), 1 << (17 if model.design.plan.factors else 16))


def scan(model: Model, work: Callable[[Rows], Result], rows: int = 0, verify: bool = True) -> Result:
    """The sum of a summary over all blocks."""
    source = model.require_rows()
    verify = verify and not source.is_frozen
    total = source.reduce(_job(model, work, verify), rows or block_rows(model))
    if verify:
        _require_unchanged(model, total.witness)
    result: Result = total.result
    return result


def each(model: Model, work: Callable[[Rows], Result], rows: int = 0) -> Iterator[Result]:
    """The result of each block, in order."""
    source = model.require_rows()
    witness = np.zeros(4)
    for part in source.map(_job(model, work, not source.is_frozen), rows or block_rows(model)):
        witness += part.witness
        yield part.result
    if not source.is_frozen:
        _require_unchanged(model, witness)


def require_room(model: Model, width: int, what: str) -> None:
    values = int(np.sum(model.solution.n)) * width
    if values > VALUES_IN_MEMORY * (5 if model.require_rows(what).in_memory else 1):
        raise ModelError(
            f"{what} needs all {np.sum(model.solution.n):,} rows in memory at once, about {values / 4e7:,.0f} GB. "
            "Use a part of the rows, chosen with where=."
        )


def gather(model: Model, work: Callable[[Rows], Matrix], width: int, what: str) -> Matrix:
    """`width` values of every row at once, rows along the last axis."""
    require_room(model, width, what)
    parts = list(each(model, work, block_rows(model, dense=width > 8)))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _require_unchanged(model: Model, witness: Vector) -> None:
    """The rows must give the sums of squares that the solution has, to within its rounding."""
    solution = model.solution
    explained = (model.effects**2).sum(axis=0)
    norms = np.linalg.norm(solution.factor[:-1, :-1], axis=0)
    coef = np.abs(solution.inverse[:-1, -1])
    size = (coef * norms).sum(axis=0) + np.sqrt(explained + solution.sse)
    offset = (coef * np.abs(solution.shift[model.design.layout.coding.vector[:-1]])).sum(axis=0) * norms[0]
    tolerance = np.sum(size * (1e-11 * size + 8 * EPSILON * offset))
    expected = np.array([np.sum(solution.sse), 0, np.sum(explained)])
    if witness[0] != np.sum(solution.n) or not np.all(np.abs(witness[1:] - expected) <= tolerance):
        raise DataError(CHANGED)
