"""HAC errors: rows that are near in time may be related."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.order import Run
from suora.core.products import cross
from suora.core.types import Matrix, Vector
from suora.errors import SuoraError
from suora.estimators.covariances.sandwich import with_meat
from suora.messages import Message, Option
from suora.model.covariance import Covariance
from suora.model.model import Model
from suora.wording import counted, quoted

MOST_LAGS = 10_000


def newey_west(model: Model, lags: int | None) -> Model:
    estimate, time = model.estimate, model.design.time
    n, most = estimate.n, min(estimate.n, MOST_LAGS) - 1
    if lags is None:
        lags = min(int(4 * (n / 100) ** (2 / 9)), most)
    if not isinstance(lags, int | np.integer) or not 0 <= lags <= most:
        raise SuoraError(f"lags must be a whole number from 0 to {most:,}, but it is {lags}.")
    passes = model.passes(Message(Option("vcov", "HAC"), f" on rows that are not in the order of {quoted(time)}"))
    total = passes.scan(lambda rows: _Lagged.of(rows.scores(), lags, rows.times), passes.block_rows(True), False)
    if not total.run.is_sorted:
        table = passes.gather(lambda rows: np.vstack([rows.times, rows.scores()]), len(estimate.terms) + 1)
        total = _Lagged.of(table[1:, np.argsort(table[0], kind="stable")], lags, table[0])
    about = partial(
        Covariance,
        df=estimate.df_resid,
        kind="HAC",
        label=f"Newey-West with {counted(lags, 'lag')}, in the order of {time or 'the rows'}",
        withstands=frozenset({"constant_variance", "independence"}),
    )
    return with_meat(model, total.meat * ratio(n, estimate.df_resid), about)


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
