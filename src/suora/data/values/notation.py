"""One way to read a column of text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from suora.data.column import Kind
from suora.data.values import dates, numbers
from suora.data.values.marks import MISSING

_TRUTH = {"true": True, "false": False}


class Notation(NamedTuple):
    kind: Kind
    style: str = ""
    """The decimal mark, or how to read a spelling that has two readings."""
    grouped: bool = True
    """Whether marks between thousands are allowed."""

    def apply(self, text: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The values, and the rows that hold something else than one of them or a mark for a missing one."""
        if self.kind == "text":
            return text.str.strip_chars().str.normalize("NFC").replace("", None), pl.Series(dtype=pl.UInt32)
        values = self._quickly(text)
        if values.null_count() == text.null_count():
            return values, pl.Series(dtype=pl.UInt32)
        rows = (values.is_null() & text.is_not_null()).arg_true()
        rows = rows.filter(~is_missing(text.gather(rows)))
        if self.style in (".", ",") and len(rows):
            retried = numbers.dressed(text.gather(rows), self.style, self.grouped)
            values, rows = values.scatter(rows, retried), rows.filter(retried.is_null())
        return values, rows

    def _quickly(self, text: pl.Series) -> pl.Series:
        if self == RATIO_OF:
            return numbers.quotients(text)
        if self.kind == "number":
            return numbers.plain(text, self.style)
        if self.kind == "date":
            return dates.parse(text, self.style)
        return text.str.strip_chars().str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


TEXT, FLAG = Notation("text"), Notation("flag")
POINT, COMMA = Notation("number", "."), Notation("number", ",")
DATES = {style: Notation("date", style) for style in dates.STYLES}
DAY_FIRST = DATES["day-first"]
RATIO_OF = Notation("number", "ratio")
READ_AS = (*DATES, "ratio")


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.contains(rf"^\s*(?:{MISSING})\s*$").fill_null(True)


def without(column: pl.Series, na: Sequence[str]) -> pl.Series:
    """With null for what the user declared missing. "-999" also stands for -999.0."""
    if not na:
        return column
    codes = numbers.plain(pl.Series(na, dtype=pl.String).str.replace(",", "."), ".").drop_nulls().to_list()
    if column.dtype == pl.String:
        cell = column.str.strip_chars()
        value = numbers.plain(cell.str.replace(",", ".", literal=True).str.replace("−", "-", literal=True), ".")
        declared = cell.is_in(list(na)) | value.is_in(codes).fill_null(False)
    elif column.dtype.is_numeric():
        stored = np.array(codes, np.float32).tolist() if column.dtype == pl.Float32 else codes
        declared = column.cast(pl.Float64).is_in(stored)
    elif column.dtype in (pl.Enum, pl.Categorical):
        declared = column.cast(pl.String).is_in(list(na))
    else:
        return column
    return column.clone().scatter(declared.fill_null(False).arg_true(), None)
