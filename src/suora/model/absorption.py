"""Absorbed effects: what each level adds to each column of the design and to the response."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from suora.core.labels import positions
from suora.core.types import Index, Mask, Matrix, Vector
from suora.data.block import Block
from suora.data.column import level_names
from suora.errors import DataError
from suora.formula import evaluate
from suora.formula.functions import Learnt
from suora.formula.syntax import Term
from suora.messages import Option
from suora.wording import quoted

ABSORBED_LEVERAGE = "(leverage)"
"""The column of a stand-in that has what the effects add to each row's leverage."""
DETERMINED = 3e-7
"""A column is determined by the effects if they leave less than this share of its spread."""


class AbsorbedCount(NamedTuple):
    rank: int = 0
    beyond_clusters: int = 0
    """The parameters that cost clustered errors any degrees of freedom: those of factors not nested in clusters."""


NONE_ABSORBED = AbsorbedCount()


def keys_of(term: Term, block: Block, learnt: Learnt) -> pl.Series:
    keys = [_whole(evaluate.categories(node, block, learnt)).alias(str(k)) for k, node in enumerate(term)]
    return keys[0] if len(keys) == 1 else pl.DataFrame(keys).to_struct()


def _whole(keys: pl.Series) -> pl.Series:
    """A column of whole numbers with a gap is often saved as 1977.0."""
    is_so = keys.dtype == pl.String and keys.str.ends_with(".0").any()
    return keys.str.replace(r"^(-?\d+)\.0$", "$1") if is_so else keys


def _as_names(keys: pl.Series) -> pl.Series:
    if keys.dtype != pl.Struct:
        return level_names(keys)
    escaped = (level_names(key).str.replace_all(r"[\\:]", r"\$0") for key in keys.struct.unnest())
    return pl.select(pl.concat_str(*escaped, separator=":")).to_series()


@dataclass
class AbsorbedFactor:
    term: Term
    labels: pl.Series
    """In order, as they came or as their names."""
    effects: Matrix
    """A row for each column of the design, and last for the response."""
    weights: Vector
    """Of each level."""
    component: Index
    """Levels can only be combined within a set that the fitted rows connect."""

    @property
    def name(self) -> str:
        return ":".join((node.args[0] if node.calls("C") else node).label for node in self.term)

    @cached_property
    def names(self) -> pl.Series:
        return _as_names(self.labels)

    def codes(self, block: Block, learnt: Learnt) -> Index:
        """-1 for a level that was not fitted."""
        keys = keys_of(self.term, block, learnt)
        if not (keys.dtype.is_integer() and self.labels.dtype.is_integer()):
            return positions(_as_names(keys), self.names)
        numbers, known = keys.to_numpy(), self.labels.to_numpy()
        found = np.minimum(known.searchsorted(numbers), len(known) - 1)
        return np.asarray(np.where(known[found] == numbers, found, -1))


@dataclass
class Absorption:
    factors: list[AbsorbedFactor]
    """The one with the most levels first."""
    means: Vector
    spreads: Vector
    """Both are of each column and of the response, over all rows."""
    variation: float
    """The response's sum of squares about its mean."""

    def codes(self, block: Block, learnt: Learnt) -> list[Index]:
        found = [factor.codes(block, learnt) for factor in self.factors]
        for factor, codes in zip(self.factors, found, strict=True):
            if codes.min(initial=0) < 0:
                row = int(codes.argmin())
                level = quoted(_as_names(keys_of(factor.term, block, learnt))[row])
                unknown = f"{quoted(factor.name)} is {level} on {block.place(row)}, a level that has no fitted effect."
                raise DataError(f"{unknown} To get NaN for such rows, pass ", Option("unseen", "nan"), ".")
        return found

    def of_only(self, columns: list[int]) -> Absorption:
        factors = [replace(factor, effects=factor.effects[columns]) for factor in self.factors]
        return Absorption(factors, self.means[columns], self.spreads[columns], self.variation)

    def take_out(self, z: Matrix, codes: list[Index] | None, aliased: Mask) -> None:
        """From the columns and the response. Without codes, the columns are measured from their means."""
        if codes is None:
            z[:-1] -= self.means[:-1, None]
            return
        z -= self.means[:, None]
        for factor, own in zip(self.factors, codes, strict=True):
            z -= factor.effects.take(own, axis=1)
        for j in np.flatnonzero(aliased):
            z[j] *= np.abs(z[j]) > 100 * DETERMINED * self.spreads[j]

    def distance(self, codes: list[Index]) -> Vector:
        """What the first factor adds to the leverage of rows of weight 1."""
        return np.asarray(1 / self.factors[0].weights[codes[0]])

    def is_unconnected(self, codes: list[Index]) -> Mask:
        sets = np.array([factor.component[own] for factor, own in zip(self.factors[:2], codes, strict=False)])
        return np.asarray(sets[0] != sets[-1])

    def levels(self, coef: Vector) -> list[Vector]:
        """The effect of each level. The first factor has the constant, and each other starts at zero."""
        multiples = np.append(-np.nan_to_num(coef), 1)
        first, *others = (multiples @ factor.effects for factor in self.factors)
        return [first + multiples @ self.means + sum(own[0] for own in others), *(own - own[0] for own in others)]
