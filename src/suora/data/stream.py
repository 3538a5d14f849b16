"""Data that arrives a block at a time, and can be read again from its start."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from suora.core.parallel import Result
from suora.data import progress
from suora.data.block import Block
from suora.data.column import kind_of
from suora.data.doubts import Doubt
from suora.data.memory import MemorySource
from suora.data.settling import Notations, Unsettled, gather_evidence, is_text
from suora.data.source import CHANGED, ROWS, Data, Source, Wanted
from suora.data.values.choice import Context
from suora.data.values.codes import Extremes
from suora.data.values.notation import Notation
from suora.errors import DataError
from suora.messages import Message, Option
from suora.wording import quoted

UNSTABLE = (
    "The LazyFrame gave other rows, or the same in another order, when it was read again. Pass maintain_order=True to "
    "its group_by, unique or join, or collect it first. If its data have changed, fit the model again."
)
GLANCED_ROWS = 2000
"""So many rows suggest the notation of a column."""
KEEP_BELOW = 32 << 20
"""Files of fewer bytes are read once and kept."""


class Stretch(NamedTuple):
    """Some whole lines of a text file, or rows of a columnar one, for one worker."""

    line: int
    lines: int
    text: bytes = b""


class Feed(ABC):
    """One file or query. Its text columns come as text."""

    name: str = "the data"
    names: tuple[str, ...]
    context: Context = Context()
    notes: Sequence[Message] = ()
    opening_notes: Sequence[Message] = ()
    """Those that are known before any row is read."""
    doubts: Sequence[Doubt] = ()
    sheets: Sequence[str] = ()
    as_is = False
    guessed_encoding: str | None = None
    labels: Mapping[str, Mapping[float, str]] = frozendict()
    size: float = float("inf")
    """In bytes, unpacked, as far as that is known."""
    stretch: Stretch | None = None
    """If only that is to be read."""

    @abstractmethod
    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        """`marks` has the decimal mark of the columns that may as well come as numbers."""

    def suited(self, wanted: Wanted) -> Feed:
        """A feed for one selection, which may keep what it learns of the rows."""
        return self

    def plain_numbers(self, names: Sequence[str]) -> dict[str, Notation]:
        """The columns that start with numbers that can be read only one way."""
        return {}

    def stretches(self, size: int) -> Sequence[Any]:
        """Those of about so many bytes, as Dask's tasks; none if the file must be read from its start."""
        return ()

    def stamp(self) -> object:
        """Something that changes when the data do; None if there is no such thing."""
        return None


class StreamData(Data):
    def __init__(self, feeds: Sequence[Feed], paths: Sequence[Path] = ()) -> None:
        self.feeds, self.names, self.paths = feeds, feeds[0].names, paths
        self.guessed_encoding, self.labels = feeds[0].guessed_encoding, feeds[0].labels
        self.selected: Source | None = None
        """The latest."""

    def select(self, wanted: Wanted) -> Source:
        stream = self.stream(wanted)
        source = stream if sum(feed.size for feed in self.feeds) > KEEP_BELOW else stream.load()
        source.paths, source.remarks = self.paths, stream.notations.described()
        source.has_utc_times, source.units = stream.notations.has_utc_times, stream.notations.units
        self.selected = source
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
        stream = StreamSource([feed.suited(wanted) for feed in self.feeds], tuple(dict.fromkeys(names)), wanted)
        stream.paths = self.paths
        return stream


