"""HAC errors: rows that are near in time may be related."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy from scipy.fft import dct

from suora.core.arithmetic import ratio
from suora.core.order import Run
from suora.core.products import cross, keyed_products
from suora.core.types import Matrix, Vector
from suora.errors import ModelError, SuoraError
from suora.estimators.covariances.blindness import hidden_in_clusters, hidden_in_rows, withheld
from suora.estimators.covariances.sandwich import with_meat
from suora.messages import Message, Option
from suora.model.covariance import Covariance
from suora.model.model import Model
from suora.model.passes import Passes
from suora.model.rows import Rows
from suora.wording import counted, quoted

MOST_LAGS = 10_000
LEAST_PERIODS, MOST_PERIODS = 5, 50_000
MOST_PERSISTENT = 0.97
LEAST_SEEN = 0.25
"""A direction has no error if the cosines of its scores show less than this share of its variance."""
STRETCHES_PER_COSINE, MOST_STRETCH_VALUES = 16, 2e7


def newey_west(model: Model, lags: int) -> Model:
    """Rows that share a time are summed first, as Driscoll and Kraay (1998) do."""
    estimate, time = model.estimate, model.design.time
    most = min(estimate.n, MOST_LAGS) - 1
    if not isinstance(lags, int | np.integer) or not 0 <= lags <= most:
        raise SuoraError(f"lags must be a whole number from 0 to {most:,}, but it is {lags}.")
    passes = model.passes(Message(Option("lags"), f" on rows that are not in the order of {quoted(time)}"))
    total = passes.scan(lambda rows: _Lagged.of(rows.scores(), lags, rows.times), passes.block_rows(True), False)
    periods, df = estimate.n, estimate.df_resid
    if total.run.repeats or not total.run.is_sorted:
        if not total.run.repeats:
            passes.require_room(len(estimate.terms) + 1)
        times, scores = _by_period(passes, lambda rows: rows.times)
        total, periods = _Lagged.of(scores, lags, times), len(times)
        df = df if periods == estimate.n else periods - 1
    meat, is_summed = total.meat * ratio(estimate.n, estimate.df_resid), periods < estimate.n
    fitted = with_meat(model, meat, _about(model, df, f"Newey-West with {counted(lags, 'lag')}", is_summed))
    if not is_summed:
        return withheld(fitted, hidden_in_rows(passes), "one row")
    return withheld(
        fitted, hidden_in_clusters(passes, lambda rows: times.searchsorted(rows.times), periods), "one time"
    )


def by_cosines(model: Model) -> Model:
    """The slowest cosines of the prewhitened scores, which give a t (Lazarus, Lewis, Stock and Watson 2018)."""

    passes, n, live = model.passes(), model.estimate.n, ~model.estimate.aliased
    clock = _clock(passes)
    times, scores = _by_period(passes, clock)
    if (periods := len(times)) < LEAST_PERIODS:
        raise ModelError(Option("vcov", "HAC"), f" needs at least {LEAST_PERIODS} different times.")
    scores, count = scores[live], max(int(0.4 * periods ** (2 / 3)), 2)
    persistence = _persistence(scores)
    white = scores[:, 1:] - persistence @ scores[:, :-1]
    waves = np.zeros((len(live), count))
    waves[live] = np.linalg.solve(np.eye(len(scores)) - persistence, dct(white, norm="ortho")[:, 1 : count + 1])
    seen, vectors = np.linalg.eigh(_seen(passes, clock, times, count) + np.diag(~live))
    waves = vectors * np.maximum(seen, LEAST_SEEN) ** -0.5 @ vectors.T @ waves
    about = _about(model, count, f"HAC, from {count:,} cosines after prewhitening", periods < n <= MOST_PERIODS)
    lost = model.estimate.absorbed.rank if periods == n else 0
    fitted = with_meat(model, waves @ waves.T * periods / count * n / (n - lost), partial(about, is_wishart=True))
    return withheld(fitted, vectors[:, seen < LEAST_SEEN], "a short stretch of time")


def _seen(passes: Passes, clock: Callable[[Rows], Vector], times: Vector, count: int) -> Matrix:
    """The meat to be expected of independent errors of variance 1. Fitting takes slow waves out of the residuals."""
    width = len(passes.estimate.terms)
    size = min(len(times), STRETCHES_PER_COSINE * count, max(int(MOST_STRETCH_VALUES / width**2), 2 * count))

    def information(rows: Rows) -> Matrix:
        stretch, every = times.searchsorted(clock(rows)) * size // len(times), tuple(range(width))
        return keyed_products(rows.basis(), every, every, stretch, (size,), True)

    shares = passes.scan(information, passes.block_rows(dense=True), verify=False)
    cosines = np.sqrt(2) * np.cos(np.pi * np.outer((np.arange(size) + 0.5) / size, np.arange(1, count + 1)))
    fitted = (shares @ cosines).reshape(width, -1)
    return np.asarray((shares @ (cosines**2).sum(axis=1) - fitted @ fitted.T) / count)


def _about(model: Model, df: int, method: str, is_summed: bool) -> partial[Covariance]:
    order = model.design.time or "the rows"
    return partial(
        Covariance,
        df=df,
        kind="HAC",
        label=f"{method}, in the order of {order}" + ", with the rows of each time summed" * is_summed,
        withstands=frozenset({"constant_variance", "independence"}),
    )


def _persistence(scores: Matrix) -> Matrix:
    """A first-order autoregression, kept short of a unit root. A short series can only tell one number for all."""
    (width, periods), earlier, later = scores.shape, scores[:, :-1], scores[:, 1:]
    if periods < 12 * width:
        found = np.eye(width) * np.nan_to_num(ratio(np.vdot(earlier, later), np.vdot(earlier, earlier)))
    else:
        found = np.linalg.lstsq(earlier.T, later.T, rcond=1e-8)[0].T
    # Residuals seem less persistent than the errors are (Kendall 1954).
    found = found + (np.eye(width) + 3 * found) / periods
    # A short series cannot tell 0.8 from 1, and undoing the latter would blow the errors up.
    most, largest = min(1 - periods**-0.5, MOST_PERSISTENT), np.abs(np.linalg.eigvals(found)).max()
    return np.asarray(found / max(largest / most, 1))


def _clock(passes: Passes) -> Callable[[Rows], Vector]:
    """Very many times are joined into longer periods, which changes no long-run variance."""
    if passes.estimate.n <= MOST_PERIODS:
        return lambda rows: rows.times
    ends = passes.each(lambda rows: (rows.times.min(initial=np.inf), rows.times.max(initial=-np.inf)))
    firsts, lasts = zip(*ends, strict=True)
    start, length = min(firsts), (max(lasts) - min(firsts)) / MOST_PERIODS or 1
    return lambda rows: np.floor((rows.times - start) / length)


def _by_period(passes: Passes, clock: Callable[[Rows], Vector]) -> tuple[Vector, Matrix]:
    """The times in order, and the sum of the scores at each."""
    times, sums = zip(
        *passes.each(lambda rows: _totals(clock(rows), rows.scores()), passes.block_rows(True)), strict=True
    )
    return _totals(np.concatenate(times), np.hstack(sums))


def _totals(times: Vector, scores: Matrix) -> tuple[Vector, Matrix]:
    if not (times[1:] >= times[:-1]).all():
        order = np.argsort(times, kind="stable")
        times, scores = times[order], scores[:, order]
    starts = np.flatnonzero(np.diff(times, prepend=-np.inf))
    return times[starts], np.add.reduceat(scores, starts, axis=1) if len(starts) else scores


@dataclass
class _Lagged:
    """Bartlett-weighted products of scores, with the first and last few for those that cross an edge."""

    meat: Matrix
    head: Matrix
    tail: Matrix
    lags: int
    run: Run

    @classmethod
    def of(cls, scores: Matrix, lags: int, times: Vector) -> _Lagged:
        # Two scores share as many windows of lags + 1 rows as Bartlett's weight gives them.
        running = np.cumsum(np.pad(scores, ((0, 0), (lags + 1, lags))), axis=1)
        windows = running[:, lags + 1 :] - running[:, : -lags - 1]
        tail = scores[:, max(scores.shape[1] - lags, 0) :]
        return cls(cross(windows) / (lags + 1), scores[:, :lags].copy(), tail.copy(), lags, Run.of(times))

    def __add__(self, other: _Lagged) -> _Lagged:
        apart = np.arange(self.tail.shape[1], 0, -1)[:, None] + np.arange(other.head.shape[1])
        across = self.tail @ np.maximum(1 - apart / (self.lags + 1), 0) @ other.head.T
        head, tail = np.hstack([self.head, other.head]), np.hstack([self.tail, other.tail])
        meat = self.meat + other.meat + across + across.T
        return _Lagged(
            meat, head[:, : self.lags], tail[:, max(tail.shape[1] - self.lags, 0) :], self.lags, self.run + other.run
        )
