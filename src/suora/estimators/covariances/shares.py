"""Finds each cluster's share of the information in one pass, as no more vectors than it has rows or terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy import polars as pl

from suora.core.labels import positions
from suora.core.types import Index, Matrix
from suora.data.column import encode_keys
from suora.estimators.stand_in import WithinSource
from suora.limits import VALUES_IN_MEMORY
from suora.model.few_clusters import WHOLE_SHARE, Shares
from suora.model.passes import Passes
from suora.model.rows import Rows

NEGLIGIBLE = 1e-13


def cluster_numbers(column: str, labels: pl.Series, rows: Rows) -> Index:
    codes, own = encode_keys(rows.used.columns, [column])
    return positions(own, labels)[codes]


def whole_basis(passes: Passes, cluster_of: Callable[[Rows], Index]) -> Callable[[Rows], Matrix]:
    """The basis of the design, and then that of any absorbed effects that reach across the clusters."""
    source = passes.source
    if not isinstance(source, WithinSource) or source.beside is None or source.whole is None:
        return Rows.basis
    clusters = np.concatenate(list(passes.each(cluster_of)))
    beside, every = source.beside(clusters), source.whole.positions
    if beside is None:
        return Rows.basis
    return lambda rows: np.vstack([rows.basis(), beside[:, every.searchsorted(rows.positions)]])


def may_be_whole(passes: Passes, leverage: float) -> bool:
    """Whether a cluster of so much leverage could have a direction to itself. Absorbed effects add to it unseen."""
    return leverage >= (0.3 if passes.estimate.absorbed.rank else WHOLE_SHARE)


def shares_of(
    passes: Passes, cluster_of: Callable[[Rows], Index], count: int, basis_of: Callable[[Rows], Matrix] | None = None
) -> Shares:
    width = len(passes.estimate.terms)
    if count * width * width > VALUES_IN_MEMORY:
        passes.require_room(width)
    work = partial(_Roots.of, cluster_of=cluster_of, basis_of=basis_of or whole_basis(passes, cluster_of))
    roots = passes.scan(work, passes.block_rows(dense=True), verify=False)
    return shares_in(roots.rows, roots.cluster)


def shares_in(basis: Matrix, cluster: Index) -> Shares:
    """`basis` is rows by terms."""
    roots = _Roots(basis, cluster).condensed()
    values = (roots.rows**2).sum(axis=1)
    return Shares(roots.rows / np.sqrt(values)[:, None], np.minimum(values, 1), roots.cluster)


@dataclass
class _Roots:
    """Rows that have, cluster by cluster, the same cross-products as those of the basis."""

    rows: Matrix
    cluster: Index

    @classmethod
    def of(cls, rows: Rows, cluster_of: Callable[[Rows], Index], basis_of: Callable[[Rows], Matrix]) -> _Roots:
        return cls(basis_of(rows).T, cluster_of(rows)).condensed()

    def __add__(self, other: _Roots) -> _Roots:
        both = _Roots(np.vstack([self.rows, other.rows]), np.append(self.cluster, other.cluster))
        most = np.count_nonzero(np.bincount(both.cluster)) * both.rows.shape[1]
        return both.condensed() if len(both.rows) > 4 * most else both

    def condensed(self) -> _Roots:
        """With the rows of each cluster orthogonal, and the clusters in order."""
        if not len(self.cluster):
            return self
        order, sizes = np.argsort(self.cluster, kind="stable"), np.bincount(self.cluster)
        starts, found, owners = np.cumsum(sizes) - sizes, [], []
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            rows = _orthogonal(self.rows[order[starts[alike, None] + np.arange(size)]])
            is_real = (rows**2).sum(axis=2) > NEGLIGIBLE
            found.append(rows[is_real])
            owners.append(np.repeat(alike, is_real.sum(axis=1)))
        cluster = np.concatenate(owners)
        order = np.argsort(cluster, kind="stable")
        return _Roots(np.vstack(found)[order], cluster[order])


def _orthogonal(stack: Matrix) -> Matrix:
    """From the eigenvectors of the smaller of the two products."""
    if stack.shape[1] < stack.shape[2]:
        _, vectors = np.linalg.eigh(stack @ stack.mT)
        return np.asarray(vectors.mT @ stack)
    values, vectors = np.linalg.eigh(stack.mT @ stack)
    sizes = np.sqrt(np.maximum(values, 0))
    return np.asarray(vectors.mT * sizes[:, :, None])
