"""LOWESS: a line fitted afresh around each point, with outliers played down (Cleveland 1979)."""

import numpy as np

from suora.core.types import Vector

POINTS, SMOOTHED_ROWS = 50, 3000


def lowess(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """With a narrow window if that follows the rows much better. Nothing, if x has too few values to show a curve."""
    wide = _smoothed(x, y, 2 / 3)
    if len(x) < 40 or not len(wide[0]):
        return wide
    narrow = _smoothed(x, y, max(0.2, 15 / len(x)))
    missed, still_missed = (np.nanmean(np.abs(y - np.interp(x, *curve))) for curve in (wide, narrow))
    return narrow if still_missed < 0.8 * missed else wide


def _smoothed(x: Vector, y: Vector, span: float, passes: int = 3) -> tuple[Vector, Vector]:
    step = len(x) // SMOOTHED_ROWS + 1
    known = np.isfinite(x[::step] + y[::step])
    x, y = x[::step][known], y[::step][known]
    distinct = np.unique(x)
    if len(x) < 10 or len(distinct) < 4:
        return np.empty(0), np.empty(0)
    grid = np.unique(np.quantile(distinct, np.linspace(0, 1, POINTS)))
    offset = x - grid[:, None]
    # With tied x the nearest rows may all share one value, so a window spans at least three.
    least = np.partition(np.abs(distinct - grid[:, None]), 3, axis=1)[:, 3]
    offset /= np.maximum(np.quantile(np.abs(offset), span, axis=1), least)[:, None]
    nearness = np.maximum(1 - np.abs(offset) * offset**2, 0)
    nearness *= nearness**2
    trust = np.ones(len(x))
    for _ in range(passes):
        smooth = _local_lines(offset, y, nearness * trust)
        error = y - np.interp(x, grid, smooth)
        trust = np.maximum(1 - (error / (6 * np.median(np.abs(error)) or np.inf)) ** 2, 1e-3) ** 2
    return grid, smooth


def _local_lines(offset: Vector, y: Vector, weights: Vector) -> Vector:
    weights = weights / weights.sum(axis=1, keepdims=True)
    centre = np.vecdot(weights, offset)
    centred = offset - centre[:, None]
    slope = (weights * centred) @ y / np.maximum(np.vecdot(weights, centred**2), 1e-12)
    return np.asarray(weights @ y - slope * centre)
