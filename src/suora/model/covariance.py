"""The covariance of an estimate, as a root in the basis of its design."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg.lapack import dpotrf

from suora.core.arithmetic import lengths, multiplied, ratio
from suora.core.types import Mask, Matrix, PerGroup, Vector

type Fault = Literal["constant_variance", "normality", "independence", "outliers", "influence"]
"""What can be wrong with the rows, and yet do no harm to some estimators and covariances."""

RANK_GAP = 1e-7
"""A root's singular value this far below its largest is rounding."""
BLIND_SHARE = 0.1
"""A combination has no error if more than this share of its variance is one that no residual can show."""


@dataclass
class Covariance:
    root: Matrix
    """L, where LL' is the covariance of Rb."""
    df: PerGroup
    kind: str
    label: str
    withstands: frozenset[Fault] = frozenset()
    has_one_sigma: bool = True
    """Whether it leaves a σ for the interval of a new observation."""
    hidden: Matrix | None = None
    """A root of the projection onto the directions in which no residual can show an error, if there are any."""
    is_wishart: bool = False
    """Whether it is a sum of so few squares that F must be Hotelling's."""
    clusters: tuple[int, ...] = ()
    """How many there are, in each way of clustering."""

    def is_blind(self, directions: Matrix) -> Mask:
        if self.hidden is None:
            return np.zeros(len(directions), bool)
        unseen, whole = lengths(multiplied(directions, self.hidden)), lengths(directions)
        # The directions may lack the axis of groups, so that goes first to be broadcast.
        return np.asarray(unseen.T**2 > BLIND_SHARE * whole.T**2).T

    def root_along(self, directions: Matrix) -> Matrix:
        """A root of the covariance of the combinations that have these directions."""
        root = multiplied(directions, self.root)
        return root if self.hidden is None else np.where(self.is_blind(directions)[:, None], np.nan, root)

    @property
    def is_uniform(self) -> bool:
        """Whether every combination has the same degrees of freedom."""
        return True

    def df_along(self, directions: Matrix) -> PerGroup:
        """Of each combination."""
        return self.df

    def df_across(self, directions: Matrix) -> PerGroup:
        """Of the denominator of F, for orthonormal directions."""
        if not self.is_wishart:
            return self.df
        directions = directions[np.abs(directions @ self.root).any(axis=1)]
        wishart = float(1 / np.mean(1 / self.df_along(directions))) if len(directions) else np.nan
        df = wishart - len(directions) + 1
        return df if df > 0.5 else np.nan

    def of_group(self, group: int) -> Covariance:
        return self

    def f(self, values: Vector, directions: Matrix, df: PerGroup) -> PerGroup:
        """Wald's F that the values along orthonormal directions are all zero; NaN if their rank is below `df`."""
        if not len(values):
            return np.full(np.shape(df), np.nan)[()]
        root = self.root_along(directions)
        stacked = np.nan_to_num(root if root.ndim == 2 else root.transpose(2, 0, 1))
        left, spreads, _ = np.linalg.svd(stacked, full_matrices=False)
        is_real = spreads > RANK_GAP * spreads[..., :1]
        scores = np.where(is_real, ratio(np.einsum("...ij,...i->...j", left, values.T), spreads), 0)
        wald = np.where(is_real.sum(axis=-1) >= df, ratio((scores**2).sum(axis=-1), df), np.nan)[()]
        if not self.is_wishart:
            return wald
        denominator = self.df_across(directions)
        return wald * denominator / (denominator + df - 1)


@dataclass
class Classical(Covariance):
    """σ²(X'WX)⁻¹. Its root is σ times the identity, and is held as σ alone."""

    kind: str = "classical"
    label: str = "classical, assuming independent errors of equal variance"

    def root_along(self, directions: Matrix) -> Matrix:
        return directions * self.root

    def f(self, values: Vector, directions: Matrix, df: PerGroup) -> PerGroup:
        return ratio(ratio((values * values).sum(axis=0), df), self.root**2)


def root_of(meat: Matrix) -> Matrix:
    """L with LL' = meat: Cholesky's where that is safe, else from the eigenvectors."""
    if meat.ndim == 2:
        if not np.isfinite(meat).all():
            return meat * np.nan
        root, failed = dpotrf(meat, lower=True)
        if not failed and root.diagonal().min() > 1e-5 * root.max():
            return np.asarray(root)
    values, vectors = np.linalg.eigh(np.nan_to_num(meat).T)
    return np.asarray((vectors.swapaxes(-1, -2) * np.sqrt(np.maximum(values, 0))[..., None]).T)
