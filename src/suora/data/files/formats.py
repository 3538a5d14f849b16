"""Chooses the reader for a file, by its first bytes and then its extension."""

from __future__ import annotations

import importlib.util
import json
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from suora.data.block import Origin
from suora.data.column import to_column
from suora.data.files.delimited import DelimitedFeed
from suora.data.files.file import File, expand
from suora.data.files.options import ReadOptions, checked, missing_values
from suora.data.frames import LazyFeed
from suora.data.stream import Feed, StreamData
from suora.data.values.choice import Context
from suora.errors import DataError

_STATISTICAL = {".sav": "read_sav", ".zsav": "read_sav", ".por": "read_por", ".dta": "read_dta"}
_STATISTICAL |= {".sas7bdat": "read_sas7bdat", ".xpt": "read_xport"}


def open_files(paths: Any, options: ReadOptions, hint: str = "") -> StreamData:
    """`hint` is text that names some columns, such as a formula. It helps to find the header."""
    options = checked(options)
    files = [File(path) for path in expand(paths)]
    return StreamData([_open(file, options, hint) for file in files], [file.path for file in files])


def _open(file: File, options: ReadOptions, hint: str) -> Feed:
    if file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from suora.data.files.workbook import WorkbookFeed

        return WorkbookFeed(file, options, hint)
    if options.get("sheet") is not None:
        raise DataError(f"{file.name} is not a workbook, so it has no sheets.")
    load = _loader(file)
    return _TypedFeed(file, load, options) if load else DelimitedFeed(file, options, hint)


def _loader(file: File) -> Callable[[File], pl.LazyFrame] | None:
    if file.start.startswith(b"PAR1"):
        return lambda file: pl.scan_parquet(file.path, glob=False)
    if file.start.startswith(b"ARROW1"):
        return lambda file: pl.scan_ipc(file.path, glob=False)
    if file.start.startswith(b"\xff\xff\xff\xff"):
        return lambda file: pl.read_ipc_stream(file.path).lazy()
    if file.suffix in _STATISTICAL:
        return _statistical
    return _json if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', file.start) else None


class _TypedFeed(LazyFeed):
    def __init__(self, file: File, load: Callable[[File], pl.LazyFrame], options: ReadOptions) -> None:
        self._file, self.size = file, 4 * file.size
        self.context = Context(options.get("decimal"), options.get("dayfirst"), na=missing_values(options))
        with file.reading(ValueError, TypeError, AttributeError, RecursionError):
            super().__init__(load(file), Origin(file.name, "row"))
            if file.start.startswith(b"PAR1") and self.size > 1 << 16:
                self.size = max(self.size, 16 * self.frame.select(pl.len()).collect().item())

    def stamp(self) -> object:
        return self._file.stamp()


def _json(file: File) -> pl.LazyFrame:
    """Lines of records, a list of records, or an object of columns."""
    if file.suffix in (".jsonl", ".ndjson") or re.match(rb"[^\[\n]*\{[^\n]*\}\s*\n\s*\{", file.start):
        # As text, the values are settled like those of any file, and no pass is needed to find their types.
        names = pl.scan_ndjson(file.path, infer_schema_length=10_000).collect_schema()
        return pl.scan_ndjson(file.path, schema=dict.fromkeys(names, pl.String))
    with file.open() as content:
        table = json.load(content)
    if isinstance(table, dict) and {"columns", "data"} <= table.keys():
        table = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    elif isinstance(table, dict):
        lists = [value for value in table.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        table = lists[0] if len(lists) == 1 else list(table.values()) if all(map(str.isdecimal, table)) else table
    if isinstance(table, list):
        table = {name: [record.get(name) for record in table] for name in dict.fromkeys(k for r in table for k in r)}
    columns = {name: list(values.values()) if isinstance(values, dict) else values for name, values in table.items()}
    return pl.LazyFrame({name: to_column(values, name) for name, values in columns.items()})


def _statistical(file: File) -> pl.LazyFrame:
    """A variable whose every value has a label is a category, unless it is declared ordinal or a scale."""
    if importlib.util.find_spec("pyreadstat") is None:
        raise DataError(
            f'{file.name} needs the reader for SPSS, Stata and SAS. Install it: pip install "pyreadstat>=1.3.4"'
        )
    import pyreadstat

    with file.reading(pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        frame, about = getattr(pyreadstat, _STATISTICAL[file.suffix])(str(file.path), output_format="polars")
    for name, labels in about.variable_value_labels.items():
        codes = frame[name].drop_nulls().unique().sort().to_list()
        is_measured = about.variable_measure.get(name) in ("scale", "ordinal")
        if codes and not is_measured and all(code in labels for code in codes):
            levels = [str(labels[code]) for code in codes]
            frame = frame.with_columns(
                frame[name].replace_strict(codes, levels, return_dtype=pl.Enum(list(dict.fromkeys(levels))))
            )
    return pl.LazyFrame(frame)
