"""JSON and JSON Lines."""

import glob
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from suora.data.block import Block, Origin
from suora.data.column import as_series, to_column
from suora.data.files.file import File
from suora.data.frames import LazyFeed
from suora.data.options import ReadOptions
from suora.data.settling import context_of
from suora.data.values.choice import Context, plain_notation
from suora.data.values.notation import POINT, Notation
from suora.errors import DataError

GLANCED_LINES = 20


class LinesFeed(LazyFeed):
    """JSON Lines. Values come as text, to be settled like those of any file, unless they are JSON's own numbers."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self.size = file, file.size
        self.context, self.as_is = context_of(options), bool(options.get("as_is"))
        self._scan = partial(pl.scan_ndjson, glob.escape(str(file.path)))
        with file.reading():
            self._seen = self._scan(infer_schema_length=10_000).collect_schema()
        super().__init__(self._typed(()), Origin(file.name, "row"))

    def _typed(self, numbers: Collection[str]) -> pl.LazyFrame:
        return self._scan(schema={name: pl.Float64 if name in numbers else pl.String for name in self._seen})

    def plain_numbers(self, names: Sequence[str]) -> dict[str, Notation]:
        """Whole numbers such as 20240131 may be dates."""
        whole = [name for name in names if self._seen[name] == pl.Int64]
        first = next(self.blocks_of(self.frame.head(GLANCED_LINES), whole)).columns if whole else {}
        whole = [name for name in whole if plain_notation(as_series(first[name]).to_list(), Context())]
        return {name: POINT for name in names if self._seen[name] == pl.Float64 or name in whole}

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        """At the first value that is no number, it goes on in text."""
        done = 0
        with suppress(DataError):
            for block in self.blocks_of(self._typed([name for name in marks if self._seen[name].is_numeric()]), names):
                done += block.size
                yield block
            return
        yield from self.blocks_of(self.frame.slice(done), names, 1 + done)

    def stamp(self) -> object:
        return self._file.stamp()


def is_json(file: File) -> bool:
    return re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', file.start) is not None


def is_json_lines(file: File) -> bool:
    has_two = re.match(rb"[^\[\n]*\{[^\n]*\}\s*\n\s*\{", file.start) is not None
    return is_json(file) and (has_two or file.suffix in (".jsonl", ".ndjson"))


def read_json(file: File) -> pl.LazyFrame:
    """A list of records, or an object of columns."""
    with file.open() as content:
        table = json.load(content)
    if isinstance(table, dict):
        table = _unwrapped(table)
    if isinstance(table, list):
        names = dict.fromkeys(name for record in table for name in record)
        table = {name: [record.get(name) for record in table] for name in names}
    columns = {name: list(values.values()) if isinstance(values, dict) else values for name, values in table.items()}
    return pl.LazyFrame({name: to_column(values, name) for name, values in columns.items()})


def _unwrapped(table: dict[str, Any]) -> Any:
    """The records in an object: rows beside their names, its one list of records, or rows by number. Else itself."""
    if {"columns", "data"} <= table.keys():
        return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    lists = [value for value in table.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    return list(table.values()) if all(map(str.isdecimal, table)) else table
