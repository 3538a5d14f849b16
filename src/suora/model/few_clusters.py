"""CR2's covariance, in which each combination has its own degrees of freedom (Bell and McCaffrey 2002)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Index, Matrix, Vector
from suora.model.covariance import Covariance

WHOLE_SHARE = 1 - 1e-9
"""From this share on, a cluster has a direction to itself."""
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

    def whole(self, width: int) -> Matrix:
        """A column for each direction that one cluster has to itself. Beyond `width` lie those of absorbed effects."""
        own = self.vectors[self.values >= WHOLE_SHARE, :width]
        return np.asarray(own[(own**2).sum(axis=1) > 1e-9].T)

    def summed(self, values: Matrix) -> Matrix:
        """Over each cluster's vectors, which lie along the first axis."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.cluster, prepend=-1)))

    def adjusted(self, scores: Matrix) -> Matrix:
        """CR2's score of each cluster that has a share, from the plain ones in columns."""
        along = np.einsum("rj,jr->r", self.vectors, scores[:, self.cluster]) * self.stretch
        return self.summed(along[:, None] * self.vectors)

    def quadratic_form(self, along: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """An estimated variance is a quadratic form in the errors, with matrix diag(own) - TT'.

        `along` is each vector times some directions. For each cluster and direction, these are its part of the trace,
        its part of the squared norm but for that of TT', and its row of T.
        """
        stretched = along * self.stretch[:, None]
        own = self.summed(self.values[:, None] * stretched**2)
        t = self.summed((self.values[:, None] * stretched)[:, :, None] * self.vectors[:, None])
        fitted = (t**2).sum(axis=2)
        return own - fitted, own * (own - 2 * fitted), t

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

    def df_along(self, directions: Matrix) -> Vector:
        known = np.flatnonzero(~self.is_blind(directions) & np.isfinite(directions).all(axis=1))
        df, step = np.full(len(directions), np.nan), max(_CELLS // self.shares.vectors.size, 1)
        for start in range(0, len(known), step):
            some = known[start : start + step]
            df[some] = self._satterthwaite(directions[some])
        return df

    def _satterthwaite(self, directions: Matrix) -> Vector:
        directions = np.pad(directions, ((0, 0), (0, self.shares.vectors.shape[1] - directions.shape[1])))
        shares, along = self.shares, self.shares.vectors @ directions.T
        traces, norms, t = shares.quadratic_form(along)
        t = t.swapaxes(0, 1)
        square = t @ t.mT if t.shape[1] < t.shape[2] else t.mT @ t
        trace, norm = traces.sum(axis=0), norms.sum(axis=0) + (square**2).sum(axis=(1, 2))
        if self.others:
            rest = (directions**2).sum(axis=1) - shares.values @ along**2
            trace, norm = trace + rest, norm + rest**2 / self.others
        return np.asarray(np.fmax(ratio(trace**2, norm), 1))
