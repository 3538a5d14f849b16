"""Patterns in residuals: a bend, a funnel, serial correlation, a shape that is not normal.

Each is found only with both evidence and a size that matters, and each test allows for the patterns
that would otherwise be mistaken for its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suora.core.distributions import f_p_value, t_p_value
from suora.core.types import Index, Mask, Matrix, Vector
from suora.diagnostics.residuals import Residuals, normal_scores, standard_scores
from suora.diagnostics.tests import anderson_darling

ALPHA = 0.01
LEAST_SHARE, LEAST_RATIO, LEAST_CORRELATION, LEAST_MISFIT = 0.02, 1.5, 0.2, 0.02
FITTED = "the fitted value"


class Axis(NamedTuple):
    """Something that residuals might vary with."""

    name: str
    values: Vector
    degree: int = 1
    """The highest power of it that the model has."""


@dataclass
class Circumstances:
    """What is known of the rows besides their residuals."""

    root_weights: Vector
    axes: list[Axis]
    factors: dict[str, Index]
    order: Index
    """The rows' ranks in time."""
    run: Index
    """Rows are neighbours only within a run."""

    def among(self, rows: Mask) -> Circumstances:
        axes = [axis._replace(values=axis.values[rows]) for axis in self.axes]
        factors = {name: codes[rows] for name, codes in self.factors.items()}
        return Circumstances(self.root_weights[rows], axes, factors, self.order[rows], self.run[rows])

    def __post_init__(self) -> None:
        in_time = np.argsort(self.order, kind="stable")
        together = self.run[in_time[1:]] == self.run[in_time[:-1]]
        self.earlier, self.later = in_time[:-1][together], in_time[1:][together]

    def correlation(self, values: Vector) -> float:
        """Of neighbours in time."""
        z = standard_scores(values)
        return float(z[self.earlier] @ z[self.later] / (len(self.earlier) + 1))

    def inflation(self, noise: Vector, signal: Vector) -> float:
        """By how much serial correlation of the noise inflates the variance of its product with a signal."""
        r = self.correlation(noise)
        if r * np.sqrt(len(self.earlier)) < 1.645:
            return 1.0
        both = min(r + (2 + 3 * r) / len(noise), 0.98) * max(self.correlation(signal), 0)
        return (1 + both) / (1 - both)


@dataclass
class Pattern:
    p_value: float = np.nan
    size: float = np.nan
    found: bool = False
    along: str = ""
    sort: str = ""


def bend(residuals: Residuals, about: Circumstances) -> tuple[Pattern, Residuals]:
    """The next two powers of each axis. Also the residuals after the curve, if there is one."""
    if not about.axes:
        return Pattern(), residuals
    powers = residuals.left_of(np.vstack([_next_powers(axis) for axis in about.axes]) * about.root_weights)
    count = 2 if residuals.df > 5 else 1
    additions = {axis.name: residuals.adding(powers[2 * k : 2 * k + count]) for k, axis in enumerate(about.axes)}
    additions = {name: addition for name, addition in additions.items() if not np.isnan(addition.f)}
    if not additions:
        return Pattern(), residuals
    name = min(additions, key=lambda name: (additions[name].p_value(), -additions[name].share))
    best = additions[name]
    curve, rest = best.explained, residuals.e - best.explained
    # If the noise is larger where the curve is, the curve rests on those rows' scatter, and on few of them.
    noise = curve**2 * np.nan_to_num(best.after.std) ** 2
    unequal = np.fmax(noise.mean() / np.mean(curve**2), 1)
    df = np.fmin(best.after.df, (3 if unequal < 1.5 else 1.5) * noise.sum() ** 2 / (noise @ noise))
    f = best.f / (about.inflation(rest, curve) * unequal)
    p_value = min(float(f_p_value(f, len(best.basis), df)) * len(additions), 1)
    found = p_value < ALPHA and best.share >= LEAST_SHARE
    return Pattern(p_value, best.share, found, name), best.after if found else residuals


