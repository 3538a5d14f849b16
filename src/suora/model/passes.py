"""Further passes over the fitted rows, which make sure that they are still the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from suora.core.parallel import Result
from suora.core.types import EPSILON, Matrix, Vector
from suora.data.block import Block, concatenate
from suora.data.source import CHANGED, Source
from suora.errors import DataError, ModelError
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Option
from suora.model.estimate import Estimate
from suora.model.rows import Rows


@dataclass(frozen=True)
class Passes:
    estimate: Estimate
    source: Source
    is_complete: bool
    """Whether no row lacked a value."""
    purpose: str = "This"
    """What the rows are wanted for, as an error would name it."""

    def block_rows(self, dense: bool = False) -> int:
        """As many rows as keep a block's matrix near the cache. `dense`, if its dummy columns will be written out."""
        estimate = self.estimate
        if np.ndim(estimate.n):
            return self.source.rows_for_groups(len(estimate.terms) + 2)
        if estimate.absorption:
            # Each block looks its levels up among all.
            return max(4 * len(estimate.absorption.factors[0].labels), (1 << 19) // len(estimate.terms))
        width = len(estimate.terms) if dense or estimate.is_exact else len(estimate.design.plan.vectors) + 1
        return min(max((3 << 17) // width, 4096), 1 << (17 if estimate.design.factors else 16))

    def scan(self, work: Callable[[Rows], Result], rows: int = 0, verify: bool = True) -> Result:
        """The sum of a summary over all blocks."""
        verify = verify and not self.source.is_frozen
        total = self.source.reduce(_Job(self.estimate, work, self.is_complete, verify), rows or self.block_rows())
        if verify:
            _require_unchanged(self.estimate, total.witness)
        return cast("Result", total.result)

    def each(self, work: Callable[[Rows], Result], rows: int = 0) -> Iterator[Result]:
        """The result of each block, in order."""
        verify, witness = not self.source.is_frozen, np.zeros(4)
        for part in self.source.map(_Job(self.estimate, work, self.is_complete, verify), rows or self.block_rows()):
            witness += part.witness
            yield part.result
        if verify:
            _require_unchanged(self.estimate, witness)

    def require_room(self, width: int) -> None:
        n = int(np.sum(self.estimate.n))
        if n * width > VALUES_IN_MEMORY * (5 if self.source.in_memory else 1):
            raise ModelError(
                self.purpose,
                f" needs all {n:,} rows in memory at once, about {n * width / 4e7:,.0f} GB. ",
                "Use a part of the rows, chosen with ", Option("where"), ".",
            )  # fmt: skip

    def gather(self, work: Callable[[Rows], Matrix], width: int) -> Matrix:
        """`width` values of every row at once, rows along the last axis."""
        self.require_room(width)
        parts = list(self.each(work, self.block_rows(dense=width > 8)))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def column(self, name: str) -> Block:
        """One column of the rows used."""
        return concatenate(list(self.each(lambda rows: replace(rows.used, columns={name: rows.used.columns[name]}))))


@dataclass
class _Witnessed:
    result: Any
    witness: Vector
    """The count of the rows, and the sums of squares and products of their residuals and trend."""

    def __add__(self, other: _Witnessed) -> _Witnessed:
        return _Witnessed(self.result + other.result, self.witness + other.witness)


@dataclass
class _Job:
    """What a worker needs: never the source."""

    estimate: Estimate
    work: Callable[[Rows], Any]
    trusting: bool
    verify: bool

    def __call__(self, block: Block) -> _Witnessed:
        with np.errstate(all="ignore"):
            rows = Rows(self.estimate, block, self.trusting)
            return _Witnessed(self.work(rows), _witness(rows) if self.verify else np.zeros(4))


def _witness(rows: Rows) -> Vector:
    e, trend = rows.weighted(rows.residual), rows.weighted(rows.trend)
    return np.array([len(e), e @ e, e @ trend, trend @ trend], float)


def _require_unchanged(estimate: Estimate, witness: Vector) -> None:
    """The rows must give the sums of squares that least squares found, to within its rounding."""
    assert estimate.sse is not None
    count, sse, _, trend_squares = witness
    if not estimate.design.formula.is_plain:
        if count != estimate.n or not abs(sse - estimate.sse) <= 1e-7 * (estimate.sse + 1e-9 * trend_squares):
            raise DataError(CHANGED)
        return
    decomposition, coef = estimate.decomposition, np.abs(estimate.solved.working)
    explained = (estimate.solved.in_basis**2).sum(axis=0)
    norms = np.linalg.norm(decomposition.triangle, axis=0)
    size = (coef * norms).sum(axis=0) + np.sqrt(explained + estimate.sse)
    offset = (coef * np.abs(decomposition.shift[decomposition.coding.vector[:-1]])).sum(axis=0) * norms[0]
    tolerance = np.sum(size * (1e-11 * size + 8 * EPSILON * offset))
    expected = np.array([np.sum(estimate.sse), 0, np.sum(explained)])
    if count != np.sum(estimate.n) or not np.all(np.abs(witness[1:] - expected) <= tolerance):
        raise DataError(CHANGED)
