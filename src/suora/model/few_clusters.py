"""CR2's covariance, in which each combination has its own degrees of freedom (Bell and McCaffrey 2002)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector
from suora.model.covariance import Covariance

BLIND_SHARE = 0.1
"""A combination has no error if more than this share of its variance is one that no residual can show."""
WHOLE_SHARE = 1 - 1e-9
_CELLS = 1 << 21


class Shares(NamedTuple):
    """Each cluster's part of the information, which sums to the identity: its eigenvectors and eigenvalues."""

    vectors: Matrix
    values: Vector
    cluster: Index
    """Of each vector, in order."""

    @property
    def stretch(self) -> Vector:
        """What undoes the shrinking of a cluster's residuals along each vector."""
        return np.where(self.values < WHOLE_SHARE, np.maximum(1 - self.values, 1e-12) ** -0.5, 0)

    def summed(self, values: Matrix) -> Matrix:
        """Over each cluster's vectors, which lie along the first axis."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.cluster, prepend=-1)))

    def heaviest(self, count: int) -> Shares:
        clusters = np.unique(self.cluster)[np.argsort(-self.summed(self.values), kind="stable")[:count]]
        kept = np.isin(self.cluster, clusters)
        return Shares(self.vectors[kept], self.values[kept], self.cluster[kept])


@dataclass(kw_only=True)
class FewClusters(Covariance):
    """`df` is the least of any coefficient."""

    shares: Shares
    others: int
    """How many lighter clusters there are besides, which are taken to be alike."""

    @property
    def is_uniform(self) -> bool:
        return False

    def is_blind(self, directions: Matrix) -> Mask:
        hidden = directions @ self.shares.vectors[self.shares.values >= WHOLE_SHARE].T
        return np.asarray((hidden**2).sum(axis=1) > BLIND_SHARE * (directions**2).sum(axis=1))

    def root_along(self, directions: Matrix) -> Matrix:
        return np.where(self.is_blind(directions)[:, None], np.nan, directions @ self.root)

    def df_along(self, directions: Matrix) -> Vector:
        known = np.flatnonzero(~self.is_blind(directions) & np.isfinite(directions).all(axis=1))
        df, step = np.full(len(directions), np.nan), max(_CELLS // self.shares.vectors.size, 1)
        for start in range(0, len(known), step):
            df[known[start : start + step]] = self._satterthwaite(directions[known[start : start + step]])
        return df

    def _satterthwaite(self, directions: Matrix) -> Vector:
        """The estimated variance is a quadratic form in the errors, with matrix diag(own) - TT'."""
        shares, along = self.shares, self.shares.vectors @ directions.T
        stretched = along * shares.stretch[:, None]
        own = shares.summed(shares.values[:, None] * stretched**2)
        t = shares.summed((shares.values[:, None] * stretched)[:, :, None] * shares.vectors[:, None]).swapaxes(0, 1)
        fitted = (t**2).sum(axis=2).T
        square = t @ t.swapaxes(1, 2) if t.shape[1] < t.shape[2] else t.swapaxes(1, 2) @ t
        trace, norm = (own - fitted).sum(axis=0), (own * (own - 2 * fitted)).sum(axis=0) + (square**2).sum(axis=(1, 2))
        if self.others:
            rest = (directions**2).sum(axis=1) - shares.values @ along**2
            trace, norm = trace + rest, norm + rest**2 / self.others
        return np.asarray(np.fmax(ratio(trace**2, norm), 1))

    def df_across(self, directions: Matrix) -> float:
        """Hotelling's, from the degrees of freedom of a Wishart matrix like the estimated one."""
        directions = directions[np.abs(directions @ self.root).any(axis=1)]
        wishart = float(1 / np.mean(1 / self.df_along(directions))) if len(directions) else np.nan
        df = wishart - len(directions) + 1
        return df if df > 0.5 else np.nan

    def f(self, values: Vector, directions: Matrix, df: PerGroup) -> PerGroup:
        denominator = self.df_across(directions)
        return super().f(values, directions, df) * denominator / (denominator + df - 1)
