"""Quantile regression: the exact minimiser, by walking downhill along the edges of its linear programme."""

import math

import numpy as np
from scipy import linalg, special

from suora.core.types import EPSILON, Index, Matrix, Vector
from suora.estimators.estimator import TOO_TIED, Answer, Estimator, Setting, not_converged
from suora.estimators.m_estimation import mad
from suora.estimators.problem import Problem
from suora.model.covariance import root_of

LEAST_BEYOND = 5
RESAMPLED_CELLS = 1000
"""With fewer rows times terms, no density can be estimated where the spread is unequal."""
NEAREST_ROWS = 2000
"""Only the rows nearest to a good line can change sides, so the walk needs to see no others."""


def solve(problem: Problem, q: float) -> Answer:
    coef = _coefficients(problem, q)
    residual, (rank, n) = problem.residual(coef), problem.x.shape
    root = root_of(_covariance(problem.x, residual, q))
    target = "median" if q == 0.5 else f"{q:g} quantile"
    answer = Answer(coef, root, f"Quantile regression, q = {q:g}", "Powell's kernel sandwich", target=target)
    on_line = np.count_nonzero(np.abs(residual) <= 100 * problem.noise)
    if on_line == n:
        return answer
    if min(q, 1 - q) * n < LEAST_BEYOND - 1e-9:
        needed = math.ceil(LEAST_BEYOND / min(q, 1 - q) - 1e-9)
        reason = f"Under {LEAST_BEYOND} rows lie beyond this quantile, so it has no error. That takes {needed:,} rows."
        return answer._replace(no_errors=reason)
    # The interval of a quantile reaches about so many rows to each side.
    if on_line - rank > max(2 * np.sqrt(q * (1 - q) * n), rank):
        return answer._replace(no_errors=TOO_TIED)
    return answer._replace(is_rough=n * rank <= RESAMPLED_CELLS)


def _coefficients(problem: Problem, q: float) -> Vector:
    return _minimise(problem.x, problem.y, q, problem.start)


def _minimise(x: Matrix, y: Vector, q: float, coef: Vector) -> Vector:
    rank, n = x.shape
    size = NEAREST_ROWS + 40 * rank + int(rank * np.sqrt(n))
    if n > 3 * size:
        coef = _approach(x, y, q, coef)
    residual = y - coef @ x
    # Ties would let the walk go round in circles. A hair of noise breaks them, and the answer is solved without it.
    hair = 1e-9 * (mad(residual) or np.abs(residual).max() or 1) + 1000 * EPSILON * np.abs(y)
    shaken = y + hair * np.random.default_rng(0).uniform(-1, 1, n)
    reach = np.sqrt(np.einsum("jm,jm->m", x, x)) + 1e-300
    while True:
        residual = shaken - coef @ x
        near: Index = np.argpartition(np.abs(residual) / reach, size)[:size] if n > 3 * size else np.arange(n)
        pull: Vector = q - (residual < 0)
        pull[near] = 0
        through = _walk(x[:, near], residual[near], q, x @ pull)
        if through is not None:
            on_line = near[through]
            found = np.linalg.solve(x[:, on_line].T, shaken[on_line])
            has_changed_side = pull * (shaken - found @ x) < 0
            if not has_changed_side.any():
                return np.asarray(np.linalg.solve(x[:, on_line].T, y[on_line]), float)
        if len(near) == n:
            raise not_converged()
        size *= 3


