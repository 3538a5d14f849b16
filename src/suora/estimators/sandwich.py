"""Errors that hold without equal spread or independence: one bread, and a meat for each.

In an orthonormal basis of the design the bread is the identity, so a root of the meat is all that is needed.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from suora.core.labels import encode, same, union
from suora.core.moments import Moments, gram, summarise
from suora.core.products import cross, keyed_products
from suora.core.types import Matrix, Vector
from suora.data.column import as_series
from suora.errors import ModelError, SuoraError, counted, quoted
from suora.model.model import Errors, Model, ratio
from suora.model.rows import ALONE, Rows, block_rows, gather, scan
from suora.model.serial import Run, time_variable

if TYPE_CHECKING:
    import polars as pl

KINDS = ("classical", "HC0", "HC1", "HC2", "HC3", "HAC")
FEW_CLUSTERS = 20
LONE_ROWS = "had leverage 1 and so no residual. The errors of terms that rest on such a row alone are too small."


def root_of(meat: Matrix) -> Matrix:
    if (
        meat.ndim == 2
        and not (attempt := dpotrf(meat, lower=True))[1]
        and attempt[0].diagonal().min() > 1e-5 * attempt[0].max()
    ):
        return np.asarray(attempt[0])
    values, vectors = np.linalg.eigh(np.nan_to_num(meat).T)
    return np.asarray((vectors.swapaxes(-1, -2) * np.sqrt(np.maximum(values, 0))[..., None]).T)


def _errors(model: Model, kind: str, label: str, meat: Matrix, df: Any = None) -> Errors:
    root = root_of(meat) * np.where(model.df_resid > 0, 1, np.nan)
    return Errors(kind, label, root, model.df_resid if df is None else df)


def _scores(rows: Rows) -> Matrix:
    return rows.basis() * rows.weighted(rows.residual)


def _is_sparse(rows: Rows) -> bool:
    return rows.matrix.is_wide and rows.evaluator.square is not None


def heteroscedastic(model: Model, kind: str) -> Errors:
    power = {"HC2": 0.5, "HC3": 1.0}.get(kind, 0.0)
    total = scan(model, partial(_squares, power=power), verify=False)
    if total.alone:
        model.notes += (f"{counted(total.alone, 'row')} {LONE_ROWS}",)
    meat, root = total.meat, model.solution.inverse[:-1, :-1]
    if isinstance(meat, Moments):
        meat = root.T @ gram(meat.tables, model.design.layout.coding)[:-1, :-1] @ root
    factor = ratio(model.solution.n, model.df_resid) if kind == "HC1" else 1
    return _errors(model, kind, f"{kind}, robust to unequal spread", meat * factor)


@dataclass
class _Squares:
    meat: Any
    """In the orthonormal basis; or, for many categories, the moments of the working columns."""
    alone: int

    def __add__(self, other: _Squares) -> _Squares:
        return _Squares(self.meat + other.meat, self.alone + other.alone)


def _squares(rows: Rows, power: float) -> _Squares:
    basis = None if _is_sparse(rows) else rows.basis()
    e, rest = rows.weighted(rows.residual), np.ones(1)
    if power or np.abs(e).min(initial=np.inf) < 1e-10 * np.abs(rows.trend).max(initial=0):
        rest = 1 - (rows.leverage if basis is None else np.einsum("jm,jm->m", basis, basis))
        e = np.where(rest < ALONE, 0, e / rest**power)
    alone = int(np.count_nonzero(rest < ALONE))
    if basis is None:
        columns, parts = replace(rows.columns, weights=e), rows.evaluator.coding.parts
        return _Squares(summarise(columns, parts, rows.evaluator.shift, rows.matrix.z * rows.weighted(e)), alone)
    basis *= e
    if (group := rows.columns.group) is None:
        return _Squares(cross(basis), alone)
    every = tuple(range(len(basis)))
    return _Squares(keyed_products(basis, every, every, group.codes, (len(group.labels),), True), 0)


def clustered(model: Model, column: str) -> Errors:
    sums = scan(model, partial(_cluster_sums, column=column), max(block_rows(model), 1 << 17), verify=False).sums
    count, n = sums.shape[1], model.solution.n
    if count < 2:
        raise ModelError(f"Clustered errors need at least two clusters, but {quoted(column)} has one value.")
    if count < FEW_CLUSTERS:
        model.notes += (f"With only {count} clusters, the errors are rough and tend to be low.",)
    factor = count / (count - 1) * ratio(n - 1, model.df_resid)
    return _errors(
        model, "cluster", f"clustered by {column} (CR1, {count:,} clusters)", cross(sums) * factor, count - 1
    )


@dataclass
class _ClusterSums:
    labels: pl.Series
    sums: Matrix

    def __add__(self, other: _ClusterSums) -> _ClusterSums:
        if same(self.labels, other.labels):
            return _ClusterSums(self.labels, self.sums + other.sums)
        labels, here, there = union(self.labels, other.labels)
        sums = np.zeros((len(self.sums), len(labels)))
        sums[:, here] = self.sums
        sums[:, there] += other.sums
        used = np.union1d(here, there)
        return _ClusterSums(labels.gather(used), sums[:, used])


def _cluster_sums(rows: Rows, column: str) -> _ClusterSums:
    codes, labels = encode(as_series(rows.used.columns[column]))
    used = np.flatnonzero(np.bincount(codes, minlength=len(labels)))
    if _is_sparse(rows):
        from scipy.sparse import csr_array

        member = csr_array(
            (rows.weighted(rows.weighted(rows.residual)), codes, np.arange(len(codes) + 1)), (len(codes), len(labels))
        )
        sums = rows.evaluator.root.T @ (rows.matrix.sparse() @ member)[:, used]
    else:
        sums = np.array([np.bincount(codes, score, len(labels))[used] for score in _scores(rows)], float)
    return _ClusterSums(labels.gather(used), sums)


def newey_west(model: Model, lags: int | None) -> Errors:
    n, time = model.solution.n, time_variable(model)
    if lags is None:
        lags = min(int(4 * (n / 100) ** (2 / 9)), n - 1)
    if not isinstance(lags, int | np.integer) or not 0 <= lags < min(n, 10_000):
        raise SuoraError(f"lags must be a whole number from 0 to {min(n, 10_000) - 1:,}, but it is {lags}.")

    def times(rows: Rows) -> Vector:
        return rows.positions.astype(float) if time is None else rows.variable(time)

    total = scan(
        model, lambda rows: _Lagged.of(_scores(rows), lags, times(rows)), block_rows(model, True), verify=False
    )
    if not total.run.is_sorted:
        what = f'vcov="HAC" on rows that are not in the order of {quoted(time)}'
        table = gather(model, lambda rows: np.vstack([times(rows), _scores(rows)]), len(model.terms) + 1, what)
        total = _Lagged.of(table[1:, np.argsort(table[0], kind="stable")], lags, table[0])
    label = f"Newey-West with {counted(lags, 'lag')}, in the order of {time or 'the rows'}"
    return _errors(model, "HAC", label, total.meat * ratio(n, model.df_resid))


@dataclass
class _Lagged:
    """Bartlett-weighted products of scores, with the first and last few for those that cross an edge."""

    meat: Matrix
    head: Matrix
    tail: Matrix
    lags: int
    run: Run

    @classmethod
    def of(cls, scores: Matrix, lags: int, times: Vector) -> _Lagged:
        # Two scores share as many windows of lags + 1 rows as Bartlett's weight gives them.
        running = np.cumsum(np.pad(scores, ((0, 0), (lags + 1, lags))), axis=1)
        windows = running[:, lags + 1 :] - running[:, : -lags - 1]
        tail = scores[:, max(scores.shape[1] - lags, 0) :]
        return cls(cross(windows) / (lags + 1), scores[:, :lags].copy(), tail.copy(), lags, Run.of(times))

    def __add__(self, other: _Lagged) -> _Lagged:
        apart = np.arange(self.tail.shape[1], 0, -1)[:, None] + np.arange(other.head.shape[1])
        across = self.tail @ np.maximum(1 - apart / (self.lags + 1), 0) @ other.head.T
        head, tail = np.hstack([self.head, other.head]), np.hstack([self.tail, other.tail])
        meat = self.meat + other.meat + across + across.T
        return _Lagged(
            meat, head[:, : self.lags], tail[:, max(tail.shape[1] - self.lags, 0) :], self.lags, self.run + other.run
        )
