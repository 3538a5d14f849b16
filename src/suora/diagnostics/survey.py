"""What verdicts and plots look at, in bounded memory: all rows if they are few, else a sample and the most unusual."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from suora.core.types import Index, Mask, Matrix
from suora.data.block import Block, concatenate
from suora.diagnostics.influence import Yardstick
from suora.model.model import Model
from suora.model.rows import Rows

SAMPLE, UNUSUAL = 10_000, 100
RUN = 8
"""Rows are sampled in runs, so that neighbours can still be compared."""


def is_sampled(positions: Index, n: int, run: int = RUN) -> Mask:
    """By a hash of the position, so that the sample is the same for any source and any blocks."""
    mixed = (positions // run).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(mixed <= np.uint64(min(SAMPLE / n, 1) * (2**64 - 2048)))


@dataclass
class Survey:
    n: int
    rows: Rows
    """In the order of the table."""
    scale: Yardstick
    run: int
    """So many positions of the table hold about RUN of the rows used."""

    @cached_property
    def sampled(self) -> Mask:
        return is_sampled(self.rows.positions, self.n, self.run)

    @cached_property
    def measures(self) -> dict[str, Matrix]:
        return self.scale.measures(self.rows)

    @property
    def is_complete(self) -> bool:
        return self.n <= SAMPLE


def survey_of(model: Model) -> Survey:
    n, scale = model.estimate.n, Yardstick.of(model.baseline.estimate)
    run = RUN * min(round(model.passes().source.size / n), 100)
    found = model.passes().scan(partial(_Found.of, n=n, run=run))
    block = concatenate([*found.sample, *found.best().unusual])
    return Survey(n, Rows(model.estimate, block.take(np.unique(block.positions, return_index=True)[1])), scale, run)


@dataclass
class _Found:
    sample: list[Block]
    unusual: list[Block]
    scores: Matrix
    """Of the unusual rows: the size of the residual, the leverage, and their product."""

    @classmethod
    def of(cls, rows: Rows, n: int, run: int) -> _Found:
        def taken(which: Index) -> Block:
            return rows.block.take(which if rows.columns.kept is None else rows.columns.kept[which])

        if n <= SAMPLE:
            return cls([taken(np.arange(rows.columns.size))], [], np.empty((3, 0)))
        leverage = rows.leverage
        size = rows.weighted(rows.residual) ** 2 / (1 + 1e-9 - leverage)
        scores = np.array([size, leverage, size * leverage / (1 + 1e-9 - leverage)])
        top = _top(scores)
        return cls([taken(np.flatnonzero(is_sampled(rows.positions, n, run)))], [taken(top)], scores[:, top])

    def __add__(self, other: _Found) -> _Found:
        both = _Found(self.sample + other.sample, self.unusual + other.unusual, np.hstack([self.scores, other.scores]))
        return both if len(both.unusual) < 64 else replace(both.best(), sample=[concatenate(both.sample)])

    def best(self) -> _Found:
        top = _top(self.scores)
        return _Found(self.sample, [concatenate(self.unusual).take(top)] if self.unusual else [], self.scores[:, top])


def _top(scores: Matrix) -> Index:
    if scores.shape[1] <= UNUSUAL:
        return np.arange(scores.shape[1])
    least = np.partition(scores, -UNUSUAL, axis=1)[:, -UNUSUAL]
    tops = [
        np.concatenate([np.flatnonzero(own > floor), np.flatnonzero(own == floor)])[:UNUSUAL]
        for own, floor in zip(scores, least, strict=True)
    ]
    return np.unique(np.concatenate(tops))
