"""What the engine asks of any data: its names, and then blocks of some of its columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from suora.core.parallel import Result, ordered_map, spans
from suora.core.types import Index
from suora.data.block import Block, concatenate
from suora.data.column import Kind
from suora.data.doubts import Doubt
from suora.errors import DataError
from suora.messages import Message

ROWS = 1 << 16
JOINED = (1 << 20) + 1
"""Asked for pieces this large, a source joins its small blocks."""
CHANGED = "The data have changed since they were first read. Fit the model again."


type Keeping = Literal["observations", "new rows", "as is"]
"""Which lines of a file are rows. New rows are never taken for summaries or footers."""


class Wanted(NamedTuple):
    used: tuple[str, ...]
    verbatim: frozenset[str] = frozenset()
    """Those that are only labels, so that "007" and "7" stay apart."""
    carry: bool = False
    """Whether the other columns come along. What they hold is never an error."""
    interpret: bool = False
    """Whether those too become numbers or dates, where they plainly are."""
    keeps: Keeping = "observations"
    ignored_lines: tuple[int, ...] = ()
    """Those that the user left out. They stay in place, with nothing in them."""

    def interprets(self, name: str) -> bool:
        """Whether a column's text should become numbers or dates, if it holds them."""
        return name not in self.verbatim and (self.interpret or name in self.used)


class Source(ABC):
    """Summaries are mapped and merged in order; row results are mapped alone."""

    kinds: tuple[Kind, ...]
    """Of the columns used."""
    notes: Sequence[Message] = ()
    doubts: Sequence[Doubt] = ()
    """A stream knows them after its first pass."""
    units: Mapping[str, str] = frozendict()
    """Those that were left off the numbers of a column."""
    has_utc_times = False
    """Whether times in a zone were read from text, and so turned to UTC."""
    remarks: Mapping[str, str] = frozendict()
    """How each column of a file was read."""
    size: int
    """The number of rows. A stream knows it after its first pass."""
    whole: Block | None = None
    """All rows, if they are one block in memory."""
    in_memory = False
    is_frozen = False
    """Whether nothing can change the rows without the source itself noticing."""
    index: Any = None
    """The index of a pandas table."""
    _probe: list[Any] | None = None
    paths: Sequence[Path] = ()

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    def pieces(self, rows: int = ROWS) -> Iterator[Block]:
        for block in _joined(self.blocks()) if rows >= JOINED else self.blocks():
            yield from [block] if block.size <= rows else map(block.take, spans(block.size, rows))

    def rows_for_groups(self, vectors: int) -> int:
        """Each block costs a table of all groups to fill and to merge, so blocks must be few."""
        if self.whole is None:
            return JOINED
        return max((1 << 20) // vectors, 1 << 16, min(self.size // 8, (1 << 24) // vectors))

    def map(self, work: Callable[[Block], Result], rows: int = ROWS) -> Iterator[Result]:
        return ordered_map(work, self.pieces(rows))

    def reduce(self, work: Callable[[Block], Result], rows: int = ROWS) -> Result:
        return reduce(add, self.map(work, rows))

    def require_same_start(self, first: Block, cause: str = CHANGED) -> None:
        """Sums cannot tell that rows have changed places since the pass before."""
        probe = first.probe()
        if self._probe not in (None, probe):
            raise DataError(cause)
        self._probe = probe

    def number_rows(self) -> None:  # noqa: B027
        """Make sure that blocks know their positions even in the first pass."""

    def outline(self) -> Sequence[Block]:
        """Blocks, with or without their columns, that tell where each row came from."""
        return []

    def locate(self, positions: Index) -> list[Block]:
        """For each position, a block of that one row, to ask for its place or its line."""
        outline = self.outline()
        if not outline or outline[0].origin is None:
            return [Block({}, 1, int(position)) for position in positions]
        starts = np.array([block.positions[0] if block.size else -1 for block in outline])
        filled = np.flatnonzero(starts >= 0)
        owners = filled[np.searchsorted(starts[filled], positions, side="right") - 1]
        return [outline[k].take(np.array([at - starts[k]])) for k, at in zip(owners, positions, strict=True)]


def _joined(blocks: Iterator[Block]) -> Iterator[Block]:
    waiting: list[Block] = []
    for block in blocks:
        if waiting and block.origin != waiting[0].origin:
            yield concatenate(waiting)
            waiting = []
        waiting.append(block)
        if sum(own.size * len(own.columns) for own in waiting) >= 2 * JOINED:
            yield concatenate(waiting)
            waiting = []
    if waiting:
        yield concatenate(waiting)


class Data(ABC):
    """A table whose columns have not been looked at yet."""

    names: tuple[str, ...]
    is_pandas = False
    guessed_encoding: str | None = None
    """Of a text file that is not UTF-8."""
    labels: Mapping[str, Mapping[float, str]] = frozendict()
    """What the codes of a column stand for."""

    @abstractmethod
    def select(self, wanted: Wanted) -> Source: ...
