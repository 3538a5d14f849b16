"""The x behind a reading of y."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from suora.arguments import require_choice
from suora.calibration.curve import Curve
from suora.core.distributions import t_critical
from suora.core.roots import crossing, first_crossing
from suora.core.types import Index, Vector
from suora.data.tables import Cells
from suora.errors import DataError, SuoraError
from suora.messages import Message, warning
from suora.wording import counted


@dataclass
class Inversion:
    cells: Cells
    warnings: list[Message]


@np.errstate(all="ignore")
def invert(
    curve: Curve, y: Vector, level: float, replicates: Vector, interval: str, target: Vector | None = None
) -> Inversion:
    """`target` is the mean of the readings on the model's scale, if that is not simply y transformed."""
    require_choice("interval", interval, ("inversion", "wald"))
    if not np.all((replicates >= 1) | np.isnan(y)):
        raise SuoraError("replicates is the number of readings that were averaged, so at least 1.")
    t = t_critical(level, curve.model.estimate.covariance.df)
    target = to_target(curve, y) if target is None else target
    estimate, solutions = _solve(curve, target)
    se = np.sqrt(curve.at(estimate)[1] ** 2 + curve.scatter(estimate, y) / replicates) / np.abs(curve.slope(estimate))

    def excess(x: Vector, which: Index) -> Vector:
        """Positive where the reading is outside the prediction interval at x."""
        mean, error = curve.at(x)
        variance = error**2 + curve.scatter(x, y[which], which) / replicates[which]
        return np.asarray(np.abs(mean - target[which]) - t * np.sqrt(variance))

    low, high = estimate - t * se, estimate + t * se
    if interval == "inversion":
        step = np.minimum(t * se, curve.span)
        low, high = (np.where(se == 0, estimate, first_crossing(excess, estimate, side * step)) for side in (-1, 1))
    cells = {"y": y, "estimate": estimate, "std_error": se, "conf_low": low, "conf_high": high}
    cells["extrapolated"] = curve.is_outside(estimate) | (np.isnan(estimate) & (solutions == 0) & ~np.isnan(y))
    return Inversion(cells, _warnings(curve, cells, solutions))


def to_target(curve: Curve, y: Vector) -> Vector:
    target = curve.to_model_scale(y)
    if len(undefined := np.flatnonzero(~np.isfinite(target) & ~np.isnan(y))):
        raise DataError(f"{curve.model.design.response.node.label} is undefined for the reading {y[undefined[0]]:g}.")
    return target


def _solve(curve: Curve, target: Vector) -> tuple[Vector, Index]:
    """The x in the fitted range, or else the nearest on a branch that reaches it; and how many are in the range."""
    if curve.is_straight:
        centre = np.array([curve.centre])
        x = centre + (target - curve.at(centre)[0]) / curve.slope(centre)
        return np.where(np.isfinite(x), x, np.nan), np.isfinite(x).astype(np.intp)
    best, distance, count = np.full(len(target), np.nan), np.full(len(target), np.inf), np.zeros(len(target), np.intp)
    for grid in _branches(curve):
        x = _solve_branch(curve, grid, target)
        away = np.maximum(np.maximum(curve.low - x, x - curve.high), 0)
        count += ~np.isnan(x) & ~curve.is_outside(x)
        best, distance = np.where(away < distance, x, best), np.fmin(away, distance)
    return np.where(count > 1, np.nan, best), count


def _branches(curve: Curve) -> list[Vector]:
    """Stretches of the grid that reach the data and on which the curve only rises or only falls, low end first."""
    x = curve.grid
    values = curve.at(x)[0]
    moves = np.append(True, np.abs(np.diff(values)) > 1e-13 * np.abs(values[1:]))
    x, rises = x[moves].copy(), np.diff(values[moves]) > 0
    turns = np.flatnonzero(rises[1:] != rises[:-1]) + 1
    sign = np.where(rises[turns], 1, -1)
    x[turns] = crossing(lambda at, which: sign[which] * curve.slope(at), x[turns - 1], x[turns + 1])
    pieces = [(x[start : stop + 1], rises[start]) for start, stop in pairwise([0, *turns, len(x) - 1]) if stop > start]
    return [piece if up else piece[::-1] for piece, up in pieces if piece[0] < curve.high and piece[-1] > curve.low]


def _solve_branch(curve: Curve, grid: Vector, target: Vector) -> Vector:
    cell = np.searchsorted(curve.at(grid)[0], target, side="right")
    rows = np.flatnonzero((cell > 0) & (cell < len(grid)))
    x = np.full(len(target), np.nan)
    x[rows] = crossing(lambda at, which: curve.at(at)[0] - target[which], grid[cell[rows] - 1], grid[cell[rows]], rows)
    return x


def _warnings(curve: Curve, cells: Cells, solutions: Index) -> list[Message]:
    unsolved = np.isnan(cells["estimate"]) & ~np.isnan(cells["y"])
    is_endless = np.isinf(cells["conf_high"] - cells["conf_low"])
    counts = {
        "had no estimate, since the curve never reaches such a value": unsolved & (solutions < 2),
        "had no estimate, since the curve takes that value twice or more in its range": solutions > 1,
        f"fell outside the calibrated range, {curve.low:g} to {curve.high:g}": cells["extrapolated"] & ~unsolved,
        "had an interval without an end, since the curve is too flat for its scatter": is_endless,
    }
    found = [warning(f"{counted(int(rows.sum()), 'reading')} {what}.") for what, rows in counts.items() if rows.any()]
    return [curve.no_scatter, *found] if curve.no_scatter else found
