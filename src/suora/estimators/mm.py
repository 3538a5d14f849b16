"""Yohai's MM-estimator: an S start that half the rows cannot sway, then an efficient M step."""

import numpy as np

from suora.core.types import Matrix, Vector
from suora.estimators.estimator import Answer, Estimator
from suora.estimators.m_estimation import NORMAL_MAD, allowing_for_ties, mad, reweighted
from suora.estimators.problem import Problem, weighted_step
from suora.model.covariance import root_of

C_START, C_STEP = 1.54764, 4.685061
"""The bisquare's limits, in scales: the first breaks down only at 50%, and the second is 95% efficient."""
HALF_WEIGHT = 0.541
"""At this share of its limit, the bisquare gives a weight of ½."""
STARTS, FINALISTS, SEARCH_ROWS = 500, 5, 600


def solve(problem: Problem) -> Answer:
    x, y = problem.x, problem.y
    start, scale = _s_estimate(x, y, problem.start, problem.least_scale)
    coef, _ = reweighted(x, y, start, lambda residual: (_inside(residual, C_STEP * scale) ** 2, scale))
    u_start = problem.residual(start) / scale if scale > problem.least_scale else None
    root = scale * root_of(_covariance(x, problem.residual(coef) / scale, u_start))
    errors = "sandwich, allowing for the estimated scale"
    answer = Answer(coef, root, "MM regression", errors, scale, cutoff=HALF_WEIGHT * C_STEP * scale)
    return allowing_for_ties(answer, problem)


def _covariance(x: Matrix, u: Vector, u_start: Vector | None) -> Matrix:
    """Of Croux, Dhaene and Hoorelbeke (2003), from the scaled residuals of each step that was estimated."""
    inside = _inside(u, C_STEP)
    psi, slope = u * inside**2, inside * (5 * inside - 4)
    bread = np.linalg.pinv((x * slope) @ x.T)
    own: Matrix = bread @ ((x * psi**2) @ x.T) @ bread
    if u_start is None:
        return own
    inside_start = _inside(u_start, C_START)
    rho = 1 - inside_start**3
    by_scale = bread @ (x @ (slope * u)) / np.mean(6 * inside_start**2 * (1 - inside_start))
    mixed = np.outer(by_scale, bread @ (x @ (psi * rho)))
    return np.asarray(own + (np.mean(rho**2 - 0.25) * np.outer(by_scale, by_scale) - mixed - mixed.T) / len(u))


@np.errstate(all="ignore")
def _inside(residual: Matrix, limit: Matrix | float) -> Matrix:
    """Tukey's bisquare has ρ = 1 - inside³ and weight inside²."""
    inside = residual / limit
    inside *= inside
    np.subtract(1, inside, out=inside)
    return np.fmax(inside, 0, out=inside)


def _rescaled(residual: Matrix, scale: Matrix, df: int, least: float) -> Matrix:
    """A step towards the scale at which Σρ / (n - p) = ½."""
    inside = _inside(residual, C_START * scale)
    rho = residual.shape[-1] - np.vecdot(inside * inside, inside)[..., None]
    return np.asarray(np.maximum(scale * np.sqrt(2 * rho / df), least))


def _s_estimate(x: Matrix, y: Vector, least_squares: Vector, least: float) -> tuple[Vector, float]:
    """Fast-S (Salibian-Barrera and Yohai 2006): search on a sample, and refine the best on all rows."""
    random = np.random.default_rng(0)
    size = max(SEARCH_ROWS, 10 * len(x))
    rows = random.choice(len(y), size, replace=False) if len(y) > size else np.arange(len(y))
    finalists = _search(x[:, rows], y[rows], least_squares, least, random)
    if len(y) > 20 * size:
        finalists = [min(finalists, key=lambda coef: _rough_scale(x[:, ::4], y[::4], coef, least))]
    return min((_refine(x, y, coef, least) for coef in finalists), key=lambda found: found[1])


