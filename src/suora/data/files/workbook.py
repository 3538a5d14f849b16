"""A sheet of an xlsx, xls or ods workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

import fastexcel
import numpy as np
import polars as pl

from suora.core.types import Index, Mask, Vector
from suora.data.block import Block, Origin
from suora.data.files.extras import observations
from suora.data.files.file import File
from suora.data.files.layout import Row, locate, mentions
from suora.data.files.options import ReadOptions, missing_values
from suora.data.files.totals import TOTAL
from suora.data.stream import Feed
from suora.data.values.choice import Context
from suora.data.values.marks import decimal_shown, is_value
from suora.data.values.notation import Notation
from suora.errors import DataError
from suora.limits import WORKBOOK_BYTES, WORKBOOK_CELLS
from suora.messages import Message, Option
from suora.wording import listing, quoted, suggestion

PIECE = 500


class WorkbookFeed(Feed):
    size = 0

    def __init__(self, file: File, options: ReadOptions, hint: str) -> None:
        self._origin, self.name = Origin(file.name, "row"), file.name
        with file.reading(fastexcel.FastExcelError, zipfile.BadZipFile):
            _require_modest(file)
            book = fastexcel.read_excel(file.path.read_bytes())
            sheet = _choose(book, options.get("sheet"), file.name, hint)
            self._text = sheet.to_polars()
            # Numbers are rounded on their way to text, so they are also taken as they are.
            self._numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float").to_polars()
        head = _rows(self._text, 0, PIECE + (options.get("header_row") or 0))
        self._layout = layout = locate(head, self._origin, options.get("header_row"), hint)
        self.names, (self._lines, notes) = layout.names, self._observations()
        self.notes = [*layout.notes, *notes]
        if options.get("sheet") is None and (
            others := [quoted(name) for name in book.sheet_names if name != sheet.name]
        ):
            self.notes.insert(
                0,
                Message(
                    f"Read sheet {quoted(sheet.name)}; {file.name} also has {listing(others)}, for ",
                    Option("sheet"),
                    ".",
                ),
            )
        shown = cache(
            lambda: decimal_shown(cell for row in head[layout.first_line - 1 :] for cell in self._untyped(row))
        )
        self.context = Context(options.get("decimal"), options.get("dayfirst"), None, shown, missing_values(options))

    def _observations(self) -> tuple[Index, list[str]]:
        """The first and last rows are looked at one by one, and between them only pieces that are not all data."""
        first, height = self._layout.first_line - 1, self._text.height
        edges = [first, *range(first + PIECE, height - PIECE, PIECE), height] if height > 4 * PIECE else [first, height]
        is_odd, lines, notes = self._odd_rows() if len(edges) > 2 else np.ones(height, bool), [], []
        for start, stop in pairwise(edges):
            if start == first or stop == height or is_odd[start:stop].any():
                sums = self._sums if len(edges) > 2 else None
                kept, said = observations(
                    _rows(self._text, start, stop), self._layout, self._origin, start == first, stop == height, sums
                )
                lines.append(np.array([row.line for row in kept], np.intp))
                notes += said
            else:
                lines.append(np.arange(start + 1, stop + 1))
        return np.concatenate(lines), [*notes[:3], *notes[3:][-2:]]

    def _odd_rows(self) -> Mask:
        lead = self._text.to_series(self._layout.body.filled[0])
        odd = (
            lead.is_null()
            | lead.is_in([cell for cells in self._layout.headers for cell in cells])
            | lead.str.starts_with("#")
        )
        for j in self._layout.body.filled:
            if self._numbers.to_series(j).has_nulls():
                odd |= self._text.to_series(j).str.contains(TOTAL.pattern).fill_null(False)
        return odd.to_numpy()

    def _sums(self, _: Notation) -> Vector:
        below = self._numbers[self._layout.first_line - 1 :]
        return np.array([below.to_series(j).sum() for j in self._layout.body.numeric], float)

    def _untyped(self, row: Row) -> list[str]:
        return [cell for cell, number in zip(row.cells, self._numbers.row(row.line - 1), strict=True) if number is None]

    def stamp(self) -> object:
        return "in memory"

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        if len(self._lines):
            columns = {name: self._column(self._layout.field_of(name)).alias(name) for name in names}
            yield Block(dict(columns), len(self._lines), 0, self._lines, self._origin)

    def _column(self, field: int) -> pl.Series:
        text, numbers = (frame.to_series(field).gather(self._lines - 1) for frame in (self._text, self._numbers))
        is_number = numbers.is_finite().fill_null(False) & text.str.contains(r"^-?(?:0|[1-9]\d*)(?:\.\d+)?$").fill_null(
            False
        )
        if (is_number | text.is_null()).all():
            return numbers
        in_full = numbers.cast(pl.String).str.strip_suffix(".0")
        if text.str.contains(r"^[^a-zA-Z]*\d,\d").any():
            in_full = pl.Series([None if cell is None else _without_mark(cell) for cell in in_full], dtype=pl.String)
        if not text.str.starts_with("1900-").any():
            text = text.str.replace(r"^1899-12-31 ", "")  # The day that Excel gives to a time of day.
        return in_full.zip_with(is_number, text)


def _without_mark(number: str) -> str:
    """1.25 as 125e-2, which reads the same beside text with either decimal mark."""
    digits, _, exponent = number.partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}" if fraction else number


def _rows(text: pl.DataFrame, start: int, stop: int) -> list[Row]:
    return [
        Row(line, [(cell or "").strip() for cell in row]) for line, row in enumerate(text[start:stop].rows(), start + 1)
    ]


def _choose(book: fastexcel.ExcelReader, wanted: str | int | None, name: str, hint: str) -> fastexcel.ExcelSheet:
    """The sheet asked for by name or number; else the first with the user's columns, or failing that with numbers."""
    titles = book.sheet_names
    if wanted is not None:
        numbered = {str(k): title for k, title in enumerate(titles, 1)} | {title.casefold(): title for title in titles}
        if str(wanted).casefold() not in numbered:
            raise DataError(f"{name} has no sheet {quoted(wanted)}. {suggestion(str(wanted), titles, 'sheets')}")
        titles = [numbered[str(wanted).casefold()]]
    found = []
    for title in titles:
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.width and (sheet.visible == "visible" or wanted is not None):
            head = _rows(sheet.to_polars(), 0, 100) if len(titles) > 1 else []
            has_numbers = sum(any(map(is_value, row.cells)) and row.filled > 1 for row in head) > 2
            if has_numbers and (not hint or any(mentions(row, hint) > 1 for row in head)):
                return sheet
            found.append((has_numbers, sheet))
    if not found:
        raise DataError(f"There are no rows of data in {name}.")
    return max(found, key=lambda pair: pair[0])[1]


def _require_modest(file: File) -> None:
    if not file.start.startswith(b"PK"):
        return
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
            raise DataError(f"{file.name} unpacks to over {WORKBOOK_BYTES >> 30} GB. Save the table as CSV or Parquet.")
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise DataError(f"{file.name} is a zip archive, not a workbook. Unpack it first.")
        for member in archive.namelist():
            with archive.open(member) as content:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', content.read(4096))
            if (
                corner
                and int(corner[2]) * sum((c - 64) * 26**k for k, c in enumerate(corner[1][::-1])) > WORKBOOK_CELLS
            ):
                raise DataError(f"A sheet of {file.name} spans over {WORKBOOK_CELLS:,} cells. Save the table as CSV.")
