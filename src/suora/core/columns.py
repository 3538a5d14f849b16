"""A block of rows as the engine takes it, and the plan that says what its vectors mean.

Every term is one vector of numbers, confined to one cell of some factors. So a category is never
spread into dummy columns: it is the vector of ones, with a factor.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from suora.core.labels import Codes
from suora.core.twofold import Twofold
from suora.core.types import Index, Matrix, Numbers, PerGroup, Vector


class Part(NamedTuple):
    """The vectors that go with one set of factors. Vector 0, the ones, is in every part."""

    factors: tuple[int, ...]
    vectors: tuple[int, ...]


@dataclass(slots=True)
class Columns:
    """`vectors` are those after the ones: terms with no factor, the response, then the other terms."""

    size: int
    vectors: list[Numbers]
    factors: list[Codes]
    weights: Vector | None = None
    group: Codes | None = None
    kept: Index | None = None
    """Which of the block's rows these are, if not all."""
    missing: PerGroup = 0
    lacking: Mapping[str, int] | None = None
    """The count of missing values in each column."""
    precise: list[Numbers | Twofold] = field(default_factory=list)
    """The vectors without rounding error, when the exact tier asked for them."""

    def shifted(self, shift: Matrix, rows: slice = slice(None), out: Matrix | None = None) -> Matrix:
        """The ones, then each vector less its shift, which may be its group's own."""
        if out is None:
            out = np.empty((len(shift), self.size))
            out[0] = 1
        for j, vector in enumerate(self.vectors, 1):
            own = shift[j] if shift.ndim == 1 or self.group is None else shift[j].take(self.group.codes[rows])
            if vector.dtype.kind == "i" and own.ndim == 0 and 2**53 < abs(own) < 2**62:
                own = int(own)  # Such integers would be rounded on their way to doubles.
            np.subtract(vector[rows], own, out[j])
        return out


@dataclass(frozen=True)
class Coding:
    """The columns of the design matrix, with the response as the last."""

    parts: tuple[Part, ...]
    part: Index
    vector: Index
    level: Index
    """The level of each factor that a column is confined to, or -1: columns by factors."""
    anchor: Index
    """The column that absorbs a column's shift: the intercept for x, g[b] for x:g[b]."""
    intercept: bool

    @property
    def width(self) -> int:
        return len(self.vector) - 1

    @property
    def response(self) -> int:
        return len(self.parts[0].vectors) - 1

    @classmethod
    def plain(cls, width: int, intercept: bool) -> Coding:
        """With a vector for each column."""
        vector = np.arange(not intercept, width + 2 - intercept)
        anchor = np.zeros(len(vector), np.intp) if intercept else np.arange(len(vector))
        no_levels = np.empty((len(vector), 0), np.intp)
        return cls((Part((), tuple(range(vector[-1] + 1))),), 0 * vector, vector, no_levels, anchor, intercept)


def per_row(values: PerGroup, columns: Columns) -> Any:
    """A model's value for each row: the one there is, or that of the row's group."""
    return values if columns.group is None else np.asarray(values).take(columns.group.codes, axis=-1)
