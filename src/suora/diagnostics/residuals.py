"""Residuals in memory beside an orthonormal basis of their design, for tests to work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from suora.core.distributions import f_p_value
from suora.core.products import cross
from suora.core.types import Matrix, Vector
from suora.diagnostics.influence import standardised, studentised
from suora.model.rows import FULL_LEVERAGE


def orthonormal(vectors: Matrix, floor: float = 1e-10) -> Matrix:
    """Rows that span those of `vectors`, which are near unit length or negligible."""
    values, directions = np.linalg.eigh(cross(vectors))
    is_real = values > floor * max(values.max(initial=0), 1e-3)
    return np.asarray((directions[:, is_real] / np.sqrt(values[is_real])).T @ vectors)


def unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300))


@dataclass
class Residuals:
    """On the weighted scale."""

    basis: Matrix
    e: Vector

    @property
    def n(self) -> int:
        return len(self.e)

    @property
    def df(self) -> int:
        return self.n - len(self.basis)

    @cached_property
    def leverage(self) -> Vector:
        leverage = np.einsum("jm,jm->m", self.basis, self.basis)
        return np.asarray(np.where(leverage > FULL_LEVERAGE, 1.0, leverage))

    @cached_property
    def std(self) -> Vector:
        return standardised(self.e, self.leverage, float(self.e @ self.e / max(self.df, 1)) ** 0.5)

    @property
    def student(self) -> Vector:
        return studentised(self.std, self.df)

    def left_of(self, vectors: Matrix) -> Matrix:
        """What the design does not span of each vector, taken at unit length."""
        vectors = unit(vectors)
        return np.asarray(vectors - (vectors @ self.basis.T) @ self.basis)

    def adding(self, directions: Matrix) -> Addition:
        """The effect of further terms, given what the design leaves of them."""
        basis = orthonormal(directions)
        return Addition(self, basis, (basis @ self.e) @ basis)


@dataclass
class Addition:
    before: Residuals
    basis: Matrix
    explained: Vector

    @property
    def share(self) -> float:
        return min(float(self.explained @ self.explained / (self.before.e @ self.before.e)), 1.0)

    @property
    def f(self) -> float:
        df, df_resid = len(self.basis), self.before.df - len(self.basis)
        return self.share / max(1 - self.share, 1e-300) * df_resid / df if df and df_resid > 0 else np.nan

    def p_value(self) -> float:
        return float(f_p_value(self.f, len(self.basis), self.before.df - len(self.basis)))


def normal_scores(n: int) -> Vector:
    """About where n ordered normal values are expected (Blom 1958)."""
    return np.asarray(special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25)))


def standard_scores(values: Vector) -> Vector:
    centred = values - values.mean()
    return np.asarray(centred / (np.sqrt(centred @ centred / len(values)) or 1))
