"""Some rows of a table, and where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from suora.core.parallel import ordered_map
from suora.core.types import Index
from suora.data.column import Column, as_series
from suora.wording import listing


class Origin(NamedTuple):
    """A file, and what its rows are called there."""

    name: str
    noun: str = "line"

    def naming(self, lines: Sequence[int]) -> str:
        return f"{self.noun}{'s' * (len(lines) > 1)} {listing(lines, 4)} of {self.name}"


@dataclass(slots=True)
class Block:
    columns: dict[str, Column]
    size: int
    rows: int | Index = 0
    """The position in the whole table of the first row, or of each."""
    lines: int | Index | None = None
    """The same, as the file numbers them."""
    origin: Origin | None = None

    @property
    def positions(self) -> Index:
        return self._each(self.rows)

    @property
    def span(self) -> Index | slice:
        """Picks these rows from an array over the whole table, without a copy if they are consecutive."""
        return slice(self.rows, self.rows + self.size) if isinstance(self.rows, int) else self.rows

    @property
    def line_numbers(self) -> Index:
        return self._each(self.rows if self.lines is None else self.lines)

    def _each(self, numbers: int | Index) -> Index:
        return np.arange(numbers, numbers + self.size) if isinstance(numbers, int) else numbers

    def line_of(self, row: int) -> int:
        numbers = self.rows if self.lines is None else self.lines
        return numbers + int(row) if isinstance(numbers, int) else int(numbers[row])

    def place(self, row: int) -> str:
        number = self.line_of(row)
        return f"{self.origin.noun} {number} of {self.origin.name}" if self.origin else f"row {number}"

    def take(self, rows: Index | slice) -> Block:
        def renumber(numbers: Any) -> Any:
            if not isinstance(numbers, int):
                return None if numbers is None else numbers[rows]
            if isinstance(rows, slice):
                return numbers + rows.start
            return numbers + rows if numbers else rows

        size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        is_large = size > 1 << 17 and not isinstance(rows, slice)
        each = itemgetter(rows), self.columns.values()
        taken = ordered_map(*each) if is_large else map(*each, strict=True)
        columns = dict(zip(self.columns, taken, strict=True))
        return Block(columns, size, renumber(self.rows), renumber(self.lines), self.origin)

    def probe(self) -> list[Any]:
        """A few values, which almost any reordering of the rows would change."""
        rows = slice(0, min(self.size, 256), 16 if self.size > 64 else 1)
        return [
            column[rows].tobytes()
            if isinstance(column, np.ndarray)
            else column.head(rows.stop).hash().to_numpy().tobytes()
            for column in self.columns.values()
        ]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({name: as_series(column) for name, column in self.columns.items()})


def concatenate(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    columns = {name: joined([block.columns[name] for block in blocks]) for name in blocks[0].columns}
    positions = np.concatenate([block.positions for block in blocks])
    if blocks[0].origin is None or len({block.origin for block in blocks}) > 1:
        return Block(columns, len(positions), positions)
    return Block(columns, len(positions), positions, np.concatenate([b.line_numbers for b in blocks]), blocks[0].origin)


def joined(parts: list[Any]) -> Column:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)

    return pl.concat([as_series(part).to_frame("v") for part in parts], how="vertical_relaxed", rechunk=True)["v"]


def places(rows: Sequence[Block]) -> str:
    """Such as "line 14" or "rows 2 and 7", with the file's name only if the rows are of several."""
    if len({row.origin for row in rows}) > 1:
        return listing([row.place(0) for row in rows], 3)
    noun = rows[0].origin.noun if rows[0].origin else "row"
    return f"{noun}{'s' * (len(rows) > 1)} {listing([row.line_numbers[0] for row in rows], 6)}"
