"""Chooses the reader for a file, by its first bytes and then its extension."""

import importlib.util
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl
lazy from pyarrow import ipc, memory_map

from suora.arguments import require_choice
from suora.core.forking import require_polars
from suora.data import arrow
from suora.data.block import Origin
from suora.data.files import statistical
from suora.data.files.delimited import DelimitedFeed
from suora.data.files.file import File, expand
from suora.data.files.layout import Row, mentions
from suora.data.files.records import LinesFeed, is_json, is_json_lines, read_json
from suora.data.frames import LazyFeed
from suora.data.options import ReadOptions, checked, missing_values
from suora.data.settling import context_of
from suora.data.stream import Feed, StreamData, Stretch
from suora.errors import DataError
from suora.limits import UNPACKED_BYTES
from suora.messages import Option
from suora.wording import listing, quoted
lazy from suora.data.files.workbook import WorkbookFeed

_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
MOST_MEMBERS = 50


def open_files(paths: Any, options: ReadOptions, hint: str = "") -> StreamData:
    """`hint` is text that names some columns, such as a formula. It helps to find the header and the sheet."""
    require_polars()
    options = checked(options)
    files = [File(path) for path in expand(paths)]
    return StreamData([_open(file, options, hint) for file in files], [file.path for file in files])


def _open(file: File, options: ReadOptions, hint: str) -> Feed:
    if file.start.startswith(b"PK\x03\x04") and (members := _packed_files(file)):
        feeds = {name: partial(_open_member, file, name, options, hint) for name in members}
        return _only_table(file, feeds, options, hint)
    if file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return WorkbookFeed(file, options, hint)
    if file.suffix in statistical.OF_R:
        frames = statistical.read_r(file)
        typed = {name: partial(_TypedFeed, file, frame.lazy, options) for name, frame in frames.items()}
        return _only_table(file, typed, options, hint)
    if options.get("sheet") is not None:
        raise DataError(f"{file.name} is not a workbook, so it has no sheets.")
    if file.suffix in statistical.OF_PACKAGES:
        frame, labels = statistical.read_labelled(file, missing_values(options))
        feed = _TypedFeed(file, frame.lazy, options)
        feed.labels = labels
        return feed
    if is_json_lines(file):
        return LinesFeed(file, options)
    load = _loader(file)
    return _TypedFeed(file, partial(load, file), options) if load else DelimitedFeed(file, options, hint)


def _packed_files(file: File) -> list[str]:
    """Those of a zip archive that is no workbook."""
    with file.reading(zipfile.BadZipFile), zipfile.ZipFile(file.path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    names = [member.filename for member in members]
    if sum(member.file_size for member in members) > UNPACKED_BYTES:
        raise DataError(f"{file.name} unpacks to over {UNPACKED_BYTES >> 30} GB. Unpack it, or save the table as CSV.")
    if "META-INF/MANIFEST.MF" in names or file.suffix in (".omv", ".jasp"):
        raise DataError(f"{file.name} is a file of jamovi or JASP. Export its data from there as CSV.")
    if _WORKBOOK_PARTS & set(names):
        return []
    if len(names := [name for name in names if not re.search(r"(?:^|/)(?:\.|__MACOSX)", name)]) > MOST_MEMBERS:
        raise DataError(f"{file.name} holds {len(names):,} files. Unpack it, and name those to read.")
    return names


def _open_member(file: File, name: str, options: ReadOptions, hint: str) -> Feed:
    with (
        file.reading(zipfile.BadZipFile, RuntimeError),
        zipfile.ZipFile(file.path) as archive,
        archive.open(name) as content,
    ):
        member = File(content)
    if member.suffix == ".zip" or (member.start.startswith(b"PK") and _packed_files(member)):
        raise DataError(f"{member.name} is another archive.")
    return _open(member, {**options, "sheet": None}, hint)


def _only_table(file: File, openers: Mapping[str, Callable[[], Feed]], options: ReadOptions, hint: str) -> Feed:
    """Of several, the one that `sheet` names, or that has most of the user's columns."""
    if (chosen := options.get("sheet")) is not None:
        require_choice("sheet", chosen, openers)
        return openers[str(chosen)]()
    if len(openers) == 1:
        return next(iter(openers.values()))()
    feeds = {}
    for name, open_feed in openers.items():
        with suppress(DataError):
            feeds[name] = open_feed()
    scores = {name: (mentions(Row(0, feed.names), hint), len(feed.names) > 1) for name, feed in feeds.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) == 1:
        return feeds[best[0]]
    if not best:
        raise DataError(f"There is no table in {file.name}.")
    tables = listing([quoted(name) for name in best])
    raise DataError(f"{file.name} has several tables: {tables}. Choose one, as in ", Option("sheet", best[0]), ".")


def _loader(file: File) -> Callable[[File], pl.LazyFrame] | None:
    if file.start.startswith(b"PAR1"):
        return lambda file: _with_dictionaries(pl.scan_parquet(file.path, glob=False), file, "parquet")
    if file.start.startswith(b"ARROW1"):
        return lambda file: _with_dictionaries(pl.scan_ipc(file.path, glob=False), file, "ipc")
    if file.start.startswith(b"\xff\xff\xff\xff"):
        return lambda file: pl.read_ipc_stream(file.path).lazy()
    return read_json if is_json(file) else None


def _with_dictionaries(frame: pl.LazyFrame, file: File, form: str) -> pl.LazyFrame:
    """Only pyarrow can tell their order, and whoever wrote a file with them most likely has it."""
    has_text = pl.Categorical in frame.collect_schema().dtypes()
    if not (has_text or form == "ipc") or importlib.util.find_spec("pyarrow") is None:
        return frame
    if form == "ipc":
        schema = ipc.open_file(memory_map(str(file.path))).schema
        names = [column.name for column in schema if arrow.is_dictionary(column)]
        from pyarrow.feather import read_table
    else:
        names = [name for name, dtype in frame.collect_schema().items() if dtype == pl.Categorical]
        from pyarrow.parquet import read_table
    return arrow.with_levels(frame, read_table(file.path, columns=names)) if names else frame


class _TypedFeed(LazyFeed):
    def __init__(self, file: File, load: Callable[[], pl.LazyFrame], options: ReadOptions) -> None:
        self._file, self.size = file, 4 * file.size
        self.context, self.as_is = context_of(options), bool(options.get("as_is"))
        with file.reading(ValueError, TypeError, AttributeError, RecursionError):
            super().__init__(load(), Origin(file.name, "row"))
            if file.start.startswith(b"PAR1") and self.size > 1 << 16:
                self.size = max(self.size, 16 * self.frame.select(pl.len()).collect().item())

    def stretches(self, size: int) -> Sequence[Stretch]:
        if not self._file.start.startswith((b"PAR1", b"ARROW1")):
            return ()
        rows = self.frame.select(pl.len()).collect().item()
        step = max(rows * size // self._file.size, 1)
        return [Stretch(start + 1, step) for start in range(0, rows, step)]

    def stamp(self) -> object:
        return self._file.stamp()
