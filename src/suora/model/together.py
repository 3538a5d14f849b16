"""Clustered or HAC errors of many groups, each with degrees of freedom of its own."""

from dataclasses import dataclass, replace

import numpy as np

from suora.core.arithmetic import multiplied, ratio
from suora.core.products import keyed_products
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector
from suora.model.covariance import Covariance
from suora.model.few_clusters import FewClusters, Shares


@dataclass(kw_only=True)
class Together(Covariance):
    is_rough: Mask
    """`is_wishart`, for each group."""
    shares: Shares | None = None
    """Those of CR2, which the rough groups then have."""
    owner: Index | None = None
    """The group of each share, in order."""

    @property
    def is_uniform(self) -> bool:
        return self.shares is None

    def of_group(self, group: int) -> Covariance:
        hidden = None if self.hidden is None else self.hidden[..., group]
        own = Covariance(self.root[..., group], self.df[group], self.kind, self.label, hidden=hidden)
        own = replace(own, is_wishart=bool(self.is_rough[group]))
        if self.shares is None or self.owner is None or not own.is_wishart:
            return own
        span = slice(*self.owner.searchsorted([group, group + 1]))
        if span.start == span.stop:
            return own
        return FewClusters(
            **vars(own),
            shares=Shares(self.shares.vectors[span], self.shares.values[span], self.shares.cluster[span]),
            others=0,
        )

    def _for_each(self, directions: Matrix) -> Matrix:
        return np.broadcast_to(np.atleast_3d(directions), (*directions.shape[:2], len(self.df)))

    def root_along(self, directions: Matrix) -> Matrix:
        return super().root_along(self._for_each(directions))

    def df_along(self, directions: Matrix) -> PerGroup:
        if self.shares is None or self.owner is None:
            return self.df
        directions = self._for_each(directions)
        found = np.array([_satterthwaite(self.shares, self.owner, own) for own in directions])
        found = found.reshape(len(directions), len(self.df))
        found[self.is_blind(directions)] = np.nan
        return np.where(self.is_rough, found, self.df)

    def df_across(self, directions: Matrix) -> PerGroup:
        is_seen = multiplied(directions, self.root).any(axis=1)
        count = is_seen.sum(axis=0)
        inverses = np.where(is_seen, ratio(1, self.df_along(directions)), 0)
        df = ratio(count, inverses.sum(axis=0)) - count + 1
        return np.where(self.is_rough, np.where(df > 0.5, df, np.nan), self.df)

    def f(self, values: Vector, directions: Matrix, df: PerGroup) -> PerGroup:
        wald, denominator = super().f(values, directions, df), self.df_across(directions)
        return np.where(self.is_rough, wald * ratio(denominator, denominator + df - 1), wald)


def _satterthwaite(shares: Shares, owner: Index, direction: Matrix) -> Vector:
    """Of one direction in each group."""
    width, count = direction.shape
    along = np.einsum("rj,jr->r", shares.vectors, direction[:, owner])
    traces, norms, t = (part[:, 0] for part in shares.quadratic_form(along[:, None]))
    group, every = owner[np.diff(shares.cluster, prepend=-1) > 0], tuple(range(width))
    square = keyed_products(t.T, every, every, group, (count,), True)
    norm = np.bincount(group, norms, count) + (square**2).sum(axis=(0, 1))
    return np.asarray(np.fmax(ratio(np.bincount(group, traces, count) ** 2, norm), 1))
