"""The sign of unequal spread, and the variance functions that could describe it."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from suora.core.distributions import chi_square_p_value, f_p_value
from suora.core.types import Index, Vector
from suora.diagnostics.residuals import standard_scores
from suora.diagnostics.signs import LEAST_GAIN, Repair, Sign, charge_for, ranks_of
from suora.diagnostics.study import Axis, Study
from suora.diagnostics.weighting import offset_for, weightings
from suora.formula import evaluate

LEAST_RATIO = 1.5
UNWIELDY = 6
"""Charged for weights by the fitted value, which are harder to state than 1/x²."""
SMALL_LEVEL = 5
"""The residuals of a smaller level say little of its spread, and those of a pair are equal."""


class Variance(NamedTuple):
    """The logarithm of each row's variance, but for a constant."""

    along: str
    logs: Vector
    df: int = 1

    @property
    def fold(self) -> float:
        """By how much the standard deviation changes over the middle four fifths of the rows."""
        ordered = np.sort(self.logs)
        return float(np.exp((ordered[-1 - len(ordered) // 10] - ordered[len(ordered) // 10]) / 2))


class Spreads:
    def __init__(self, study: Study) -> None:
        self.study, self._size = study, np.abs(study.std)
        self._trials = sorted(self._trends())
        described = sorted(self._described(), key=lambda pair: charge_for(pair[0].df) - pair[1])
        self.best = described[0][0] if described else None
        self.gain = described[0][1] if described else 0.0

    def _trends(self) -> Iterator[tuple[float, str]]:
        """Levene's tests, which a long tail does not mislead: of the residuals' size along ranks, and across levels."""
        size, n = self._size[self.study.leverage < 1], int(np.count_nonzero(self.study.leverage < 1))
        for name, spread, df in self._smoothed():
            spread = spread[self.study.leverage < 1]
            if 0 < df < n - 2:
                f = spread.var() / df / max(np.var(size - spread), 1e-300) * (n - df - 1)
                yield float(f_p_value(f, df, n - df - 1)), name

    def _smoothed(self) -> Iterator[tuple[str, Vector, int]]:
        size = self._size
        for name, rank in self._ranks.items():
            yield name, size.mean() + rank * (rank @ size / len(size)), int(rank.any())
        for name, codes in self._levels.items():
            counts = np.bincount(codes)
            yield name, (np.bincount(codes, size) / np.maximum(counts, 1))[codes], int(np.count_nonzero(counts)) - 1

    @cached_property
    def _ranks(self) -> dict[str, Vector]:
        ranks = {axis.name: ranks_of(axis.values) for axis in self.study.axes}
        if ranks and self.study.n >= 50:
            name = self.study.axes[-1].name
            ranks[f"the distance of {name} from its middle"] = standard_scores(np.abs(ranks[name]))
        return ranks

    @cached_property
    def _levels(self) -> dict[str, Index]:
        pooled = {
            name: np.where(np.bincount(own)[own] < SMALL_LEVEL, 0, own + 1) for name, own in self.study.factors.items()
        }
        return {name: codes for name, codes in pooled.items() if codes.min() < codes.max()}

    def _described(self) -> Iterator[tuple[Variance, float]]:
        """Along what Levene's tests point to. A wide range can hide a funnel, so powers are always tried."""
        pointed = [name for p_value, name in self._trials[:2] if p_value < 0.2]
        axes = {axis.name: axis for axis in self.study.axes}
        for name in dict.fromkeys([*pointed, *list(axes)[-1:]]):
            for variance in self._variances(name, axes.get(name), name in pointed):
                yield variance, self.gain_of(variance.logs)

    def _variances(self, name: str, axis: Axis | None, is_pointed: bool) -> Iterator[Variance]:
        if axis is not None and axis.values.min() >= 0 < axis.values.max():
            logs = np.log(axis.values + offset_for(axis.values))
            yield from (Variance(name, power * logs) for power in (1, 2))
        if name in self._levels and is_pointed:
            codes, squares = self._levels[name], self._size**2
            counts = np.maximum(np.bincount(codes), 1)
            variances = (np.bincount(codes, squares) + 0.05 * squares.mean()) / counts
            yield Variance(name, np.log(variances)[codes], len(np.unique(codes)) - 1)
        elif is_pointed:
            rank, squares = self._ranks[name], self._size**2
            slopes = np.linspace(-3, 3, 25)
            slope = slopes[np.argmin(np.exp(-np.outer(slopes, rank)) @ squares)]
            yield Variance(name, slope * rank)

    def gain_of(self, logs: Vector) -> float:
        """In restricted likelihood, which a few heavy rows cannot win by being fitted exactly."""
        study, weights = self.study, np.exp(logs.mean() - logs)
        if study.basis is None:
            squares = self._size**2
            return float(-study.df * np.log(weights @ squares / squares.sum()))
        table = np.vstack([study.basis, study.e]) * np.sqrt(weights)
        pivots = np.abs(np.diagonal(np.linalg.qr(table.T, mode="r")))
        gain = -study.df * np.log(pivots[-1] ** 2 / study.sse) - 2 * np.log(pivots[:-1]).sum()
        return float(gain) if np.isfinite(gain) else 0.0

    @cached_property
    def sign(self) -> Sign:
        if not self._trials:
            return Sign()
        p_value = self._trials[0][0] * len(self._trials)
        if self.best is None:
            return Sign(min(p_value, 1), 1.0)
        by_likelihood = 4 * chi_square_p_value(max(self.gain, 0), self.best.df)
        fold, axis = self.best.fold, next((own for own in self.study.axes if own.name == self.best.along), None)
        trend = 0 if axis is None else ranks_of(axis.values) @ self.best.logs
        sort = "grows with" if trend > 0 else "shrinks with" if trend < 0 else "differs with"
        matters = fold**2 >= LEAST_RATIO and self.gain > LEAST_GAIN * self.study.n / 2
        return Sign(min(p_value, by_likelihood, 1), fold, matters, self.best.along, sort)

    def repairs(self) -> list[Repair]:
        """The variance function that describes the spread best, and the weights that a user could write."""
        if self.best is None or self.best.fold < LEAST_RATIO:
            return []
        words, weights = f"let the spread change with {self.best.along}", np.exp(-self.best.logs)
        described = Repair(
            "constant_variance",
            words,
            self.gain,
            charge_for(self.best.df, 2),
            after=partial(self.study.reweighted, weights),
        )
        return [described, *self._weightings()]

    def _weightings(self) -> Iterator[Repair]:
        study, formula = self.study, self.study.design.formula
        if study.weights is not None and not set(study.weights.variables) <= set(study.design.predictors):
            return
        for weights, words in weightings(study):
            values = None if weights is None else evaluate.numbers(weights, study.block, study.design.learnt)
            logs = 2 * np.log(study.root_weights) - (0 if values is None else np.log(values))
            if np.isfinite(logs).all() and weights != study.weights:
                changes = {"weights": weights and weights.code}
                after = partial(study.rewritten, formula, weights, changes)
                charge = charge_for(1) + UNWIELDY * ("fitted" in words)
                yield Repair("constant_variance", words, self.gain_of(logs), charge, changes, after)