def _search(x: Matrix, y: Vector, least_squares: Vector, least: float, random: np.random.Generator) -> list[Vector]:
    rank, n = x.shape
    count = int(np.clip(2e8 // (n * rank**2), 20, STARTS))
    # A few rows fix each start. The others weigh next to nothing, and only settle what those leave open.
    weights = np.tile(_floor(x), (count, 1))
    chosen = random.random((count, n)).argpartition(rank - 1, axis=1)[:, :rank]
    np.put_along_axis(weights, chosen, 1, axis=1)
    weights[0] = 1  # One start is least squares.
    coef = least_squares + _steps(x, np.tile(y - least_squares @ x, (count, 1)), weights)
    scale = np.median(np.abs(y - coef @ x), axis=1, keepdims=True) / NORMAL_MAD
    for steps, survivors in ((2, max(count // 12, FINALISTS)), (20, FINALISTS)):
        coef, scale = _improved(x, y, coef, np.maximum(scale, least), steps, least)
        best = np.argsort(scale[:, 0], kind="stable")[:survivors]
        coef, scale = coef[best], scale[best]
    is_new = np.append(True, np.diff(scale[:, 0]) > 1e-4 * scale[0])
    return list(coef[is_new])


def _floor(x: Matrix) -> Vector:
    """A weight that is next to nothing, even for a row far out in x."""
    size = np.einsum("jm,jm->m", x, x)
    return np.asarray(1e-9 / np.maximum(size / (np.median(size) or 1), 1))


def _improved(x: Matrix, y: Vector, coef: Matrix, scale: Matrix, steps: int, least: float) -> tuple[Matrix, Matrix]:
    residual, df, floor = y - coef @ x, len(y) - len(x), _floor(x)
    for _ in range(steps):
        scale = _rescaled(residual, scale, df, least)
        coef = coef + _steps(x, residual, _inside(residual, C_START * scale) ** 2 + floor)
        residual = y - coef @ x
    for _ in range(4):
        scale = _rescaled(residual, scale, df, least)
    return coef, scale


def _steps(x: Matrix, residuals: Matrix, weights: Matrix) -> Matrix:
    """A weighted least-squares step for each start at once."""
    gram = np.array([(weights * column) @ x.T for column in x]).swapaxes(0, 1)
    ridge = 1e-14 * np.trace(gram, axis1=1, axis2=2)[:, None, None] * np.eye(len(x))
    return np.asarray(np.linalg.solve(gram + ridge, ((weights * residuals) @ x.T)[..., None])[..., 0])


class _Weigher:
    """Moves the scale a step each time that it weighs."""

    def __init__(self, residual: Vector, df: int, least: float) -> None:
        self.scale, self.df, self.least = np.array([max(mad(residual), least)]), df, least

    def __call__(self, residual: Vector) -> tuple[Vector, float]:
        self.scale = _rescaled(residual, self.scale, self.df, self.least)
        return _inside(residual, C_START * self.scale) ** 2, float(self.scale[0])


def _rough_scale(x: Matrix, y: Vector, coef: Vector, least: float) -> float:
    weigh = _Weigher(y - coef @ x, len(y) - len(x), least)
    for _ in range(4):
        residual = y - coef @ x
        weights, scale = weigh(residual)
        coef = coef + weighted_step(x, residual, weights)
    return scale


def _refine(x: Matrix, y: Vector, coef: Vector, least: float) -> tuple[Vector, float]:
    """Only the scale is kept, and being at a minimum it has twice the digits of the coefficients."""
    weigh = _Weigher(y - coef @ x, len(y) - len(x), least)
    coef, scale = reweighted(x, y, coef, weigh, tolerance=1e-5)
    residual = y - coef @ x
    for _ in range(200):
        previous, scale = scale, weigh(residual)[1]
        if abs(scale - previous) <= 1e-10 * scale:
            break
    return coef, scale


ESTIMATOR = Estimator("mm", "rows", solve, withstands=frozenset({"normality", "outliers", "influence"}))
