"""A first look at each column of a table."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from suora.core.descriptive import Spread
from suora.core.forking import require_polars
from suora.core.parallel import ordered_map, spans
from suora.core.types import Vector
from suora.data.column import Column, as_numbers, as_series, is_missing, kind_of
from suora.data.source import Data, Source, Wanted
from suora.data.tables import Cells, from_rows
from suora.errors import DataError, warn

EXACT_VALUES = 30_000_000
MOST_LEVELS = 10_000


class _Tally:
    def __init__(self, room: int) -> None:
        self.kind, self.n, self.missing, self.room = "number", 0, 0, room
        self.spread = Spread.of(np.empty((1, 0)))
        self.kept: list[Vector] = []
        self.share = 1.0
        self.levels: set[Any] = set()
        self.random = np.random.default_rng(0)

    def add(self, column: Column) -> None:
        try:
            self.kind = kind_of(column)
        except DataError:
            self.kind = "other"
        if self.kind in ("number", "date"):
            values = as_numbers(column).astype(float, copy=False)
            present: Any = values if is_missing(values) is None else values[~np.isnan(values)]
            for span in spans(len(present), 1 << 16):
                self.spread += Spread.of(present[None, span])
            self._keep(present)
        else:
            present = as_series(column).drop_nulls()
            if self.kind != "other" and len(self.levels) < MOST_LEVELS:
                self.levels.update(present.unique().head(MOST_LEVELS))
        self.n, self.missing = self.n + len(present), self.missing + len(column) - len(present)

    def _keep(self, values: Vector) -> None:
        self.kept.append(values if self.share == 1 else values[self.random.random(len(values)) < self.share])
        if sum(map(len, self.kept)) > self.room:
            self.kept, self.share = [part[self.random.random(len(part)) < 0.5] for part in self.kept], self.share / 2

    def row(self, name: str) -> dict[str, Any]:
        spread, names = self.spread, ("mean", "sd", "min", "q1", "median", "q3", "max")
        values = [np.nan] * len(names)
        if spread.n:
            quartiles = _quartiles(np.concatenate(self.kept))
            values = [spread.mean[0], spread.sd[0], spread.low[0], *quartiles, spread.high[0]]
        counts = {"variable": name, "type": self.kind, "n": self.n, "missing": self.missing}
        levels = len(self.levels) if 0 < len(self.levels) < MOST_LEVELS else None
        return counts | dict(zip(names, map(float, values), strict=True)) | {"levels": levels}


def _quartiles(values: Vector) -> list[float]:
    """It reorders the values. NumPy selects one place at a time several times as fast as it does a few."""
    found, start = [], 0
    for share in (0.25, 0.5, 0.75):
        place, fraction = divmod((len(values) - 1) * share, 1)
        values[start:].partition(int(place) - start)
        start = int(place)
        low = values[start]
        high = values[start + 1 :].min() if fraction else low
        found.append(low + fraction * (high - low) if high > low else low)
    return found


def describe_data(data: Data) -> tuple[Cells, Source]:
    """A date's figures are days since 1970-01-01. For a file, `read_as` says how each column was read."""
    require_polars()
    if not data.names:
        raise DataError("The table has no columns.")
    source = data.select(Wanted((), carry=True, interpret=True))
    names = tuple(dict.fromkeys(data.names))
    cells = _describe(source, names)
    return cells | ({"read_as": [source.remarks.get(name, "") for name in names]} if source.paths else {}), source


def _describe(source: Source, names: tuple[str, ...]) -> Cells:
    tallies = {name: _Tally(np.iinfo(int).max if source.in_memory else EXACT_VALUES // len(names)) for name in names}

    def each(work: Callable[..., Any], *columns: Sequence[Any]) -> Iterator[Any]:
        quietly, pairs = np.errstate(all="ignore")(work), zip(*columns, strict=True)
        return (map if source.in_memory and source.size < 50_000 else ordered_map)(lambda pair: quietly(*pair), pairs)

    for block in source.blocks():
        deque(each(_Tally.add, list(tallies.values()), [block.columns[name] for name in names]), 0)
    if (share := min(tally.share for tally in tallies.values())) < 1:
        warn(f"The quartiles are those of a random {share:.1%} of the rows, as all would not fit in memory.")
    return from_rows(list(each(_Tally.row, list(tallies.values()), names)))
