"""Natural cubic splines: cubic between their knots, and straight beyond them."""

from functools import lru_cache

import numpy as np

from suora.core.types import Matrix, Vector


@lru_cache(maxsize=64)
def _curvatures(knots: tuple[float, ...]) -> Matrix:
    """The second derivatives at the knots: a column for each spline that is 1 at one knot and 0 at the others."""
    steps, count = np.diff(knots), len(knots)
    bands = np.diag(2 * (steps[:-1] + steps[1:])) + np.diag(steps[1:-1], 1) + np.diag(steps[1:-1], -1)
    slopes = np.diff(np.eye(count), axis=0) / steps[:, None]
    curvatures = np.zeros((count, count))
    curvatures[1:-1] = np.linalg.solve(bands, 6 * np.diff(slopes, axis=0))
    return curvatures


def cardinal(x: Vector, knots: tuple[float, ...], which: int) -> Vector:
    """The spline that is 1 at one knot and 0 at the others, so that its coefficient is a height."""
    at, curvature, height = np.array(knots), _curvatures(knots)[:, which], np.arange(len(knots)) == which
    left = np.clip(np.searchsorted(at, x) - 1, 0, len(knots) - 2)
    step = at[left + 1] - at[left]
    ahead = (x - at[left]) / step
    behind = 1 - ahead
    # Beyond an end, the only cube that counts is that of the negative share, and without it the line goes on straight.
    cube_ahead, cube_behind = (np.maximum(share, 0) ** 2 * share for share in (ahead, behind))
    bend = (cube_behind - behind) * curvature[left] + (cube_ahead - ahead) * curvature[left + 1]
    return np.asarray(behind * height[left] + ahead * height[left + 1] + bend * step**2 / 6)
