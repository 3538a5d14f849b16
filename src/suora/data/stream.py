"""Data that arrives a block at a time, and can be read again from its start."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from suora.core.parallel import Result
from suora.data import progress
from suora.data.block import Block
from suora.data.column import kind_of
from suora.data.memory import MemorySource
from suora.data.settling import Notations, Unsettled, gather_evidence
from suora.data.source import CHANGED, ROWS, Data, Source, Wanted
from suora.data.values.choice import Context
from suora.errors import DataError
from suora.messages import Option
from suora.wording import quoted

KEEP_BELOW = 32 << 20
"""Files of fewer bytes are read once and kept."""


class Feed(ABC):
    """One file or query. Its text columns come as text."""

    name: str = "the data"
    names: tuple[str, ...]
    context: Context = Context()
    notes: Sequence[str] = ()
    size: float = float("inf")
    """In bytes, unpacked, as far as that is known."""

    @abstractmethod
    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        """`marks` has the decimal mark of the columns that may as well come as numbers."""

    def stamp(self) -> object:
        """Something that changes when the data do; None if there is no such thing."""
        return None


class StreamData(Data):
    def __init__(self, feeds: Sequence[Feed], paths: Sequence[Path] = ()) -> None:
        self.feeds, self.names, self.paths = feeds, feeds[0].names, paths

    def select(self, wanted: Wanted) -> Source:
        stream = self.stream(wanted)
        source = stream if sum(feed.size for feed in self.feeds) > KEEP_BELOW else stream.load()
        source.paths, source.remarks = self.paths, stream.notations.described()
        source.has_utc_times = stream.notations.has_utc_times
        return source

    def stream(self, wanted: Wanted) -> StreamSource:
        names = self.names if wanted.carry else wanted.used
        for feed in self.feeds[1:]:
            separators = {self.feeds[0].context.separator, feed.context.separator}
            if len(separators) > 1 and ";" in separators and feed.context.decimal is None:
                raise DataError(
                    f"{feed.name} has other separators than {self.feeds[0].name}, and so perhaps another decimal mark. "
                    "Read the files one by one, or name the mark that they share with ",
                    Option("decimal"),
                    ".",
                )
            if lacking := [name for name in names if name not in feed.names]:
                raise DataError(f"{feed.name} has no column {quoted(lacking[0])}, unlike {self.feeds[0].name}.")
        return StreamSource(self.feeds, tuple(dict.fromkeys(names)), wanted)


class StreamSource(Source):
    """Reads on as its first block suggests. If a later one disagrees, it surveys them all and starts again."""

    def __init__(self, feeds: Sequence[Feed], names: tuple[str, ...], wanted: Wanted) -> None:
        self._feeds, self._names, self._wanted = feeds, names, wanted
        self._stamps = [feed.stamp() for feed in feeds]
        self.is_frozen = None not in self._stamps
        self._outline: list[Block] | None = None
        self._only: Block | None = None
        head = list(islice(self._raw({}), 2 if feeds[0].size < 1 << 20 else 1))
        if len(head) == 1 == len(feeds) and feeds[0].size < 1 << 20:
            self._only = head[0]
        self._settle(head[0])
        first = self.notations.apply(head[0].take(slice(0, min(head[0].size, 1))))
        self.kinds = tuple(kind_of(first.columns[name]) for name in wanted.used)

    def _settle(self, head: Block) -> None:
        context = self._feeds[0].context
        evidence = gather_evidence([head], self._wanted, context)
        try:
            self.notations = Notations(evidence, self._wanted, context, is_final=self._only is not None)
        except DataError:
            if self._only:
                raise
            self._survey()
        is_open = any(not found.filled or "padded" in found.examples for found in evidence.values())
        if not self.notations.is_final and is_open:
            self._survey()

    def _survey(self) -> None:
        context = self._feeds[0].context
        self.notations = Notations(gather_evidence(self._raw({}), self._wanted, context), self._wanted, context, True)

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [*dict.fromkeys(note for feed in self._feeds for note in feed.notes), *self.notations.notes()]

    def _raw(self, marks: Mapping[str, str]) -> Iterator[Block]:
        if self._only:
            yield self._only.take(slice(0, self._only.size))
            return
        start = 0
        for block in chain.from_iterable(feed.blocks(self._names, marks) for feed in self._feeds):
            block.rows = start
            start += block.size
            yield block
        if not start:
            raise DataError(f"There are no rows of data in {self._feeds[0].name}.")

    def read(self) -> Iterator[Block]:
        """One pass, which may find that it has to start again."""
        self._require_unchanged()
        marks = {name: notation.style for name, notation in self.notations.of.items() if notation.kind == "number"}
        outline, size = [], 0
        for block in progress.tracked(self._raw(marks), getattr(self, "size", None)):
            if not size and not self.is_frozen and block.size > 0:
                self.require_same_start(block)
            outline += _runs(block)
            size += block.size
            yield self.notations.apply(block)
        self._require_unchanged()
        self._outline, self.size = outline, size

    def load(self) -> MemorySource:
        blocks = self.retrying(lambda: list(self.read()))
        return MemorySource(blocks, self.kinds, self.notes)

    def _require_unchanged(self) -> None:
        for feed, stamp in zip(self._feeds, self._stamps, strict=True):
            if feed.stamp() != stamp:
                raise DataError(f"{feed.name} has changed since it was first read. Fit the model again.")

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        try:
            return attempt()
        except Unsettled:
            before = self.notations.of
            self._survey()
        for name, notation in before.items():
            if self.notations.of.get(name, notation).kind != notation.kind:
                raise DataError(
                    f"Column {quoted(name)} changes its type part of the way through. Put it in C() if it is labels."
                )
        return attempt()

    def blocks(self) -> Iterator[Block]:
        if self._outline is None and not self.notations.is_final and self.notations.of:
            self.retrying(lambda: sum(1 for _ in self.read()))
        try:
            yield from self.read()
        except Unsettled:
            raise DataError(CHANGED) from None

    def reduce(self, work: Callable[[Block], Result], rows: int = ROWS) -> Result:
        if self._outline is not None:
            return super().reduce(work, rows)
        return self.retrying(lambda: _FirstPass(self).reduce(work, rows))

    def outline(self) -> Sequence[Block]:
        return self._outline or []


class _FirstPass(Source):
    def __init__(self, stream: StreamSource) -> None:
        self._stream = stream

    def blocks(self) -> Iterator[Block]:
        return self._stream.read()


def _runs(block: Block) -> list[Block]:
    """Where the block's runs of consecutive lines start: all that must be kept to name any row later."""
    bare = Block({}, block.size, block.rows, block.lines, block.origin)
    if not isinstance(block.lines, np.ndarray) or not block.size:
        return [bare]
    starts = [0, *(np.flatnonzero(np.diff(block.lines) != 1) + 1).tolist()]
    if len(starts) > 16:
        return [bare]
    return [Block({}, 1, int(block.rows) + start, int(block.lines[start]), block.origin) for start in starts]