def straightened(residuals: Residuals, about: Circumstances, name: str) -> Residuals:
    """Without the rest of a bend that two powers could not follow, which would pass for another fault."""
    pieces = int(np.clip(residuals.df // 12, 0, 12))
    values = next(axis.values for axis in about.axes if axis.name == name)
    knots = np.quantile(values, (1 - np.cos(np.pi * np.arange(1, pieces + 1) / (pieces + 1))) / 2)
    hinges = np.maximum(values - knots[:, None], 0) * about.root_weights
    return residuals.adding(residuals.left_of(hinges)).after if pieces else residuals


def _next_powers(axis: Axis) -> Matrix:
    u = standard_scores(axis.values)
    first = u * u if axis.degree == 1 else u ** (axis.degree + 1)
    return np.array([first, first * u])


def funnel(std: Vector, about: Circumstances) -> tuple[Pattern, Vector]:
    """The size of the residuals along the ranks of each axis and across each factor. Also the residuals evened out."""
    size = np.abs(std)
    trials = [
        (name, spread, df, _f(size, spread, df)) for name, spread, df in _spreads(size, about) if 0 < df < len(size) - 2
    ]
    if not trials:
        return Pattern(), std
    name, spread, df, f = min(
        trials, key=lambda trial: (f_p_value(trial[3], trial[2], len(size) - trial[2] - 1), -trial[3])
    )
    p_value = min(f_p_value(f / about.inflation(size - spread, spread), df, len(size) - df - 1) * len(trials), 1)
    spread = np.maximum(spread, 0.15 * size.mean())
    low, high = np.quantile(spread, [0.1, 0.9])
    found = p_value < ALPHA and high / low >= LEAST_RATIO
    trend = next(
        (
            float(standard_scores(axis.values) @ standard_scores(spread)) / len(size)
            for axis in about.axes
            if axis.name == name
        ),
        0,
    )
    sort = "differs with" if abs(trend) < 0.4 else "grows with" if trend > 0 else "shrinks with"
    return Pattern(p_value, high / low, found, name, sort), std / spread if found else std


def _spreads(size: Vector, about: Circumstances) -> Iterator[tuple[str, Vector, int]]:
    for axis in about.axes:
        _, which, counts = np.unique(axis.values, return_inverse=True, return_counts=True)
        rank = standard_scores((np.cumsum(counts) - counts / 2)[which])
        yield axis.name, size.mean() + rank * (rank @ size / len(size)), int(len(counts) > 1)
        if axis is about.axes[-1] and len(size) >= 50 and len(counts) > 4:
            outward = standard_scores(np.abs(rank))
            yield axis.name, size.mean() + outward * (outward @ size / len(size)), 1
    for name, codes in about.factors.items():
        # The residuals of a very small level say little of its spread, and those of a pair are equal.
        pooled = np.where(np.bincount(codes)[codes] < 5, 0, codes + 1)
        counts = np.bincount(pooled)
        yield name, (np.bincount(pooled, size) / np.maximum(counts, 1))[pooled], int(np.count_nonzero(counts)) - 1


def _f(size: Vector, spread: Vector, df: int) -> float:
    return float(spread.var() / df / max(np.var(size - spread), 1e-300) * (len(size) - df - 1))


def serial(std: Vector, residuals: Residuals, about: Circumstances) -> Pattern:
    pairs = len(about.earlier)
    if pairs < 5:
        return Pattern()
    # Fitting makes neighbours' residuals correlate a little even when the errors do not.
    expected = (
        -float(np.vdot(residuals.basis[:, about.earlier], residuals.basis[:, about.later]))
        / pairs
        * residuals.n
        / residuals.df
    )
    r = float(np.clip(about.correlation(std) - expected, -0.999, 0.999))
    p_value = float(t_p_value(r * np.sqrt(min(pairs + 1, residuals.df + 2)), np.inf))
    return Pattern(p_value, r, p_value < ALPHA and abs(r) >= LEAST_CORRELATION)


def shape(std: Vector) -> Pattern:
    """The size is 1 - r² of the normal quantile plot."""
    z = standard_scores(np.sort(std))
    misfit = 1 - float(z @ standard_scores(normal_scores(len(z))) / len(z)) ** 2
    p_value = anderson_darling(z)[1]
    skew, kurtosis = np.mean(z * z * z), np.mean((z * z) ** 2) - 3
    is_skewed = abs(skew) > 0.5 and 4 * skew**2 > kurtosis
    sort = (
        f"skewed to the {'right' if skew > 0 else 'left'}"
        if is_skewed
        else "heavy-tailed"
        if kurtosis > 0
        else "short-tailed or in clumps"
    )
    return Pattern(p_value, misfit, bool(p_value < ALPHA and misfit >= LEAST_MISFIT), sort=sort)
