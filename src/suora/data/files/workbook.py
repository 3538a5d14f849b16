"""A sheet of an xlsx, xls or ods workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import fastexcel
import numpy as np
import polars as pl

from suora.data.block import Block, Origin
from suora.data.files.extras import observations
from suora.data.files.file import File
from suora.data.files.layout import Row, locate
from suora.data.files.options import ReadOptions, missing_values
from suora.data.stream import Feed
from suora.data.values.marks import decimal_shown
from suora.data.values.verdict import Context
from suora.errors import DataError, listing, quoted, suggestion
from suora.limits import WORKBOOK_BYTES, WORKBOOK_CELLS

CAREFUL_ROWS = 2000
"""So many rows at each end are searched for titles, totals and footnotes."""


class WorkbookFeed(Feed):
    size = 0

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._origin, self.name = Origin(file.name, "row"), file.name
        with file.reading(fastexcel.FastExcelError, zipfile.BadZipFile):
            _require_modest(file)
            book = fastexcel.read_excel(file.path.read_bytes())
            sheet, self._text = _choose(book, options.get("sheet"), file.name)
            # Numbers are rounded on their way to text, so they are also taken as they are.
            self._numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
        height = self._text.height
        head = self._rows(0, height if height <= 2 * CAREFUL_ROWS else CAREFUL_ROWS)
        self._layout = layout = locate(head, self._origin, options.get("header_row"))
        self.names = layout.names
        is_all = len(head) == height
        looked_at = head[layout.first_line - 1 :] if is_all else self._rows(height - CAREFUL_ROWS, height)
        kept, notes = observations(looked_at, layout, self._origin, True, is_all)
        lines = np.arange(layout.first_line, looked_at[0].line if looked_at else 0)
        self._lines = np.concatenate([lines, [row.line for row in kept]]).astype(np.intp)
        others = [quoted(name) for name in book.sheet_names if name != sheet]
        chosen = [f"Read sheet {quoted(sheet)}; {file.name} also has {listing(others)}."] * bool(
            others and options.get("sheet") is None
        )
        self.notes = [*chosen, *layout.notes, *notes]
        typed = self._numbers.head(len(head)).rows()
        shown = cache(
            lambda: decimal_shown(
                c
                for row in kept[:300]
                if row.line <= len(typed)
                for c, value in zip(row.cells, typed[row.line - 1], strict=True)
                if value is None
            )
        )
        self.context = Context(options.get("decimal"), options.get("dayfirst"), None, shown, missing_values(options))

    def _rows(self, start: int, stop: int) -> list[Row]:
        cells = self._text[start:stop].select(pl.all().str.strip_chars().fill_null("")).rows()
        return [Row(line, list(row)) for line, row in enumerate(cells, start + 1)]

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
        return in_full.zip_with(is_number, text.str.replace(r"^1899-12-31 ", ""))


def _without_mark(number: str) -> str:
    """1.25 as 125e-2, which reads the same beside text with either decimal mark."""
    digits, _, exponent = number.partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}" if fraction else number


def _choose(book: fastexcel.ExcelReader, wanted: str | int | None, name: str) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, by name or number, or else the first that holds a table."""
    sheets = book.sheet_names
    if wanted is not None:
        numbered = {str(k): sheet for k, sheet in enumerate(sheets, 1)} | {sheet.casefold(): sheet for sheet in sheets}
        if str(wanted).casefold() not in numbered:
            raise DataError(f"{name} has no sheet {quoted(wanted)}. {suggestion(str(wanted), sheets, 'sheets')}")
        sheets = [numbered[str(wanted).casefold()]]
    found = []
    for title in sheets:
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.width and (sheet.visible == "visible" or wanted is not None):
            found.append((title, sheet.to_polars()))
            with_digits = found[-1][1].head(CAREFUL_ROWS).select(pl.all().str.contains(r"^\W*\d").sum())
            if sheet.width > 1 and max(with_digits.row(0)) > 2:
                return found[-1]
    if not found:
        raise DataError(f"There are no rows of data in {name}.")
    return found[0]


def _require_modest(file: File) -> None:
    if not file.start.startswith(b"PK"):
        return
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
            raise DataError(f"{file.name} unpacks to over {WORKBOOK_BYTES >> 30} GB. Save the table as CSV or Parquet.")
        for member in archive.namelist():
            with archive.open(member) as content:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', content.read(4096))
            if (
                corner
                and int(corner[2]) * sum((c - 64) * 26**k for k, c in enumerate(corner[1][::-1])) > WORKBOOK_CELLS
            ):
                raise DataError(f"A sheet of {file.name} spans over {WORKBOOK_CELLS:,} cells. Save the table as CSV.")
