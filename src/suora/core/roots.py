"""Where many functions of one variable cross zero, found all at once."""

from collections.abc import Callable

import numpy as np

from suora.core.types import EPSILON, Index, Vector

type Functions = Callable[[Vector, Index], Vector]
"""Given points and the numbers of some of the functions, the value of each at its own point."""


def crossing(f: Functions, inside: Vector, outside: Vector, which: Index | None = None) -> Vector:
    """The zero between points where f ≤ 0 and points where f is positive or undefined (Illinois method)."""
    which = np.arange(len(inside)) if which is None else which
    found, left = inside.astype(float), np.arange(len(inside))
    a, b, f_a, f_b = found.copy(), outside, f(inside, which), f(outside, which)
    tolerance = 4 * EPSILON * (np.abs(a) + np.abs(b))
    was_inside = np.zeros(len(a), bool)
    for step in range(200):
        with np.errstate(all="ignore"):
            x = a - f_a * (b - a) / (f_b - f_a)
        # Every eighth step halves the bracket, which then shrinks however the secants fare.
        x = np.where(np.isfinite(x + f_b) & (step % 8 < 7), x, (a + b) / 2)
        value = f(x, which[left])
        is_inside = value <= 0
        damping = np.where((is_inside == was_inside) & (step > 0), 0.5, 1)
        moved = np.abs(x - found[left])
        a, f_a = np.where(is_inside, x, a), np.where(is_inside, value, f_a * damping)
        b, f_b = np.where(is_inside, b, x), np.where(is_inside, f_b * damping, value)
        found[left] = np.where(np.isnan(value), a, x)
        is_moving = (moved > tolerance) | (step == 0) | ~np.isfinite(f_b)
        going = (np.abs(b - a) > tolerance) & (value != 0) & is_moving
        if not going.any():
            break
        left, a, b, f_a, f_b, tolerance, was_inside = (
            array[going] for array in (left, a, b, f_a, f_b, tolerance, is_inside)
        )
    return found


def first_crossing(f: Functions, start: Vector, step: Vector) -> Vector:
    """Walk on from points where f ≤ 0, in growing steps, to the first zero; infinite if there is none."""
    inside, outside = start.copy(), np.copysign(np.inf, step)
    left = np.flatnonzero(np.isfinite(start + step))
    reach = np.concatenate([np.arange(1, 9) / 4, 2 * 1.2 ** np.arange(1, 26), 200 * 4.0 ** np.arange(1, 20)])
    for multiple in reach:
        x = start[left] + multiple * step[left]
        is_inside = f(x, left) <= 0
        inside[left[is_inside]], outside[left[~is_inside]] = x[is_inside], x[~is_inside]
        if not len(left := left[is_inside]):
            break
    closed = np.flatnonzero(np.isfinite(outside))
    outside[closed] = crossing(f, inside[closed], outside[closed], closed)
    return np.where(np.isfinite(start + step), outside, np.nan)
