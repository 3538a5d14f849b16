"""HAC errors: rows that are near in time may be related."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.order import Run
from suora.core.types import Matrix, Vector
from suora.errors import ModelError, SuoraError
from suora.estimators.covariances.blindness import hidden_in_clusters, hidden_in_rows, products_by, withheld
from suora.estimators.covariances.long_run import bartlett_meat, cosine_count, cosine_meat, stretches_of
from suora.estimators.covariances.sandwich import DEPENDENCE, with_meat
from suora.formula.design import Design
from suora.messages import Message, Option
from suora.model.covariance import Covariance
from suora.model.model import Model
from suora.model.passes import Passes
from suora.model.rows import Rows
from suora.wording import counted, quoted

MOST_LAGS = 10_000
LEAST_PERIODS, MOST_PERIODS = 5, 50_000
TOO_FEW_TIMES = Message(Option("vcov", "HAC"), f" needs at least {LEAST_PERIODS} different times.")
SHORT_STRETCH = "a short stretch of time"


def newey_west(model: Model, lags: int) -> Model:
    """Rows that share a time are summed first, as Driscoll and Kraay (1998) do."""
    estimate, time = model.estimate, model.design.time
    require_lags(lags, estimate.n)
    passes = model.passes(Message(Option("lags"), f" on rows that are not in the order of {quoted(time)}"))
    size = passes.block_rows(dense=True)
    total = passes.scan(lambda rows: _Lagged.of(rows.scores(), lags, rows.times), size, verify=False)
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
    hidden = hidden_in_clusters(passes, lambda rows: times.searchsorted(rows.times), periods)
    return withheld(fitted, hidden, "one time")


def require_lags(lags: int, n: int) -> None:
    most = min(n, MOST_LAGS) - 1
    if not isinstance(lags, int | np.integer) or not 0 <= lags <= most:
        raise SuoraError(f"lags must be a whole number from 0 to {most:,}, but it is {lags}.")


def by_cosines(model: Model) -> Model:
    """The slowest cosines of the prewhitened scores, which give a t (Lazarus, Lewis, Stock and Watson 2018)."""
    passes, n, live = model.passes(), model.estimate.n, ~model.estimate.aliased
    clock = _clock(passes)
    times, scores = _by_period(passes, clock)
    if (periods := len(times)) < LEAST_PERIODS:
        raise ModelError(TOO_FEW_TIMES)
    meat, hidden = cosine_meat(scores, _information(passes, clock, times), live)
    count = cosine_count(periods)
    about = _about(model, count, f"HAC, from {count:,} cosines after prewhitening", periods < n <= MOST_PERIODS)
    lost = model.estimate.absorbed.rank if periods == n else 0
    fitted = with_meat(model, meat * n / (n - lost), partial(about, is_wishart=True))
    return withheld(fitted, hidden[:, hidden.any(axis=0)], SHORT_STRETCH)


def _information(passes: Passes, clock: Callable[[Rows], Vector], times: Vector) -> Matrix:
    """The cross-products of the basis in each stretch of time."""
    stretches = stretches_of(len(times), len(passes.estimate.terms))

    def of_block(rows: Rows) -> Matrix:
        stretch = stretches[times.searchsorted(clock(rows))]
        return products_by(rows.basis(), stretch, stretches[-1] + 1)

    return passes.scan(of_block, passes.block_rows(dense=True), verify=False)


def _about(model: Model, df: int, method: str, is_summed: bool) -> partial[Covariance]:
    return partial(
        Covariance, df=df, kind="HAC", label=label_of(model.design, method, is_summed), withstands=DEPENDENCE
    )


def label_of(design: Design, method: str, is_summed: bool | np.bool) -> str:
    summed = ", with the rows of each time summed" if is_summed else ""
    return f"{method}, in the order of {design.time or 'the rows'}{summed}"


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
    blocks = passes.each(lambda rows: _totals(clock(rows), rows.scores()), passes.block_rows(dense=True))
    times, sums = zip(*blocks, strict=True)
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
        tail = scores[:, max(scores.shape[1] - lags, 0) :]
        return cls(bartlett_meat(scores, lags), scores[:, :lags].copy(), tail.copy(), lags, Run.of(times))

    def __add__(self, other: _Lagged) -> _Lagged:
        apart = np.arange(self.tail.shape[1], 0, -1)[:, None] + np.arange(other.head.shape[1])
        across = self.tail @ np.maximum(1 - apart / (self.lags + 1), 0) @ other.head.T
        head, tail = np.hstack([self.head, other.head]), np.hstack([self.tail, other.tail])
        meat = self.meat + other.meat + across + across.T
        head, tail = head[:, : self.lags], tail[:, max(tail.shape[1] - self.lags, 0) :]
        return _Lagged(meat, head, tail, self.lags, self.run + other.run)
