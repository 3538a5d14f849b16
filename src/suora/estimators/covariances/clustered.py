"""Clustered errors: rows may be related in any way within a cluster."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array

from suora.core.labels import same, union
from suora.core.products import cross
from suora.core.types import Index, Matrix, PerGroup, Vector
from suora.data.column import encode_keys
from suora.errors import ModelError
from suora.estimators.covariances.blindness import spanned, withheld
from suora.estimators.covariances.sandwich import DEPENDENCE, is_sparse, with_meat
from suora.estimators.covariances.shares import cluster_numbers, may_be_whole, shares_of, whole_basis
from suora.messages import Message, Option, warning
from suora.model.covariance import Covariance
from suora.model.few_clusters import FewClusters
from suora.model.model import Model
from suora.model.rows import Rows
from suora.wording import listing, quoted

MANY_DF = 30
"""CR1 is kept where every coefficient has so many of Satterthwaite's degrees of freedom."""
KEPT_CLUSTERS = 1000
"""The degrees of freedom come from the shares of so many of the heaviest clusters. The others are taken to be alike."""
MOST_WORK = 3e10
"""In multiplications, to find the clusters' shares."""
LIGHT = 1e-3
"""A cluster of less leverage is so far from carrying a term that its exact leverage does not matter."""


def clustered(model: Model, kind: str | None) -> Model:
    """Without a `kind`, it is CR1 if many clusters carry each coefficient, and otherwise CR2."""
    columns = model.design.clusters
    if len(columns) > 1:
        return _two_way(model, columns)
    sums = _summed(model, columns)
    # No combination has fewer degrees of freedom than one over the largest leverage of a cluster.
    if kind != "CR2" and sums.most_leverage * MANY_DF < 1:
        return _cr1(model, sums)
    if _is_too_slow(model, sums):
        reason = "With so many terms and rows, it is too slow to see whether few clusters carry a term."
        if kind == "CR2":
            raise ModelError(f"{reason} Pass ", Option("vcov", "CR1"), ".")
        return _cr1(model, sums, warning(f"{reason} The errors of any such term are too small."))
    if kind == "CR1":
        return withheld(_cr1(model, sums), _hidden(model, columns[0], sums), one_cluster(columns))
    few = _cr2(model, sums)
    is_carried = few.estimate.covariance.df >= MANY_DF and few.estimate.covariance.hidden is None
    return _cr1(model, sums) if kind is None and is_carried else few


def _is_too_slow(model: Model, sums: _ClusterSums) -> bool:
    n, width = model.estimate.n, len(model.estimate.terms)
    return bool(width > 64 and n * width * min(width, n / sums.count) > MOST_WORK)


def one_cluster(columns: tuple[str, ...]) -> str:
    return f"one cluster of {listing([quoted(name) for name in columns], last='or')}"


def _hidden(model: Model, column: str, sums: _ClusterSums) -> Matrix | None:
    if not may_be_whole(model.passes(), sums.most_leverage) or _is_too_slow(model, sums):
        return None
    shares = shares_of(model.passes(), partial(cluster_numbers, column, sums.labels), sums.count)
    return shares.whole(len(model.estimate.terms))


def _summed(model: Model, columns: tuple[str, ...]) -> _ClusterSums:
    passes, work = model.passes(), partial(_cluster_sums, columns=columns)
    # Each block costs a table of its clusters to fill and to merge, so blocks in memory are few.
    rows = max(passes.block_rows(), 1 << 17)
    if passes.source.in_memory:
        half, most = model.estimate.n // 2 + 1, (1 << 23) // len(model.estimate.terms)
        rows = max(rows, min(half, most))
    sums = passes.scan(work, rows, verify=False)
    if sums.count < 2:
        raise ModelError(too_few_clusters(columns[0]))
    return sums


def _with_cr1(model: Model, meat: Matrix, counts: tuple[int, ...], *notes: Message) -> Model:
    count, described = min(counts), listing([f"{count:,}" for count in counts])
    estimate, columns = model.estimate, listing(model.design.clusters)
    lost = estimate.rank + estimate.absorbed.beyond_clusters
    label = f"clustered by {columns} (CR1, {described} clusters)"
    about = partial(Covariance, df=count - 1, kind="cluster", label=label, withstands=DEPENDENCE, clusters=counts)
    return with_meat(model, meat * cr1_factor(count, estimate.n, lost), about, *roughness(count), *notes)


def cr1_factor(clusters: PerGroup, n: PerGroup, rank: PerGroup) -> PerGroup:
    return clusters / np.maximum(clusters - 1, 1) * (n - 1) / np.maximum(n - rank, 1)


def roughness(clusters: int) -> list[Message]:
    return [Message(f"With only {clusters} clusters, the errors are rough and tend to be low.")] * (clusters < MANY_DF)


def too_few_clusters(column: str) -> Message:
    return Message(f"Clustered errors need at least two clusters, but {quoted(column)} has one value.")


