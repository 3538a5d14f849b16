"""The covariance of the estimates from resampled rows or clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.products import cross
from suora.core.types import Index, Matrix, Vector
from suora.data.column import encode_keys
from suora.data.progress import tracked
from suora.errors import ModelError
from suora.estimators.covariances.blindness import hidden_in_clusters, hidden_in_rows, withheld
from suora.estimators.covariances.sandwich import with_meat
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Message, Option, warning
from suora.model.covariance import Covariance, Fault
from suora.model.model import Model
from suora.model.passes import Passes
from suora.wording import quoted

EXACT_UNITS = 2000
"""Of more units than this, each is taken a Poisson number of times, which is far quicker and comes to the same."""
LEAST_FITTED = 0.5
"""If a smaller share of the draws can be fitted, those are too select to show the error."""
SINGULAR = 1e-9
MOMENT_TERMS = 24
"""Up to so many columns, each unit's cross-products are kept, so that a draw need not go back to the rows."""
_BATCH_CELLS = 1 << 22


class Batch(NamedTuple):
    counts: Matrix
    """How often each unit is taken: a row for each draw."""

    @property
    def size(self) -> int:
        return len(self.counts)


class Resampled(NamedTuple):
    """What the draws show."""

    meat: Matrix
    df: int | None
    label: str
    notes: tuple[Message, ...]


@dataclass(frozen=True)
class Resampling:
    draws: int
    seed: int = 0
    cluster: str | None = None

    @property
    def withstands(self) -> frozenset[Fault]:
        return frozenset({"constant_variance", "independence"} if self.cluster else {"constant_variance"})

    def units(self, passes: Passes) -> Index:
        """The unit of each row. Clusters are numbered as they first appear, so that any source gives the same draws."""
        if (column := self.cluster) is None:
            return np.arange(passes.estimate.n)
        codes = encode_keys(passes.column(column).columns, [column]).codes
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        if len(first) < 2:
            raise ModelError(f"Resampling needs at least two clusters, but {quoted(column)} has one value.")
        return np.argsort(np.argsort(first))[which]

    @property
    def unit(self) -> str:
        return f"one cluster of {quoted(self.cluster)}" if self.cluster else "one row"

    def hidden(self, passes: Passes, units: Index) -> Matrix | None:
        """Every draw that has a unit gives just the same answer for what rests on it alone."""
        if self.cluster is None:
            return hidden_in_rows(passes)
        positions = np.concatenate(list(passes.each(lambda rows: rows.positions)))
        count = int(units.max()) + 1
        return hidden_in_clusters(passes, lambda rows: units[positions.searchsorted(rows.positions)], count)

    def batches(self, count: int, most: int) -> Iterator[Batch]:
        random, size = np.random.default_rng(self.seed), min(max(_BATCH_CELLS // count, 8), most)
        each = (_drawn(random, min(size, self.draws - done), count) for done in range(0, self.draws, size))
        return tracked(map(Batch, each), self.draws, "Resampling", "draws")

    def spread(self, estimates: Matrix, count: int) -> Resampled:
        """`estimates` has a row for each draw, with NaN if it could not be fitted."""
        fitted = estimates[np.isfinite(estimates).all(axis=1)]
        what = f"{count:,} clusters of {self.cluster}" if self.cluster else "the rows"
        label, df = f"bootstrap, {self.draws:,} draws of {what}", count - 1 if self.cluster else None
        failed = f"{self.draws - len(fitted):,} of {self.draws:,} draws could not be fitted"
        if len(fitted) < LEAST_FITTED * self.draws:
            note = warning(f"{failed}, so there are no errors. Some term rests on too few rows or clusters.")
            return Resampled(np.full((estimates.shape[1],) * 2, np.nan), df, label, (note,))
        notes = [Message(f"{failed}, and were left out.")] * (len(fitted) < 0.99 * self.draws)
        meat = np.atleast_2d(np.cov(fitted.T)) * count / (count - 1)
        return Resampled(meat, df, label, tuple(notes))


@cache
def _poisson() -> Vector:
    """A count for each 16-bit number."""
    return np.searchsorted(special.pdtr(np.arange(10), 1), (np.arange(1 << 16) + 0.5) / (1 << 16)).astype(float)


def _drawn(random: np.random.Generator, draws: int, count: int) -> Matrix:
    if count > EXACT_UNITS:
        words = (draws * count + 3) // 4  # Each has four 16-bit numbers.
        bits = random.bit_generator.random_raw(words).view(np.uint16)
        return _poisson().take(bits[: draws * count], mode="wrap").reshape(draws, count)
    picks = random.integers(0, count, (draws, count)) + count * np.arange(draws)[:, None]
    return np.bincount(picks.ravel(), minlength=draws * count).reshape(draws, count).astype(float)


def bootstrapped(model: Model, resampling: Resampling) -> Model:
    """For least squares."""
    estimate, passes = model.estimate, model.passes(Message(Option("vcov", "bootstrap")))
    live = ~estimate.aliased
    table = passes.gather(lambda rows: np.vstack([rows.basis()[live], rows.weighted(rows.residual)]), len(live) + 1)
    units = resampling.units(passes)
    count = int(units.max()) + 1
    is_light = len(table) <= MOMENT_TERMS and count * len(table) ** 2 < VALUES_IN_MEMORY
    moments = (_by_moments if is_light else _by_rows)(table, units)
    hidden = resampling.hidden(passes, units)
    held = 0 if hidden is None else hidden[live] @ hidden[live].T
    draws = [_solved(moments(batch.counts), held) for batch in resampling.batches(count, 32)]
    spread = resampling.spread(np.vstack(draws), count)
    meat = np.zeros((len(live), len(live)))
    # Absorbed effects have shrunk the residuals, and the draws do not fit them again.
    lost = estimate.absorbed.beyond_clusters if resampling.cluster else estimate.absorbed.rank
    meat[np.ix_(live, live)] = spread.meat * (estimate.n / (estimate.n - lost))
    about = partial(
        Covariance,
        df=spread.df or estimate.df_resid,
        kind="bootstrap",
        label=spread.label,
        withstands=resampling.withstands,
        has_one_sigma=resampling.cluster is not None,
    )
    return withheld(with_meat(model, meat, about, *spread.notes), hidden, resampling.unit)


def _by_moments(table: Matrix, units: Index) -> Callable[[Matrix], Matrix]:
    """The cross-products of a draw are its counts times those of the units."""
    first, second = np.triu_indices(len(table))
    products = np.array([np.bincount(units, table[i] * table[j]) for i, j in zip(first, second, strict=True)]).T
    place = np.empty((len(table), len(table)), np.intp)
    place[first, second] = place[second, first] = np.arange(len(first))
    return lambda counts: (counts @ products)[:, place]


def _by_rows(table: Matrix, units: Index) -> Callable[[Matrix], Matrix]:
    return lambda counts: np.array([cross(table * np.sqrt(own[units])) for own in counts])


def _solved(moments: Matrix, held: Matrix | float) -> Matrix:
    """In the basis, the information of all rows is the identity, so a small eigenvalue means a lost term.

    What rests on one unit is `held` in place, so that a draw can do without that unit.
    """
    information, found = moments[:, :-1, :-1] + held, np.full((len(moments), moments.shape[1] - 1), np.nan)
    is_whole = np.linalg.eigvalsh(information)[:, 0] > SINGULAR
    found[is_whole] = np.linalg.solve(information[is_whole], moments[is_whole, :-1, -1:])[..., 0]
    return found
