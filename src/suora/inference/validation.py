"""How well a model predicts rows that it was not fitted to."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.descriptive import Spread
from suora.core.distributions import t_critical
from suora.core.labels import encode
from suora.core.products import cross
from suora.core.types import Index, Matrix, Vector
from suora.data.column import as_series
from suora.errors import DataError, ModelError, SuoraError, warn
from suora.inference import statistics
from suora.inference.comparison import used_positions
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Option
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.rows import Rows
from suora.wording import counted, quoted

SHUFFLED_ROWS = 100_000
"""Up to so many rows are dealt into equal folds. For more, a hash makes them nearly equal, and needs no list."""


@dataclass
class Misses:
    """The errors of some predictions, summed."""

    observed: Spread
    sums: Vector
    """Of the squared errors, the absolute errors, the intervals that cover, and the rows not predicted."""

    @classmethod
    def of(cls, y: Vector, fit: Vector, low: Vector, high: Vector) -> Misses:
        judged = np.isfinite(y - fit)
        unjudged = np.count_nonzero(np.isfinite(y) & ~judged)
        y, fit, low, high = (y, fit, low, high) if judged.all() else (own[judged] for own in (y, fit, low, high))
        covered = np.nan if np.isnan(high - low).any() else np.count_nonzero((low <= y) & (y <= high))
        return cls(Spread.of(y[None]), np.array([(y - fit) @ (y - fit), np.abs(y - fit).sum(), covered, unjudged]))

    def __add__(self, other: Misses) -> Misses:
        return Misses(self.observed + other.observed, self.sums + other.sums)

    def row(self) -> dict[str, Any]:
        n, (squares, sizes, covered, unjudged) = int(self.observed.n), self.sums
        if not n:
            raise DataError("No row has both a response and a prediction.")
        if unjudged:
            warn(f"{counted(int(unjudged), 'row')} could not be predicted from the others, and had no part in this.")
        r2 = 1 - ratio(squares, (n - 1) * self.observed.sd[0] ** 2)
        return {"n": n, "rmse": (squares / n) ** 0.5, "mae": sizes / n, "r2": float(r2), "coverage": covered / n}


@dataclass
class Folds:
    count: int
    seed: int = 0
    listed: tuple[Index, Index] | None = None
    """The positions of the rows and their folds. Without it, a hash of the position decides."""

    @classmethod
    def random(cls, model: Model, count: int, seed: int) -> Folds:
        n = model.estimate.n
        if not isinstance(count, Integral) or not 2 <= count <= n:
            raise SuoraError(Option("folds"), f" is a column, or a number from 2 to {n:,}, but it is {count}.")
        if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
            raise SuoraError(Option("seed"), " is a whole number from 0.")
        if n > max(SHUFFLED_ROWS, 100 * count):
            return cls(count, seed)
        return cls(count, seed, (used_positions(model), np.random.default_rng(seed).permutation(n) % count))

    @classmethod
    def by_column(cls, model: Model, name: str) -> Folds:
        rows = model.passes().column(name)
        column = as_series(rows.columns[name])
        if column.has_nulls() or column.n_unique() < 2:
            raise DataError(f"{quoted(name)} must give every row its fold, and there must be at least two.")
        kinds, codes = np.unique(encode(column)[0], return_inverse=True)
        return cls(len(kinds), 0, (rows.positions, codes))

    def of(self, positions: Index) -> Index:
        if self.listed:
            return self.listed[1][np.searchsorted(self.listed[0], positions)]
        mixed = positions.astype(np.uint64) + np.random.default_rng(self.seed).integers(2**63, dtype=np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # Those of SplitMix64.
            mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(multiplier)
        fraction = mixed >> np.uint64(32)  # Of 2³².
        return ((fraction * np.uint64(self.count)) >> np.uint64(32)).astype(np.intp)

    def split(self, rows: Rows) -> tuple[Index, list[tuple[int, slice]]]:
        """The rows in order of their folds, and the stretch of each fold."""
        fold = self.of(rows.positions)
        ends = np.cumsum(sizes := np.bincount(fold))
        spans = [(k, slice(ends[k] - sizes[k], ends[k])) for k in np.flatnonzero(sizes).tolist()]
        return np.argsort(fold.astype(np.uint16) if self.count < 1 << 16 else fold, kind="stable"), spans


def cross_validate(model: Model, folds: Folds, level: float) -> Misses:
    """Least squares needs no refit: one pass sums each fold's moments, and a second predicts."""
    estimate, passes = model.estimate, model.passes("validate()")
    if folds.count * (estimate.rank + 2) ** 2 > VALUES_IN_MEMORY / 10:
        raise ModelError(f"{folds.count:,} folds of {estimate.rank:,} terms are too many to hold.")
    moments = passes.scan(partial(_moments, folds=folds), passes.block_rows(dense=True))
    undoes = model.design.response.is_transformed and model.can_undo
    return passes.scan(_Others.of(moments, estimate, folds, level, undoes), passes.block_rows(dense=True))