class StreamSource(Source):
    """Reads on as its first block suggests. If a later one disagrees, it surveys them all and starts again."""

    def __init__(self, feeds: Sequence[Feed], names: tuple[str, ...], wanted: Wanted) -> None:
        self._feeds, self._names, self._wanted, self._context = feeds, names, wanted, feeds[0].context
        self._stamps = [feed.stamp() for feed in feeds]
        self.is_frozen = None not in self._stamps
        self._outline: list[Block] | None = None
        self._extremes: dict[str, Extremes] = {}
        self._held: list[Block] | None = None
        """All of a small table, as it came with the first guess at its notations."""
        plain = feeds[0].plain_numbers(list(filter(wanted.interprets, names))) if len(feeds) == 1 else {}
        head = self._start({name: notation.style for name, notation in plain.items()})
        self._settle(head, plain)
        first = {name: self.notations.of.get(name) for name in wanted.used}
        self.kinds = tuple(own.kind if own else kind_of(head.columns[name]) for name, own in first.items())

    def _start(self, marks: Mapping[str, str]) -> Block:
        if sum(feed.size for feed in self._feeds) > KEEP_BELOW:
            return self._again_if_unsettled(lambda: next(self._raw(marks)))
        self._held = list(self._raw(marks))
        return self._held[0]

    def _settle(self, head: Block, plain: Mapping[str, Notation]) -> None:
        """A column that came as the numbers it started with needs no more. The others are examined."""
        is_whole = self._held is not None and len(self._held) == 1
        is_all_seen = is_whole and head.size <= GLANCED_ROWS
        plain = {name: own for name, own in plain.items() if not (is_all_seen and is_text(head.columns[name]))}
        others = {name: column for name, column in head.columns.items() if name not in plain}
        seen = replace(head, columns=others).take(slice(0, min(head.size, GLANCED_ROWS)))
        evidence = gather_evidence([seen], self._wanted, self._context)
        try:
            self.notations = Notations(evidence, self._wanted, self._context, is_all_seen, plain)
        except DataError:
            if is_all_seen:
                raise
            self._survey()
        is_open = any(not found.filled or "padded" in found.examples for found in evidence.values())
        if not self.notations.is_final and is_open:
            self._survey()

    def _survey(self) -> None:
        self._held = None
        evidence = self._again_if_unsettled(lambda: gather_evidence(self._raw({}), self._wanted, self._context))
        self.notations = Notations(evidence, self._wanted, self._context, is_final=True)

    def _again_if_unsettled(self, attempt: Callable[[], Result]) -> Result:
        """Each feed may find once, at its end, that it has given rows which were summaries."""
        for _ in self._feeds:
            with suppress(Unsettled):
                return attempt()
        return attempt()

    @property
    def doubts(self) -> Sequence[Doubt]:  # type: ignore[override]
        codes = (doubt for name, extremes in self._extremes.items() for doubt in extremes.doubts(name))
        return [*(doubt for feed in self._feeds for doubt in feed.doubts), *codes]

    @property
    def readings(self) -> set[tuple[str, ...]]:
        """The name, kind, style and unit of each used column that came as text."""
        used = {name: own for name, own in self.notations.of.items() if name in self._wanted.used}
        return {(name, own.kind, own.style, self.notations.units.get(name, "")) for name, own in used.items()}

    @property
    def notes(self) -> Sequence[Message]:  # type: ignore[override]
        if self._feeds[0].stretch:
            return []
        return [*dict.fromkeys(note for feed in self._feeds for note in feed.notes), *self.notations.notes()]

    def _raw(self, marks: Mapping[str, str]) -> Iterator[Block]:
        if self._held:
            yield from (replace(block, columns=dict(block.columns)) for block in self._held)
            return
        start = 0
        for block in chain.from_iterable(feed.blocks(self._names, marks) for feed in self._feeds):
            block.rows = start
            start += block.size
            if block.size:
                yield block
        if not start:
            raise DataError(f"There are no rows of data in {self._feeds[0].name}.")

    def read(self) -> Iterator[Block]:
        """One pass, which may find that it has to start again."""
        self._require_unchanged()
        marks = {name: notation.style for name, notation in self.notations.of.items() if notation.style in (".", ",")}
        outline, size = [], 0
        is_wary = self._outline is None and self._wanted.keeps == "observations" and not self._feeds[0].as_is
        extremes: dict[str, Extremes] = {}
        for block in progress.tracked(self._raw(marks), getattr(self, "size", None)):
            if not size and not self.is_frozen and block.size > 0:
                self.require_same_start(block, UNSTABLE)
            outline += _runs(block)
            size += block.size
            block = self.notations.apply(block)
            if is_wary and block.origin and self.paths:
                self._watch(block, extremes)
            yield block
        self._require_unchanged()
        self._outline, self.size, self._extremes = outline, size, extremes or self._extremes

    def _watch(self, block: Block, extremes: dict[str, Extremes]) -> None:
        for name, column in block.columns.items():
            is_read = self._wanted.interpret or (name in self._wanted.used and name not in self._wanted.verbatim)
            if is_read and isinstance(column, pl.Series) and column.dtype.is_numeric():
                extremes.setdefault(name, Extremes()).add(column, block)

    def load(self) -> MemorySource:
        blocks = self.retrying(lambda: list(self.read()))
        source = MemorySource(blocks, self.kinds, self.notes)
        source.doubts = self.doubts
        return source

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
            if self.notations.of.get(name, notation).kind != notation.kind and name in self._wanted.used:
                raise DataError(
                    f"Column {quoted(name)} changes its type part of the way through. Put it in C() if it is labels."
                )
        try:
            return attempt()
        except Unsettled:
            raise DataError(CHANGED) from None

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
