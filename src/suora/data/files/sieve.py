"""Which lines below the header are rows. Every line is, unless one of these rules says otherwise.

`suspects` picks, by expressions over whole columns, the few lines that a rule could apply to.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from suora.core.types import Index
from suora.data.block import Origin
from suora.data.files.layout import Layout, Row
from suora.data.files.quoting import GAPS, SPACES
from suora.data.files.slab import Slab
from suora.data.source import Keeping
from suora.data.summaries.words import word_in
from suora.data.values.marks import is_value, is_word
from suora.errors import DataError
from suora.messages import Message, Option
from suora.wording import counted

type Sort = Literal["row", "empty", "comment", "header", "remark"]

_SOURCE = r"(?i)^\s*(?:©|(?:source|note|copyright|lähde|kilde|källa|quelle|fuente)s?\s*:)"
_LIKE_VALUE = r"^\W{0,4}\d"
PROSE_WORDS = 4
_SKIPPED = {"comment": "the comments on", "header": "the header again on", "remark": "the text on"}


def suspects(slab: Slab, layout: Layout) -> Index:
    """The lines that are ragged, start oddly, or have under two numbers."""
    body, first = layout.body, slab.columns[0]
    masks = [] if slab.widths is None else [slab.widths != layout.fields]
    numeric = [column for j, column in slab.columns.items() if j in body.numeric]
    needed = min(len(numeric), 2)
    if sum(column.dtype != pl.String and not column.has_nulls() for column in numeric) < needed:
        masks.append(np.asarray(sum(map(_has_value, numeric)) < needed))
    if first.dtype == pl.String:
        is_header = first.str.strip_chars().is_in([cells[0] for cells in layout.headers if cells[0]])
        starts_oddly = first.str.contains(rf"{_SOURCE}|^\s*(?:#|//|[-=]{{3}})") | is_header
        masks.append(starts_oddly.fill_null(not numeric).to_numpy())
    masks += [column.is_not_null().to_numpy() for j, column in slab.columns.items() if j > layout.last]
    return np.flatnonzero(np.logical_or.reduce(masks)) if masks else np.empty(0, np.intp)


def _has_value(column: pl.Series) -> Any:
    found = column.str.contains(_LIKE_VALUE).fill_null(False) if column.dtype == pl.String else column.is_not_null()
    return found.to_numpy().astype(np.int32)


class Sieve:
    """For one pass. The `ignored` lines are those that the user left out, which no rule looks at."""

    def __init__(self, layout: Layout, origin: Origin, separator: str | None, ignored: Index, keeps: Keeping) -> None:
        self._layout, self._body, self._origin, self._separator = layout, layout.body, origin, separator
        self._ignored, self._keeps = ignored, keeps
        self._lines: dict[str, list[int]] = {sort: [] for sort in (*_SKIPPED, "short", "footer")}
        self._gap = self._title = -1
        """The last line of the latest gap, which lines without values prolong, and the latest remark."""
        self._ending: list[Row] = []
        """The line that ended the table, and the header of what follows."""
        self.second_table: int | None = None

    def others(self, slab: Slab, suspected: Index) -> list[int]:
        """The lines of a slab that are not rows, by their place in it."""
        if len(self._ignored):
            suspected = suspected[~np.isin(slab.line_numbers[suspected], self._ignored)]
        others: list[int] = []
        for k, row in _each(slab, suspected if not self._ending else suspected[:0]):
            sort = self._sort(row)
            if self._ends_table(row, sort):
                return others + self._footer(slab, k)
            if sort == "row":
                self._require_width(row, slab.is_cut_off and k == slab.size - 1)
            else:
                others.append(k)
                self._lines.get(sort, []).append(row.line)
        return self._footer(slab, 0) if self._ending else others

    def _sort(self, row: Row) -> Sort:
        is_full = len(row.cells) >= self._layout.width
        if not row.filled:
            return "row" if is_full and self._keeps == "new rows" else "empty"
        if self._keeps == "as is":
            return "row"
        if row.is_rule and not (self._keeps == "new rows" and self._layout.width == 1):
            return "empty"
        if any(_alike(row.cells, cells) for cells in self._layout.headers):
            return "header"
        if row.is_comment and not (is_full and len(row.cells) <= self._body.width and 0 not in self._body.numeric):
            return "comment"
        return "remark" if self._keeps == "observations" and self._is_remark(row) else "row"

    def _is_remark(self, row: Row) -> bool:
        """A line that names a source; or words alone, which are a sentence or stand where a label would not."""
        field, lead = next((j, cell) for j, cell in enumerate(row.cells) if cell)
        if not self._body.numeric or len(self._layout.columns) < 2 or not is_word(lead):
            return False
        if re.match(_SOURCE, lead) or (lead.endswith(":") and self._gap == row.line - 1):
            return self._body.values(row) < 2
        is_ragged = len(row.cells) < self._layout.width
        if self._separator == SPACES and not any(map(is_value, row.cells)):
            return len(row.cells) != self._body.width
        is_no_label = field in self._body.numeric or len(lead.split()) >= PROSE_WORDS
        return row.filled == 1 and (is_ragged or (field <= self._body.filled[0] and is_no_label))

    def _ends_table(self, row: Row, sort: Sort) -> bool:
        """A gap and then words end a table, and so does the header again below other words."""
        follows_gap = self._gap == row.line - 1
        has_values = sort == "row" and self._body.values(row) > 0
        follows_title = self._title == row.line - 1
        if sort == "empty" or (follows_gap and not has_values):
            self._gap = row.line
        if sort == "remark":
            self._title = row.line
        if self._keeps != "observations" or has_values:
            return False
        if sort == "header":
            return follows_gap or follows_title
        return follows_gap and (sort == "remark" or (sort == "row" and self._body.words(row) > 0))

    def _footer(self, slab: Slab, start: int) -> list[int]:
        """All lines from here on. If one could be an observation, they are a second table."""
        rest = np.arange(start, slab.size)
        rest = rest[~np.isin(slab.line_numbers[rest], self._ignored)]
        for _, row in _each(slab, rest if self.second_table is None else rest[:0]):
            if self._could_be_observed(row):
                self.second_table = row.line
                break
            if row.filled:
                self._ending = [*self._ending[:1], row] if self._ending else [row, row]
                self._lines["footer"].append(row.line)
        return rest.tolist()

    def _could_be_observed(self, row: Row) -> bool:
        lead = next(filter(None, row.cells), "")
        is_labelled = lead.endswith(":") or row.is_comment or re.match(_SOURCE, lead) or word_in(lead)
        return bool(self._ending) and not is_labelled and self._body.values(row) >= min(len(self._body.numeric), 2)

    def second_table_error(self, last_line: int) -> DataError:
        (first, header), noun = self._ending, self._origin.noun
        between = self._lines["footer"]
        parts: list[str | Option] = [
            f"A second table seems to start on {noun} {first.line} of {self._origin.name}. Pass ",
            Option("exclude_lines", range(first.line, last_line + 1)),
            " for the first table alone, ",
        ]
        if header.filled > 1:
            parts += [Option("header_row", header.line), " for the second, "]
        if header.filled > 1 and not any(_alike(header.cells, cells) for cells in self._layout.headers):
            return DataError(*parts, "or save each in a file of its own.")
        return DataError(*parts, "or ", Option("exclude_lines", between), " to read them as one.")

    def _require_width(self, row: Row, is_cut_off: bool) -> None:
        layout, count = self._layout, len(row.cells)
        place, named = f"{self._origin.noun} {row.line} of {self._origin.name}", layout.last + 1
        # Between commas, a number or an empty field past the last column may be half of a number with a decimal comma.
        has_more = count > max(layout.width, self._body.width)
        may_be_split = self._separator == "," and (is_value(row.cell(named)) or has_more)
        if self._separator and (any(row.cells[layout.width :]) or may_be_split):
            cause = " Is there a decimal comma, or a comma in text without quotes?" * (self._separator == ",")
            raise DataError(
                f"There are {count} fields on {place}, but the table has {named} columns.{cause} Correct the line, "
                "leave it out with ", Option("exclude_lines", [row.line]),
                ", or name the layout with ", Option("sep"), " and ", Option("header_row"), ".",
            )  # fmt: skip
        if count < named and (self._separator in (SPACES, GAPS) or (is_cut_off and not self._lines["short"])):
            cause = "The file seems cut off." if is_cut_off else "Write NA for a missing value."
            raise DataError(f"Only {count} of {named} fields are on {place}. {cause}")
        if count < named:
            self._lines["short"].append(row.line)

    def notes(self) -> list[Message]:
        origin, lines = self._origin, self._lines
        said = [f"Skipped {what} {origin.naming(lines[sort])}." for sort, what in _SKIPPED.items() if lines[sort]]
        if lines["footer"]:
            said.append(f"Skipped {counted(len(lines['footer']), origin.noun)} below the table in {origin.name}.")
        if lines["short"]:
            said.append(f"The last fields are lacking on {origin.naming(lines['short'])}, and were taken as missing.")
        return list(map(Message, said))


def _each(slab: Slab, which: Index) -> Iterator[tuple[int, Row]]:
    for start in range(0, len(which), 4096):
        some = which[start : start + 4096]
        yield from zip(some.tolist(), slab.rows(some), strict=True)


def _alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return list(filter(None, first)) == list(filter(None, second))
