"""The x that keeps y within limits."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from suora.arguments import require_choice, require_level
from suora.calibration.curve import Curve
from suora.calibration.inversion import Inversion
from suora.core.distributions import t_quantile
from suora.core.roots import crossing
from suora.core.types import Index, Mask, Vector
from suora.errors import SuoraError
from suora.messages import Message, Option, warning


@np.errstate(all="ignore")
def control(curve: Curve, low: float | None, high: float | None, level: float, of: str) -> Inversion:
    require_choice("of", of, ("observation", "mean"))
    require_level(level)
    if not all(limit is None or isinstance(limit, Real) for limit in (low, high)):
        raise SuoraError(Option("low"), " and ", Option("high"), " are numbers.")
    floor, ceiling = -np.inf if low is None else low, np.inf if high is None else high
    if (low is None and high is None) or not floor < ceiling:
        raise SuoraError("Give ", Option("low"), ", ", Option("high"), " or both, with low below high.")
    if of == "observation" and curve.no_scatter:
        return Inversion({"x_low": [np.nan], "x_high": [np.nan], "extrapolated": [False]}, [curve.no_scatter])
    response = curve.model.design.response
    t = t_quantile((1 - level) / (1 if None in (low, high) else 2), curve.model.estimate.covariance.df)

    def excess(x: Vector, _: Index | None = None) -> Vector:
        """By how much the interval at x passes a limit."""
        mean, se = curve.at(x)
        scatter: Any = curve.scatter(x, response.undo(mean)) if of == "observation" else 0
        reach: Vector = t * np.sqrt(se**2 + scatter)
        ends = response.undo(mean - reach), response.undo(mean + reach)
        below: Any = -np.inf if low is None else low - np.minimum(*ends)
        above: Any = -np.inf if high is None else np.maximum(*ends) - high
        return np.asarray(np.maximum(below, above))

    x_low, x_high = _stretches(curve, excess)
    ends = np.array([x_low, x_high])
    outside = (curve.is_outside(ends) & np.isfinite(ends)).any(axis=0) | np.isinf(ends).all(axis=0)
    return Inversion({"x_low": x_low, "x_high": x_high, "extrapolated": outside}, _warnings(curve, outside))


def _stretches(curve: Curve, excess: Callable[..., Vector]) -> tuple[Vector, Vector]:
    """The low and the high end of each range of x in which there is no excess."""
    grid = curve.grid
    # A stretch narrower than the grid lies where the excess is least.
    for _ in range(3):
        best = int(np.nanargmin(np.append(excess(grid), np.inf))) % len(grid)
        before, after = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        grid = np.union1d(grid, np.linspace(before, after, 65))
    edges = np.diff(np.concatenate([[0], excess(grid) <= 0, [0]]))

    def ends(inside: Index, side: int) -> Vector:
        x, outside = grid[inside], inside + side
        is_open = (outside < 0) | (outside >= len(grid))
        found = crossing(excess, x, grid[np.clip(outside, 0, len(grid) - 1)])
        # The grid's farthest points stand for infinity, and its smallest for zero.
        limit = np.where(np.abs(x) < 1e-29 * curve.span, 0, x)
        limit = np.where(np.abs(x) > 1e11 * curve.span, side * np.inf, limit)
        return np.where(is_open, limit, found)

    return ends(np.flatnonzero(edges > 0), -1), ends(np.flatnonzero(edges < 0) - 1, 1)


def _warnings(curve: Curve, outside: Mask) -> list[Message]:
    if not len(outside):
        return [warning(f"No value of {curve.name} keeps {curve.reading} within the limits with that confidence.")]
    if outside.any():
        return [warning(f"An end lies outside the fitted range of {curve.name}, where the model may not hold.")]
    return []
