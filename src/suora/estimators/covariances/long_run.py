"""The long-run variance of scores, whose last two axes are terms and times. Any before those are groups."""

import numpy as np
lazy from scipy.fft import dct

from suora.core.arithmetic import ratio
from suora.core.products import cross
from suora.core.types import Index, Mask, Matrix

MOST_PERSISTENT = 0.97
"""Prewhitening stays this far short of a unit root, as Andrews and Monahan's (1992) does."""
LEAST_SEEN = 0.25
"""A direction has no error if the cosines of its scores show less than this share of its variance."""
STRETCHES_PER_COSINE, MOST_STRETCH_VALUES = 16, 2e7


def bartlett_meat(scores: Matrix, lags: int) -> Matrix:
    """Two scores share as many windows of lags + 1 rows as Bartlett's weight gives them."""
    padded = np.pad(scores, [(0, 0)] * (scores.ndim - 1) + [(lags + 1, lags)])
    running = np.cumsum(padded, axis=-1)
    windows = running[..., lags + 1 :] - running[..., : -lags - 1]
    products: Matrix = cross(windows) if windows.ndim == 2 else windows @ windows.mT
    return products / (lags + 1)


def cosine_count(periods: int) -> int:
    """The rule of Lazarus, Lewis, Stock and Watson (2018). It is also the degrees of freedom."""
    return max(int(0.4 * periods ** (2 / 3)), 2)


def stretches_of(periods: int, width: int) -> Index:
    """The stretch that each period falls in. They are short enough for no cosine to change much within one."""
    count = cosine_count(periods)
    size = min(periods, STRETCHES_PER_COSINE * count, max(int(MOST_STRETCH_VALUES / width**2), 2 * count))
    return np.arange(periods) * size // periods


def cosine_meat(scores: Matrix, information: Matrix, live: Mask) -> tuple[Matrix, Matrix]:
    """The meat, and the directions that it cannot see as columns among zeros. `information` is that of each stretch."""
    periods = scores.shape[-1]
    count = cosine_count(periods)
    waves = np.zeros((*scores.shape[:-1], count))
    waves[..., live, :] = _waves(scores[..., live, :], count)
    seen, vectors = np.linalg.eigh(_seen(information, count) + np.diag(~live))
    restoring = vectors * np.maximum(seen, LEAST_SEEN)[..., None, :] ** -0.5
    waves = restoring @ vectors.mT @ waves
    return waves @ waves.mT * periods / count, vectors * (seen < LEAST_SEEN)[..., None, :]


def _waves(scores: Matrix, count: int) -> Matrix:
    persistence = _persistence(scores)
    white = scores[..., 1:] - persistence @ scores[..., :-1]
    slowest = dct(white, norm="ortho")[..., 1 : count + 1]
    return np.asarray(np.linalg.solve(np.eye(scores.shape[-2]) - persistence, slowest))


def _seen(information: Matrix, count: int) -> Matrix:
    """The meat to be expected of independent errors of variance 1. Fitting takes slow waves out of the residuals."""
    size = information.shape[-1]
    middles = (np.arange(size) + 0.5) / size
    cosines = np.sqrt(2) * np.cos(np.pi * np.outer(middles, np.arange(1, count + 1)))
    fitted = (information @ cosines).reshape(*information.shape[:-2], -1)
    return np.asarray((information @ (cosines**2).sum(axis=1) - fitted @ fitted.mT) / count)


def _persistence(scores: Matrix) -> Matrix:
    """A first-order autoregression, kept short of a unit root. A short series can only tell one number for all."""
    (width, periods), earlier, later = scores.shape[-2:], scores[..., :-1], scores[..., 1:]
    if periods < 12 * width:
        lagged, squared = ((earlier * other).sum(axis=(-2, -1), keepdims=True) for other in (later, earlier))
        found = np.eye(width) * np.nan_to_num(ratio(lagged, squared))
    else:
        found = later @ np.linalg.pinv(earlier, rtol=1e-8)
    # Residuals seem less persistent than the errors are (Kendall 1954).
    found = found + (np.eye(width) + 3 * found) / periods
    # A short series cannot tell 0.8 from 1, and undoing the latter would blow the errors up.
    most, largest = min(1 - periods**-0.5, MOST_PERSISTENT), np.abs(np.linalg.eigvals(found)).max(axis=-1)
    return np.asarray(found / np.maximum(largest / most, 1)[..., None, None])
