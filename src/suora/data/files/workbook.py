"""The table in an xlsx, xls or ods workbook."""

import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

import fastexcel
import numpy as np
import polars as pl

from suora.core.types import Index
from suora.data.block import Block, Origin
from suora.data.files.file import File
from suora.data.files.layout import Row, locate, mentions, plain_layout
from suora.data.files.sheet import Sheet
from suora.data.files.slab import Slab
from suora.data.files.table import TableFeed
from suora.data.options import ReadOptions
from suora.data.settling import context_of
from suora.data.values.marks import is_value
from suora.errors import DataError
from suora.messages import Message, Option
from suora.wording import listing, quoted, suggestion

HEAD_ROWS = 500


class WorkbookFeed(TableFeed):
    size = 0

    def __init__(self, file: File, options: ReadOptions, hint: str) -> None:
        self.origin, self.name, self.as_is = Origin(file.name, "row"), file.name, bool(options.get("as_is"))
        self._file = file
        with self._reading():
            book = fastexcel.read_excel(file.path.read_bytes())
            self._sheet = sheet = _choose(book, options.get("sheet"), file, hint)
        header_row = options.get("header_row")
        plain = plain_layout(_head(sheet, 20), hint) if header_row in (None, 1) else None
        self.layout = plain or locate(_head(sheet, HEAD_ROWS + (header_row or 0)), self.origin, options, hint)
        self._merged = [span for span in sheet.markup.merged() if span.last_row > span.row >= self.layout.first_line]
        self.stated_summaries = [row for row in sheet.markup.summarising_rows() if row >= self.layout.first_line]
        self._name_from_above()
        self.sheets = book.sheet_names
        others = [quoted(title) for title in book.sheet_names if title != sheet.title]
        self.opening_notes = list(self._remarks(others if options.get("sheet") is None else []))
        self.context = context_of(options)._replace(shows_point=lambda: True, bare_na=not self.as_is)

    def _reading(self) -> AbstractContextManager[None]:
        return self._file.reading(fastexcel.FastExcelError, zipfile.BadZipFile, KeyError, SyntaxError, StopIteration)

    def _name_from_above(self) -> None:
        """In a header of two rows, a name that is merged downward stands in the upper one."""
        markup, columns = self._sheet.markup, self.layout.columns
        for span in markup.merged():
            field = span.field - markup.leftmost
            if span.row < span.last_row < self.layout.first_line and columns.get(field) == f"column_{field + 1}":
                columns[field] = " ".join(self._sheet.rows([span.row])[0].cell(field).split()) or columns[field]

    def _remarks(self, other_sheets: Sequence[str]) -> Iterator[Message]:
        if other_sheets:
            read = f"Read sheet {quoted(self._sheet.title)}; {self.name} also has {listing(other_sheets)}. "
            yield Message(read, "Choose with ", Option("sheet"), ".")
        if self._merged:
            rows = self.origin.naming(sorted({span.row for span in self._merged}))
            yield Message(f"Cells that are merged downward from {rows} gave their value to each of their rows.")
        if hidden := [row for row in self._sheet.markup.hidden_rows() if row >= self.layout.first_line]:
            read = f"Read the hidden {self.origin.naming(hidden)} like the others. To leave them out, pass "
            yield Message(read, Option("exclude_lines", hidden if len(hidden) <= 20 else None), ".")

    def stamp(self) -> object:
        return "in memory"

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        used = {self.layout.field_of(name): name for name in names if name in self.wanted.used or self.wanted.interpret}
        markup = self._sheet.markup
        for field, row in markup.uncalculated():
            name = used.get(field - markup.leftmost)
            if name is not None and row >= self.layout.first_line and row not in self.wanted.ignored_lines:
                raise DataError(
                    f"Column {quoted(name)} has a formula on {self.origin.naming([row])} that "
                    "was never calculated. Open the workbook in a spreadsheet program, and save it."
                )
        return super().blocks(names, marks)

    def slabs(self, fields: Collection[int], marks: Mapping[int, str]) -> Iterator[Slab]:
        first = self.layout.first_line
        with self._reading():
            columns = {j: self._unmerged(self._sheet.column(j, first), j) for j in fields}
        yield _SheetSlab(self._sheet, columns, first)

    def _unmerged(self, column: pl.Series, field: int) -> pl.Series:
        source, first = np.arange(len(column)), self.layout.first_line
        for span in self._merged:
            if span.field - self._sheet.markup.leftmost == field:
                source[span.row - first : span.last_row - first + 1] = span.row - first
        return column.gather(source) if self._merged else column


class _SheetSlab(Slab):
    def __init__(self, sheet: Sheet, columns: dict[int, pl.Series], first_line: int) -> None:
        self._sheet, self.columns, self.lines, self.size = sheet, columns, first_line, len(columns[0])

    def rows(self, which: Index) -> list[Row]:
        return self._sheet.rows(self.line_numbers[which].tolist())


def _head(sheet: Sheet, rows: int) -> list[Row]:
    return sheet.rows(range(1, min(rows, sheet.height) + 1))


def _choose(book: fastexcel.ExcelReader, wanted: str | int | None, file: File, hint: str) -> Sheet:
    """The sheet asked for by name or number; else the first with the user's columns, or failing that with numbers."""
    titles = book.sheet_names
    if wanted is not None:
        numbered = {str(k): title for k, title in enumerate(titles, 1)} | {title.casefold(): title for title in titles}
        if str(wanted).casefold() not in numbered:
            raise DataError(f"{file.name} has no sheet {quoted(wanted)}. {suggestion(str(wanted), titles, 'sheets')}")
        titles = [numbered[str(wanted).casefold()]]
    found = []
    for title in titles:
        sheet = Sheet(book, title, file)
        if sheet.height and sheet.width and (sheet.is_visible or wanted is not None):
            head = _head(sheet, 100) if len(titles) > 1 else []
            has_numbers = sum(any(map(is_value, row.cells)) and row.filled > 1 for row in head) > 2
            if has_numbers and (not hint or any(mentions(row, hint) > 1 for row in head)):
                return sheet
            found.append((has_numbers, sheet))
    if not found:
        raise DataError(f"There are no rows of data in {file.name}.")
    return max(found, key=lambda pair: pair[0])[1]