def _cr1(model: Model, sums: _ClusterSums, *notes: Message) -> Model:
    return _with_cr1(model, cross(sums.sums[:-1]), (sums.count,), *notes)


def _two_way(model: Model, columns: tuple[str, ...]) -> Model:
    """Of Cameron, Gelbach and Miller (2011). A negative eigenvalue becomes zero."""
    first, second, both = (_summed(model, own) for own in (columns[:1], columns[1:], columns))
    meat = cross(first.sums[:-1]) + cross(second.sums[:-1]) - cross(both.sums[:-1])
    both_ways = _with_cr1(model, meat, (first.count, second.count))
    each = (_hidden(model, column, sums) for column, sums in zip(columns, (first, second), strict=True))
    return withheld(both_ways, spanned(sum(own @ own.T for own in each if own is not None)), one_cluster(columns))


def _cr2(model: Model, sums: _ClusterSums) -> Model:
    column, passes = model.design.clusters[0], model.passes(Message(Option("vcov", "CR2")))
    cluster_of, width = partial(cluster_numbers, column, sums.labels), len(model.estimate.terms)
    basis_of = whole_basis(passes, cluster_of)
    shares = shares_of(passes, cluster_of, sums.count, basis_of)
    scores = sums.sums[:-1]
    if shares.vectors.shape[1] > width:
        # Absorbed effects have widened the basis, and the first pass has no scores for them.
        scores = passes.scan(lambda rows: _scores(rows, basis_of(rows), cluster_of(rows), sums.count))
    adjusted = shares.adjusted(scores)[:, :width]
    about = partial(
        FewClusters,
        df=np.nan,
        kind="cluster",
        label=f"clustered by {column} (CR2 with Satterthwaite's degrees of freedom, {sums.count:,} clusters)",
        withstands=DEPENDENCE,
        is_wishart=True,
        clusters=(sums.count,),
        shares=shares.heaviest(KEPT_CLUSTERS),
        others=max(sums.count - KEPT_CLUSTERS, 0),
    )
    few = withheld(with_meat(model, adjusted.T @ adjusted, about), shares.whole(width), one_cluster((column,)))
    few.estimate.covariance.df = float(np.fmin.reduce(few.estimate.coefficients.df))
    return few


@dataclass
class _ClusterSums:
    labels: pl.Series
    sums: Matrix
    """Of the scores, and last of the leverages."""

    @property
    def count(self) -> int:
        return len(self.labels)

    @property
    def most_leverage(self) -> float:
        return float(self.sums[-1].max())

    def __add__(self, other: _ClusterSums) -> _ClusterSums:
        if same(self.labels, other.labels):
            return _ClusterSums(self.labels, self.sums + other.sums)
        labels, here, there = union(self.labels, other.labels)
        places, both = np.concatenate([here, there]), np.hstack([self.sums, other.sums])
        sums = np.array([np.bincount(places, own, len(labels)) for own in both])
        is_used = np.zeros(len(labels), bool)
        is_used[places] = True
        return _ClusterSums(labels.filter(is_used), sums.compress(is_used, axis=1))


def _cluster_sums(rows: Rows, columns: tuple[str, ...]) -> _ClusterSums:
    codes, labels = encode_keys(rows.used.columns, columns)
    counts = np.bincount(codes, minlength=len(labels))
    used = np.flatnonzero(counts)
    sums, leverage = (_sparsely if is_sparse(rows) else _densely)(rows, codes, len(labels))
    # Where a bound shows every cluster to be light, the bound will do.
    bound = counts * leverage.max(initial=0)
    leverages = bound if bound.max(initial=0) < LIGHT else np.bincount(codes, leverage, len(labels))
    return _ClusterSums(labels.gather(used), np.vstack([sums, leverages]).take(used, axis=1))


def _sparsely(rows: Rows, clusters: Index, count: int) -> tuple[Matrix, Vector]:
    entries = rows.weighted(rows.weighted(rows.residual)), clusters, np.arange(len(clusters) + 1)
    sums = rows.matrix.sparse() @ csr_array(entries, (len(clusters), count))
    return rows.estimate.decomposition.inverse.T @ sums, rows.leverage


def _densely(rows: Rows, clusters: Index, count: int) -> tuple[Matrix, Vector]:
    """The scores are found in pieces that stay in the cache."""
    width = len(rows.estimate.terms)
    scores, leverage = np.empty((width, len(clusters))), np.empty(len(clusters))
    for span, piece in rows.pieces(max((1 << 17) // width, 8192)):
        basis = piece.basis()
        np.einsum("jm,jm->m", basis, basis, out=leverage[span])
        np.multiply(basis, piece.weighted(piece.residual), out=scores[:, span])
    return np.array([np.bincount(clusters, own, count) for own in scores], float), leverage


def _scores(rows: Rows, basis: Matrix, clusters: Index, count: int) -> Matrix:
    return np.array([np.bincount(clusters, own, count) for own in basis * rows.weighted(rows.residual)], float)