def _table(rows: Rows, order: Index) -> Matrix:
    """The basis and the weighted residuals."""
    basis = rows.basis()[~rows.estimate.aliased] if rows.estimate.aliased.any() else rows.basis()
    return np.asarray(np.vstack([basis, rows.weighted(rows.residual)]).take(order, axis=1))


def _moments(rows: Rows, folds: Folds) -> Matrix:
    """For each fold, the cross-products of the table, and in a last corner its count."""
    order, spans = folds.split(rows)
    table = _table(rows, order)
    moments = np.zeros((folds.count, len(table) + 1, len(table) + 1))
    for k, span in spans:
        moments[k, :-1, :-1], moments[k, -1, -1] = cross(table[:, span]), span.stop - span.start
    return moments


@dataclass
class _Others:
    """For each fold, the fit to the other folds."""

    folds: Folds
    change: Matrix
    root: Matrix
    unknown: Matrix
    """The directions that the other folds say nothing of."""
    reach: Vector
    """t times σ."""
    undoes: bool

    @classmethod
    def of(cls, moments: Matrix, estimate: Estimate, folds: Folds, level: float, undoes: bool) -> _Others:
        information, scores = moments[:, :-2, :-2], moments[:, :-2, -2]
        squares, counts = moments[:, -2, -2], moments[:, -1, -1]
        # In the basis, the information of all rows is the identity.
        values, vectors = np.linalg.eigh(np.eye(estimate.rank) - information)
        is_known = values > 1e-9
        root = vectors * np.where(is_known, np.maximum(values, 1e-9) ** -0.5, 0)[:, None]
        along = np.einsum("kji,kj->ki", root, scores)
        sse = statistics.sse(estimate) - squares - (along**2).sum(axis=1)
        df = estimate.n - counts - is_known.sum(axis=1)
        variance = ratio(np.maximum(sse, 0), df)
        reach = t_critical(level, df) * np.sqrt(variance) * (1 if estimate.covariance.has_one_sigma else np.nan)
        return cls(folds, np.einsum("kji,ki->kj", root, along), root, vectors * ~is_known[:, None], reach, undoes)

    def __call__(self, rows: Rows) -> Misses:
        order, spans = self.folds.split(rows)
        table, (missed, reach) = _table(rows, order), np.empty((2, len(order)))
        for k, span in spans:
            basis = table[:-1, span]
            mapped = self.root[k].T @ basis
            missed[span] = table[-1, span] + self.change[k] @ basis
            reach[span] = self.reach[k] * np.sqrt(1 + np.einsum("jm,jm->m", mapped, mapped))
            if self.unknown[k].any():
                unknown_part = ((self.unknown[k].T @ basis) ** 2).sum(axis=0)
                missed[span][unknown_part > 1e-10 * (basis**2).sum(axis=0)] = np.nan
        root_weights, response = rows.weighted(np.ones(len(order)))[order], rows.design.response
        y, reach = rows.response[order], reach / root_weights
        fit = y - missed / root_weights
        if not self.undoes:
            return Misses.of(y, fit, fit - reach, fit + reach)
        low, high = np.sort([response.undo(fit - reach), response.undo(fit + reach)], axis=0)
        return Misses.of(rows.variable(response.column)[order], response.undo(fit), low, high)
