"""Tables that are already in memory: arrays, dicts, Polars and pandas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from suora.core.forking import require_polars
from suora.data.block import Block, concatenate
from suora.data.column import Column, Kind, kind_of, to_column
from suora.data.source import Data, Source, Wanted
from suora.errors import DataError
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Message
from suora.wording import quoted
lazy from suora.data.settling import settle_block

_NUMBER: tuple[Kind, ...] = ("number",)
COPY_BELOW = 20_000
"""So few values are copied, so that a later change to the user's arrays cannot reach the fit."""


class MemorySource(Source):
    in_memory = True

    def __init__(
        self, blocks: list[Block], kinds: tuple[Kind, ...], notes: Sequence[Message] = (), is_frozen: bool = True
    ) -> None:
        self._blocks, self.kinds, self.notes, self.is_frozen = blocks, kinds, notes, is_frozen
        if len(blocks) == 1:
            self.whole, self.size = blocks[0], blocks[0].size
        else:
            self.size = sum(block.size for block in blocks)

    @classmethod
    def like(cls, source: Source, block: Block, kinds: tuple[Kind, ...], notes: Sequence[Message]) -> MemorySource:
        """All rows of another source, with other columns."""
        copy = cls([block], kinds, notes, source.is_frozen or not source.in_memory)
        copy.index, copy.paths, copy.doubts, copy.units = source.index, source.paths, source.doubts, source.units
        copy.has_utc_times = source.has_utc_times
        return copy

    def blocks(self) -> Iterator[Block]:
        if not self.is_frozen:
            self.require_same_start(self._blocks[0])
        return iter(self._blocks)

    def outline(self) -> Sequence[Block]:
        return self._blocks


class MemoryData(Data):
    def __init__(self, table: Any, keys: Sequence[Any], index: Any = None) -> None:
        """`table[key]` is a column."""
        self._table, self._keys, self.index = table, keys, index
        self.names = tuple(map(str, keys))
        self.is_pandas = index is not None

    @property
    def size(self) -> int:
        return len(to_column(self._table[self._keys[0]], self.names[0]))

    def with_column(self, name: str, values: Any) -> MemoryData:
        return MemoryData(_Extended(self._table, name, values), [*self._keys, name], self.index)

    def select(self, wanted: Wanted) -> Source:
        key = dict(zip(self.names, self._keys, strict=True))
        columns = {name: to_column(self._table[key[name]], name) for name in (key if wanted.carry else wanted.used)}
        size = common_length(columns) if columns else self.size
        is_small = size * len(columns) <= COPY_BELOW
        block, notations = Block(columns, size), None
        kinds = _NUMBER * len(wanted.used)
        if any(type(column) is not np.ndarray for column in columns.values()):
            require_polars()
            notations = settle_block(block, wanted)
            kinds = tuple(kind_of(columns[name]) for name in wanted.used)
        if is_small:
            block.columns = {name: _own(column) for name, column in columns.items()}
        source = MemorySource([block], kinds, (), is_small)
        if notations:
            source.notes, source.has_utc_times = notations.conversions() + notations.notes(), notations.has_utc_times
            source.units = notations.units
        source.index = self.index
        return source


@dataclass
class _Extended:
    table: Any
    name: str
    values: Any

    def __getitem__(self, key: Any) -> Any:
        return self.values if key == self.name else self.table[key]


def snapshot(source: Source) -> MemorySource:
    blocks = [replace(block, columns={n: _own(c) for n, c in block.columns.items()}) for block in source.blocks()]
    copy = MemorySource(blocks, source.kinds, source.notes)
    copy.index, copy.paths = source.index, source.paths
    return copy


def all_rows(source: Source, purpose: str) -> Block:
    """As one block. A stream is refused as soon as it is known to be too large."""
    if source.whole:
        return next(source.blocks())
    source.number_rows()
    return concatenate(source.reduce(partial(_Held.of, purpose)).blocks)


@dataclass
class _Held:
    purpose: str
    blocks: list[Block]
    values: int

    @classmethod
    def of(cls, purpose: str, block: Block) -> _Held:
        return cls(purpose, [block], block.size * len(block.columns))

    def __add__(self, other: _Held) -> _Held:
        if (values := self.values + other.values) > VALUES_IN_MEMORY:
            limit = f"{self.purpose} hold the rows in memory, and take up to {VALUES_IN_MEMORY:,} values from a stream."
            raise DataError(f"{limit} If there is room, read the table into memory first.")
        return _Held(self.purpose, self.blocks + other.blocks, values)


def _own(column: Column) -> Column:
    if isinstance(column, np.ndarray):
        return column.copy()
    # Polars may share a NumPy array's memory.
    if column.dtype.is_float():
        return column.to_numpy().copy()
    return column.gather_every(1) if column.dtype.is_numeric() else column


def common_length(columns: dict[str, Column]) -> int:
    first, *others = columns
    size = len(columns[first])
    for name in others:
        if len(columns[name]) != size:
            lengths = f"{quoted(first)} has {size:,} values and {quoted(name)} has {len(columns[name]):,}"
            raise DataError(f"The columns must be equally long, but {lengths}.")
    return size


class Excerpt(MemorySource):
    """Some rows of another source, which still knows their places."""

    def __init__(self, block: Block, whole: Source) -> None:
        super().__init__([block], whole.kinds)
        self._whole, self.paths = whole, whole.paths

    def outline(self) -> Sequence[Block]:
        return self._whole.outline()
