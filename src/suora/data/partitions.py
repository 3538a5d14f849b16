"""Dask frames, and files on a Dask cluster: blocks are summarised on the workers, and only summaries travel."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
lazy from dask.delayed import delayed

from suora.core.parallel import Result
from suora.data.block import Block, Origin
from suora.data.column import Column, Kind, as_series, kind_of, to_column
from suora.data.doubts import Doubt
from suora.data.files.file import expand
from suora.data.files.formats import open_files
from suora.data.memory import MemorySource
from suora.data.options import ReadOptions
from suora.data.settling import Notations, gather_evidence, is_text
from suora.data.source import ROWS, Data, Source, Wanted
from suora.data.stream import StreamSource, Stretch
from suora.data.values.choice import Context
from suora.data.values.evidence import Evidence
from suora.data.values.notation import TEXT
from suora.errors import DataError
from suora.messages import Message
from suora.wording import quoted

FAN_IN = 8
STRETCH_BYTES = 64 << 20


@dataclass
class _Report:
    """What some partitions send back."""

    sizes: list[int]
    summary: Any
    notes: list[Message]
    doubts: list[Doubt]
    outlines: list[Sequence[Block]]
    readings: set[tuple[str, ...]]
    """Each way in which a column of a file was read, after its name."""

    def __add__(self, other: _Report) -> _Report:
        readings = self.readings | other.readings
        if twice := [name for name, count in Counter(own[0] for own in readings).items() if count > 1]:
            raise DataError(
                f"The files write column {quoted(min(twice))} in different ways, such as with other units or another "
                "decimal mark. Make them alike, or read them without a cluster."
            )
        return _Report(
            self.sizes + other.sizes,
            self.summary + other.summary,
            list(dict.fromkeys(self.notes + other.notes)),
            self.doubts + other.doubts,
            self.outlines + other.outlines,
            readings,
        )


class Partitioned(Source):
    """Each partition becomes a source of its own on a worker."""

    def __init__(self, partitions: Sequence[Any], opener: Callable[[Any], Source]) -> None:
        self._partitions, self._opener = partitions, opener
        self._starts: Sequence[int | None] = [None] * len(partitions)
        self._outline: list[Block] = []

    def _tasks(self, work: Callable[[Block], Any], rows: int) -> list[Any]:
        job = _delayed(_Job(self._opener, work, rows))
        numbered = enumerate(zip(self._partitions, self._starts, strict=True))
        return [_delayed(_Job.run)(job, partition, number, start) for number, (partition, start) in numbered]

    def blocks(self) -> Iterator[Block]:
        self.number_rows()
        return (block for task in self._tasks(lambda block: [block], ROWS) for block in task.compute().summary)

    def reduce(self, work: Callable[[Block], Result], rows: int = ROWS) -> Result:
        tasks = self._tasks(work, rows)
        while len(tasks) > 1:
            tasks = [_delayed(_merge)(*tasks[i : i + FAN_IN]) for i in range(0, len(tasks), FAN_IN)]
        report: _Report = tasks[0].compute()
        self.notes, self.doubts = report.notes or self.notes, report.doubts
        starts = np.cumsum([0, *report.sizes[:-1]]).tolist()
        self._starts, self.size = starts, sum(report.sizes)
        placed = zip(report.outlines, starts, strict=True)
        self._outline = [replace(block, rows=block.rows + start) for own, start in placed for block in own]
        return cast("Result", report.summary)

    def outline(self) -> Sequence[Block]:
        return self._outline

    def number_rows(self) -> None:
        if None in self._starts:
            self.reduce(lambda block: block.size)


def _delayed(value: Any) -> Any:
    return delayed(value, traverse=False)


class _Job:
    def __init__(self, opener: Callable[[Any], Source], work: Callable[[Block], Any], rows: int) -> None:
        self.opener, self.work, self.rows = opener, work, rows

    def run(self, partition: Any, number: int, start: int | None) -> _Report:
        def placed(block: Block) -> Any:
            if start is None:
                return self.work(replace(block, origin=block.origin or Origin(f"partition {number}", "row")))
            return self.work(replace(block, rows=block.rows + start))

        source = self.opener(partition)
        summary = source.reduce(placed, self.rows)
        outline, readings = (source.outline(), source.readings) if isinstance(source, StreamSource) else ([], set())
        return _Report([source.size], summary, list(source.notes), list(source.doubts), [outline], readings)


def _merge(*parts: _Report) -> _Report:
    return reduce(add, parts)


class DaskData(Data):
    is_pandas = True

    def __init__(self, frame: Any) -> None:
        self.frame, self.names = frame, tuple(map(str, frame.columns))

    def select(self, wanted: Wanted) -> Source:
        labels = dict(zip(self.names, self.frame.columns, strict=True))
        frame = self.frame[[labels[name] for name in (labels if wanted.carry else wanted.used)]]
        opener = self.opener(wanted)
        source = Partitioned(frame.to_delayed(), opener)
        example = opener.block(frame._meta_nonempty)
        notations = opener.notations.of if opener.notations else {}
        source.kinds = tuple(
            notations[name].kind if name in notations else kind_of(example.columns[name]) for name in wanted.used
        )
        source.notes = opener.notations.notes() if opener.notations else ()
        return source

    def opener(self, wanted: Wanted) -> PartitionOpener:
        """Text columns cost a pass of their own, since all partitions must read them alike."""
        example = self.frame._meta_nonempty
        unknown = (name for name in example if example[name].dtype == "category" and not self.frame[name].cat.known)
        opener = PartitionOpener(frozenset(map(str, unknown)))
        asked = [name for name in example if str(name) in wanted.used and str(name) not in wanted.verbatim]
        if texts := [name for name in asked if is_text(to_column(example[name], str(name)))]:
            source = Partitioned(self.frame[texts].to_delayed(), replace(opener))
            survey = source.reduce(lambda block: _Survey(gather_evidence([block], wanted, Context())))
            opener.notations = Notations(survey.evidence, wanted, Context(), is_final=True)
        return opener


@dataclass
class PartitionOpener:
    unordered: frozenset[str]
    """Categoricals whose levels differ between partitions, and so declare no order."""
    notations: Notations | None = None

    def block(self, partition: Any) -> Block:
        columns: dict[str, Column] = {str(name): to_column(partition[name], str(name)) for name in partition.columns}
        columns |= {name: as_series(columns[name]).cast(pl.String) for name in self.unordered & columns.keys()}
        return Block(columns, len(partition))

    def __call__(self, partition: Any) -> Source:
        block = self.block(partition)
        for name, notation in self.notations.of.items() if self.notations else ():
            if notation != TEXT:
                block.columns[name] = notation.apply(as_series(block.columns[name]))[0]
        return MemorySource([block], ())


class RemoteFiles(Data):
    """Files that the workers read for themselves."""

    def __init__(self, paths: Any, options: ReadOptions) -> None:
        self._paths, self._options = [os.path.abspath(path) for path in expand(paths)], options
        self._first = open_files(self._paths[0], options)
        self.names = self._first.names

    def select(self, wanted: Wanted) -> Source:
        first = self._first.stream(wanted)
        shared = [(path, stretch) for path in self._paths for stretch in self._stretches(path) or [None]]
        source = _SharedFiles(shared, partial(_open_file, self._options, wanted, first.kinds))
        source.kinds, source.notes, source.paths = first.kinds, first.notes, list(map(Path, self._paths))
        return source

    def _stretches(self, path: str) -> Sequence[Any]:
        is_large = os.path.exists(path) and os.path.getsize(path) > 2 * STRETCH_BYTES
        return open_files(path, self._options).feeds[0].stretches(STRETCH_BYTES) if is_large else ()


class _SharedFiles(Partitioned):
    """A stretch cannot judge a total or a footer. If one meets any, or two disagree, each file goes to one worker."""

    def reduce(self, work: Callable[[Block], Result], rows: int = ROWS) -> Result:
        whole = [(path, None) for path in dict.fromkeys(path for path, _ in self._partitions)]
        if None in self._starts and len(whole) < len(self._partitions):
            with suppress(DataError):
                return super().reduce(work, rows)
            self._partitions, self._starts = whole, [None] * len(whole)
        return super().reduce(work, rows)


def _open_file(
    options: ReadOptions, wanted: Wanted, kinds: tuple[Kind, ...], part: tuple[str, Stretch | None]
) -> Source:
    path, stretch = part
    data = open_files(path, options)
    data.feeds[0].stretch = stretch
    if not set(wanted.used) <= set(data.names) or (source := data.stream(wanted)).kinds != kinds:
        raise DataError(f"{Path(path).name} does not have the same columns, of the same types, as the first file.")
    return source


@dataclass
class _Survey:
    evidence: dict[str, Evidence]

    def __add__(self, other: _Survey) -> _Survey:
        names = self.evidence | other.evidence
        return _Survey({n: self.evidence.get(n, Evidence()) + other.evidence.get(n, Evidence()) for n in names})
