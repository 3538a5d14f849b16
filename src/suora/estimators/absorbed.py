"""Takes absorbed effects out of a design's columns."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from suora.core.dummies import Dummies, NotConvergedError, alone_in_a_level
from suora.core.labels import Codes, encode
from suora.core.parallel import ordered_map
from suora.core.products import cross
from suora.core.solve import coefficients
from suora.core.types import Index, Mask, Matrix, Numbers, Vector
from suora.data.block import Block
from suora.errors import ModelError
from suora.formula.design import Design
from suora.formula.syntax import Term
from suora.model.absorption import DETERMINED, AbsorbedCount, AbsorbedFactor, Absorption, keys_of

MOST_BESIDE, BESIDE_VALUES = 500, 3e7
"""Effects that reach across clusters are written out as dummies only up to so many levels, and so many values."""


@dataclass
class Factors:
    """The absorbed factors of some rows, the one with the most levels first. No level is empty."""

    terms: list[Term]
    levels: list[Codes]
    counts: list[Index]

    @classmethod
    def of(cls, design: Design, rows: Block) -> Factors:
        terms = design.formula.absorbed
        return cls._sorted(ordered_map(lambda term: _compact(term, encode(keys_of(term, rows, design.learnt))), terms))

    @classmethod
    def _sorted(cls, factors: Iterable[tuple[Term, Codes, Index]]) -> Factors:
        return cls(*map(list, zip(*sorted(factors, key=lambda factor: -len(factor[2])), strict=True)))

    @property
    def codes(self) -> list[Index]:
        return [own.codes for own in self.levels]

    def alone(self) -> Mask | None:
        return alone_in_a_level(self.codes, self.counts)

    def without(self, rows: Mask) -> Factors:
        def left(k: int) -> tuple[Term, Codes, Index]:
            counts = self.counts[k] - np.bincount(self.codes[k][rows], minlength=len(self.counts[k]))
            return _compact(self.terms[k], self.levels[k].take(~rows), counts)

        return self._sorted(ordered_map(left, range(len(self.terms))))


def _compact(term: Term, levels: Codes, counts: Index | None = None) -> tuple[Term, Codes, Index]:
    counts = np.bincount(levels.codes, minlength=len(levels.labels)) if counts is None else counts
    if (is_used := counts > 0).all():
        return term, levels, counts
    codes = (np.cumsum(is_used) - 1).take(levels.codes, mode="wrap")
    return term, Codes(codes, levels.labels.filter(is_used)), counts[is_used]


class Absorbing:
    def __init__(self, factors: Factors, weights: Vector | None) -> None:
        self.factors, self.weights = factors, weights
        self.totals: list[Any] = (
            [own.astype(float) for own in factors.counts]
            if weights is None
            else [np.bincount(codes, weights) for codes in factors.codes]
        )
        self.dummies = Dummies(factors.codes, self.totals, weights)

    def take_out(self, z: Matrix) -> list[Matrix]:
        try:
            return self.dummies.take_out(z)
        except NotConvergedError:
            raise ModelError("The absorbed effects did not converge: too few rows link their levels.") from None

    def within(self, vectors: Sequence[Numbers]) -> tuple[Matrix, Absorption]:
        """The last vector is the response."""
        z, total = np.empty((len(vectors), len(vectors[0]))), self.totals[0].sum()

        def centre(j: int) -> tuple[float, float]:
            vector = vectors[j]
            mean = float(vector.mean(dtype=float) if self.weights is None else np.average(vector, weights=self.weights))
            np.subtract(vector, mean, out=z[j], dtype=float)
            return mean, z[j] @ (z[j] if self.weights is None else z[j] * self.weights)

        means, squares = np.array(list(ordered_map(centre, range(len(z))))).T
        effects, pair = self.take_out(z), self.dummies.components.get((0, 1), ())
        self._make_relations_exact(z, squares)
        factors = []
        for k, (term, levels) in enumerate(zip(self.factors.terms, self.factors.levels, strict=True)):
            component = pair[k] if k < len(pair) else np.zeros(len(levels.labels), np.intp)
            factors.append(AbsorbedFactor(term, levels.labels, effects[k], self.totals[k], component))
        return z, Absorption(factors, means, np.sqrt(squares / total), float(squares[-1]))

    def _make_relations_exact(self, z: Matrix, squares: Vector) -> None:
        """What the solver leaves of a column that the effects and earlier columns determine would pass for data."""
        products, floors = cross(z if self.weights is None else z * np.sqrt(self.weights)), DETERMINED**2 * squares
        with suppress(np.linalg.LinAlgError):
            if (np.linalg.cholesky(products).diagonal() ** 2 > floors).all():
                return
        live: list[int] = []
        for j in range(len(z)):
            multiples = coefficients(products[np.ix_([*live, j], [*live, j])]) if live else np.zeros(0)
            if products[j, j] <= floors[j]:
                z[j] = 0
            elif products[j, j] - multiples @ products[live, j] > floors[j]:
                live.append(j)
            elif j < len(z) - 1:
                z[j] = multiples @ z[live]

    def count(self, clusterings: Sequence[Index]) -> AbsorbedCount:
        across = [k for k in range(len(self.totals)) if not any(self._is_nested(k, own) for own in clusterings)]
        return AbsorbedCount(self.dummies.rank, 1 + sum(len(self.totals[k]) - 1 for k in across))

    def _is_nested(self, factor: int, clusters: Index) -> bool:
        codes = self.factors.codes[factor]
        if codes is clusters:
            return True
        of_level = np.zeros(len(self.totals[factor]), clusters.dtype)
        # Most factors that are not nested show it in their first rows.
        for rows in (slice(10_000), slice(None)):
            of_level[codes[rows]] = clusters[rows]
            if not np.array_equal(of_level[codes[rows]], clusters[rows]):
                return False
        return True

    def beside(self, clusters: Index) -> Matrix | None:
        """An orthonormal basis of what other factors add to those nested in the clusters, unless it is too large."""
        codes, nested = self.factors.codes, [k for k in range(len(self.totals)) if self._is_nested(k, clusters)]
        across = [k for k in range(len(codes)) if k not in nested]
        width = sum(len(self.totals[k]) for k in across)
        if not 0 < width <= min(MOST_BESIDE, BESIDE_VALUES / len(clusters)):
            return None
        dummies = np.vstack([codes[k] == np.arange(len(self.totals[k]))[:, None] for k in across], dtype=float)
        if nested:
            Dummies([codes[k] for k in nested], [self.totals[k] for k in nested], self.weights).take_out(dummies)
        dummies /= np.sqrt(np.concatenate([self.totals[k] for k in across])).reshape(width, 1)
        if self.weights is not None:
            dummies *= np.sqrt(self.weights)
        values, vectors = np.linalg.eigh(cross(dummies))
        is_real = values > 1e-10
        return np.asarray((vectors[:, is_real] / np.sqrt(values[is_real])).T @ dummies)