def _approach(x: Matrix, y: Vector, q: float, coef: Vector) -> Vector:
    """Newton steps on the loss with its corner rounded off, ever less."""

    def loss(residual: Vector) -> float:
        return float(residual @ (q - (residual < 0)))

    residual = y - coef @ x
    for share in (0.5, 0.5, 0.3, 0.2, 0.1, 0.1, 0.05, 0.05):
        width = np.quantile(np.abs(residual[:: len(y) // 2000]), share) or 1.0
        close = x[:, np.abs(residual) < width]
        gradient = x @ np.clip(residual / (2 * width) + (q - 0.5), q - 1, q)
        step = np.linalg.lstsq(close @ close.T / (2 * width), gradient)[0]
        change, before = step @ x, loss(residual)
        length = next((length for length in (1, 0.5, 0.2, 0.05) if loss(residual - length * change) < before), 0)
        coef, residual = coef + length * step, residual - length * change
    return coef


def _walk(x: Matrix, residual: Vector, q: float, outside: Vector) -> Index | None:
    """The rows that the best line passes through; None if these rows do not hold it.

    `outside` is the pull of the rows left out (Barrodale and Roberts 1973; Portnoy and Koenker 1997).
    """
    rank = len(x)
    closeness = 1 / (np.abs(residual) + np.mean(np.abs(residual)) * 1e-3 + 1e-300)
    triangle, order = linalg.qr(x * (closeness / closeness.max()), mode="r", pivoting=True, check_finite=False)
    if abs(triangle[rank - 1, rank - 1]) < 1e-12 * abs(triangle[0, 0]):
        return None
    on_line: Index = order[:rank].astype(np.intp)
    for _ in range(1000 + 200 * rank):
        # Along each edge, the line leaves one of its rows and keeps to the others.
        edges = np.linalg.inv(x[:, on_line].T)
        residual = residual - (edges @ residual[on_line]) @ x
        pull: Vector = q - (residual < 0)
        pull[on_line] = 0
        gain = (outside + x @ pull) @ edges
        descent = np.maximum(gain - (1 - q), -gain - q)
        if descent.max() < 1e-9:
            return on_line
        k = int(np.argmax(descent / np.linalg.norm(edges, axis=0)))
        change = np.sign(gain[k]) * edges[:, k] @ x
        change[on_line] = 0
        entering = _turning_point(residual, change, descent[k])
        if entering is None:
            return None
        on_line[k] = entering
    return None


def _turning_point(residual: Vector, change: Vector, descent: float) -> int | None:
    """The row at whose crossing the loss stops falling along an edge."""
    rows = np.flatnonzero(((residual < 0) == (change < 0)) & (np.abs(change) > 1e-11))
    rows = rows[np.argsort(residual[rows] / change[rows])]
    turn = np.searchsorted(np.cumsum(np.abs(change[rows])), descent)
    return int(rows[turn]) if turn < len(rows) else None


def _covariance(x: Matrix, residual: Vector, q: float) -> Matrix:
    """Powell's sandwich with a normal kernel and the bandwidth of Hall and Sheather."""
    z = special.ndtri(q)
    shape = 1.5 * np.exp(-z * z) / (2 * np.pi) / (2 * z * z + 1)
    band = len(residual) ** (-1 / 3) * 1.96 ** (2 / 3) * shape ** (1 / 3)
    while band >= min(q, 1 - q):
        band /= 2
    sd, (lower, upper) = residual.std(ddof=1), np.quantile(residual, [0.25, 0.75])
    spread = min(sd, (upper - lower) / 1.34) or sd  # Normal quartiles are 1.34 sd apart.
    # The sd of a flat window that spans those quantiles. A wider kernel makes the intervals far too long.
    width = (special.ndtri(q + band) - special.ndtri(q - band)) * spread / np.sqrt(12)
    if not width:
        return np.zeros((len(x), len(x)))
    density = np.exp(-0.5 * (residual / width) ** 2) / (width * np.sqrt(2 * np.pi))
    # The line passes through as many rows as it has terms, which says nothing about the density there.
    on_line = np.argpartition(np.abs(residual), len(x))[: len(x)]
    density[on_line] /= 2
    bread = np.linalg.pinv((x * density) @ x.T)
    return np.asarray(q * (1 - q) * bread @ (x @ x.T) @ bread)


ESTIMATOR = Estimator(
    "quantile",
    "rows",
    solve,
    (Setting("q", "the quantile, such as 0.5 for the median", default=0.5, above=0, below=1),),
    withstands=frozenset({"constant_variance", "normality", "outliers"}),
    weight_power=1,
    coefficients=_coefficients,
)
