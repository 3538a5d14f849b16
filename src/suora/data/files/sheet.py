"""The cells of one sheet of a workbook."""

import logging
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from suora.data.files.file import File
from suora.data.files.layout import Row
from suora.data.files.markup import Markup
from suora.data.values.marks import is_word

# It logs each column that is empty.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

_TIME_OF_DAY, _DAY_ZERO = "1899-12-31 ", datetime(1899, 12, 31)


class Sheet:
    """A sheet is parsed once if each column holds one type below a name. Else it is parsed as text and as numbers."""

    def __init__(self, book: fastexcel.ExcelReader, title: str, file: File) -> None:
        self._book, self.title, self.markup = book, title, Markup(file, title)
        self._typed = self._as_typed() if self.markup.corner == (0, 1) and not self.markup.merged() else None
        loaded = None if self._typed is not None else self._load("string")
        self._text = pl.DataFrame() if loaded is None else loaded.to_polars()
        self.is_visible = (loaded or self._loaded).visible == "visible"
        self.height = self._text.height if self._typed is None else self._typed.height + 1
        self.width = self._text.width if self._typed is None else self._typed.width

    def _load(self, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return self._book.load_sheet(self.title, header_row=None, skip_rows=0, dtypes=dtype)

    def _as_typed(self) -> pl.DataFrame | None:
        """Numbers are rounded on their way to text, so a column of text must hold none."""
        try:
            self._loaded = self._book.load_sheet(self.title, schema_sample_rows=None)
            frame = self._loaded.to_polars()
        except fastexcel.FastExcelError:
            return None
        is_named = all(is_word(name) and not re.search(r"^__UNNAMED__|_\d+$", name) for name in frame.columns)
        texts = (column for column in frame if column.dtype == pl.String)
        return frame if is_named and not any(text.str.contains(r"^-?\d[-\d.:e ]*$").any() for text in texts) else None

    @cached_property
    def _numbers(self) -> pl.DataFrame:
        return self._load("float").to_polars()

    @cached_property
    def _durations(self) -> pl.DataFrame:
        return self._load("duration").to_polars()

    def rows(self, lines: Sequence[int]) -> list[Row]:
        if self._typed is None:
            cells: list[Any] = self._text[np.array(lines, np.intp) - 1].rows() if len(lines) else []
        else:
            cells = [self._typed.row(line - 2) if line > 1 else self._typed.columns for line in lines]
        return [Row(line, [_shown(cell) for cell in own]) for line, own in zip(lines, cells, strict=True)]

    def column(self, field: int, first_line: int) -> pl.Series:
        if self._typed is not None and first_line > 1:
            return _plainly(self._typed.to_series(field)[first_line - 2 :])
        if self._typed is not None:
            self._typed, self._text = None, self._load("string").to_polars()
        text, numbers = (frame.to_series(field)[first_line - 1 :] for frame in (self._text, self._numbers))
        if self.markup.has_durations and text.str.contains(r"^(?:1899|190\d)-\d\d-\d\d ").any():
            days = self._durations.to_series(field)[first_line - 1 :].dt.total_milliseconds() / 86_400_000
            numbers, text = numbers.fill_null(days), text.set(days.is_not_null(), "0")
        if text.str.starts_with(_TIME_OF_DAY).any() and text.str.starts_with("1900-").any():
            days = _plainly(text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False) - _DAY_ZERO)
            numbers, text = days.fill_null(numbers), text.set(days.is_not_null(), "0")
        return _combined(text.str.strip_prefix(_TIME_OF_DAY), numbers)


def _shown(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell / timedelta(days=1)
    return "" if cell is None else str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _plainly(column: pl.Series) -> pl.Series:
    """Times of day count from 1970-01-01, as in a text file. If some pass midnight, they are durations."""
    if column.dtype.is_temporal() and column.dtype != pl.Duration:
        column = column.cast(pl.Datetime("us"))
        is_first_day = column.dt.year() == 1899
        if is_first_day.all() or not is_first_day.any():
            return column + (datetime(1970, 1, 1) - _DAY_ZERO) if is_first_day.all() else column
        column -= _DAY_ZERO
    return column.dt.total_milliseconds() / 86_400_000 if column.dtype == pl.Duration else column


def _combined(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The numbers, if there is nothing else. Otherwise text, with all the digits of the numbers in it."""
    is_number = (numbers.is_finite() & text.str.contains(r"^-?(?:0|[1-9]\d*)(?:\.\d+)?$")).fill_null(False)
    if (is_number | text.is_null()).all():
        return numbers
    in_full = numbers.cast(pl.String).str.strip_suffix(".0")
    if text.str.contains(r"^[^a-zA-Z]*\d,\d").any():
        in_full = pl.Series([None if cell is None else _without_mark(cell) for cell in in_full], dtype=pl.String)
    return in_full.zip_with(is_number, text)


def _without_mark(number: str) -> str:
    """1.25 as 125e-2, which reads the same beside text with either decimal mark."""
    digits, _, exponent = number.partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}" if fraction else number
