"""Finds the table among the first rows of a text file or a sheet: its header, and where its data start."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from suora.data.block import Origin
from suora.data.values.marks import CURRENCY, is_missing, is_value, is_word
from suora.errors import DataError, counted

_UNIT = re.compile(
    rf"[(\[].*[)\]]|\S{{0,8}}[/°%‰µμ²³^Ω]\S{{0,8}}|{CURRENCY}|(?i:units?|sec|min|hr?s?|days?|years?|deg\w*|pp[mbt]|rpm|cm|pcs)"
    r"|[kmnuM]?(?:m|g|s|[lL]|V|A|W|Wh|J|N|M|Pa|Hz|mol|bar)|hPa|K|C|F|AU|a\.u\.|mmHg|psi|lbs?|ft|in|mph|1"
)
_RULE = re.compile(r"[-=_+:|\s]{3,}")
SAMPLE = 60


class Row(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith(("#", "//", "% ")) and not is_missing(self.cells[0])

    @property
    def is_rule(self) -> bool:
        return "---" in "".join(self.cells).replace("=", "-") and _RULE.fullmatch("".join(self.cells)) is not None


@dataclass
class Body:
    """What the rows of data look like."""

    width: int
    numeric: list[int]
    """The columns that hold numbers or dates."""
    filled: list[int]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Body:
        sample = _typical(rows)
        width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
        values, words = (
            [sum(test(row.cell(j)) for row in sample) for j in range(width)] for test in (is_value, is_word)
        )
        numeric = [j for j in range(width) if values[j] and values[j] >= words[j]]
        return cls(width, numeric, [j for j in range(width) if values[j] or 2 * words[j] > len(sample)])

    def values(self, row: Row) -> int:
        return sum(is_value(row.cell(j)) for j in self.numeric)

    def words(self, row: Row) -> int:
        return sum(is_word(row.cell(j)) for j in self.numeric)

    def fits(self, row: Row) -> bool:
        is_label = row.cell(0).endswith(":") and len(row.cell(0)) > 1
        return self.values(row) > 2 * self.words(row) and not is_label

    def is_full(self, row: Row) -> bool:
        return row.filled >= max(min(2, len(self.filled)), 0.6 * len(self.filled))


def _typical(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows that are surely data: those nearer the end than a long preamble reaches."""
    plain = [row for row in rows if not row.is_comment and not row.is_rule] or list(rows)
    valued = [row for row in plain[-4 * SAMPLE :] if any(map(is_value, row.cells))] or plain
    return valued[len(valued) // 4 :][-SAMPLE:]


@dataclass
class Layout:
    columns: dict[int, str]
    """The name of each field that is a column."""
    width: int
    first_line: int
    body: Body
    header: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns.values())

    def field_of(self, name: str) -> int:
        return next(j for j, own in self.columns.items() if own == name)


def locate(all_rows: Sequence[Row], origin: Origin, header_row: int | None, may_name_rows: bool = False) -> Layout:
    rows = [row for row in all_rows if row.filled and not row.is_rule]
    below = [row for row in rows if row.line > (header_row or 0)]
    if not below:
        raise DataError(f"There are no rows of data in {origin.name}.")
    body = Body.of(below)
    header = _find_header(rows, body) if header_row is None else next((r for r in rows if r.line == header_row), None)
    if header is None and header_row:
        raise DataError(f"The header cannot be on {origin.noun} {header_row} of {origin.name}, which is empty.")
    data = (
        [row for row in rows if row.line > header.line]
        if header
        else rows[_first_data(rows, body) * (header_row is None) :]
    )
    notes = _skipped(sum(row.line < (header or data[0]).line for row in rows), origin)
    if header and len(data) > 1 and _is_units(data[0], body):
        notes.append(f"Skipped the units on {origin.noun} {data.pop(0).line} of {origin.name}.")
    if header is None:
        notes.append(f"{origin.name} has no header, so its columns are column_1, column_2 and so on.")
    names = list(_uncommented(header, body)) if header else [""] * body.width
    if may_name_rows and len(names) == body.width - 1 and len({row.cell(0) for row in data}) == len(data):
        names.insert(0, "")
    columns = {
        j: " ".join(name.split()) or f"column_{j + 1}" for j, name in enumerate(names) if name or j in body.filled
    }
    if header and names and not names[0] and 0 in columns and _counts_rows(data):
        del columns[0]
    first_line = data[0].line if data else rows[-1].line + 1
    return Layout(columns, len(names), first_line, body, header.cells if header else (), notes)


def _skipped(count: int, origin: Origin) -> list[str]:
    return [f"Skipped {counted(count, origin.noun)} above the table in {origin.name}."] if count else []


def _counts_rows(data: Sequence[Row]) -> bool:
    """Row numbers, as R and pandas write them, are not a variable."""
    labels = [row.cell(0) for row in data[:SAMPLE]]
    return all(map(str.isdecimal, labels)) and labels[:1] in (["0"], ["1"]) and len(set(labels)) == len(labels)


def _uncommented(header: Row, body: Body) -> Sequence[str]:
    if not header.is_comment or (header.cells[0] == "#" and len(header.cells) == body.width):
        return header.cells
    first = header.cells[0].lstrip("#/% ")
    return [first, *header.cells[1:]] if first else header.cells[1:]


def _first_data(rows: Sequence[Row], body: Body) -> int:
    """The start of the first run of rows that fit, unless it is a short one amid metadata."""
    runs: list[list[int]] = [[]]
    for k, row in enumerate(rows):
        if body.fits(row) and not (row.is_comment and 0 in body.numeric):
            runs[-1].append(k)
        elif runs[-1] and body.words(row) > body.values(row):
            runs.append([])
    runs = [run for run in runs if run]
    for run, later in pairwise(runs):
        is_set_apart = rows[later[0]].line - rows[run[-1]].line > later[0] - run[-1]
        is_like_data = run[0] > 0 and all(body.is_full(rows[k]) for k in (run[0] - 1, run[0])) and not is_set_apart
        if is_like_data or len(run) >= min(10, max(map(len, runs)) / 2):
            return run[0]
    return runs[-1][0] if runs else len(rows)


def _find_header(rows: Sequence[Row], body: Body) -> Row | None:
    if not body.numeric:
        return next((row for row in rows if body.is_full(row) and not row.is_comment), rows[0])
    first = _first_data(rows, body)
    above = [row for row in reversed(rows[:first]) if _could_name(row, rows[first : first + SAMPLE], body)]
    plain = [row for row in above if body.words(row) > body.values(row)] or above
    if not plain:
        return rows[first] if first < len(rows) and _is_years(rows[first], body) else None
    has_units = len(plain) > 1 and plain[0].line - plain[1].line == 1 and _is_units(plain[0], body)
    return (
        plain[1]
        if has_units and (not plain[1].is_comment or plain[1].cells[0] == "#" or plain[0].is_comment)
        else plain[0]
    )


def _could_name(row: Row, data: Sequence[Row], body: Body) -> bool:
    if row.is_comment:
        return len(_uncommented(row, body)) == body.width and body.words(row) > 0
    labels = [j for j in body.filled if j not in body.numeric and row.cell(j)]
    repeats_data = labels and all(
        any(row.cell(j) == other.cell(j) for other in data if body.fits(other)) for j in labels
    )
    is_wide_enough = body.is_full(row) or (row.filled and len(row.cells) >= body.width - 1 and not row.cell(0))
    return bool(is_wide_enough and body.words(row) and not repeats_data)


def _is_years(row: Row, body: Body) -> bool:
    """Statistics offices name their columns by year, month or quarter."""
    cells = [row.cell(j) for j in body.numeric]
    periods = [cell for cell in cells if re.fullmatch(r"(?:1[89]|20)\d\d(?:[-MQK]\d\d?)?", cell)]
    return len(set(periods)) == len(cells) > 1 and (periods in (sorted(periods), sorted(periods, reverse=True)))


def _is_units(row: Row, body: Body) -> bool:
    cells = [row.cell(j).lstrip("# ") for j in body.numeric if is_word(row.cell(j))]
    return len(cells) > body.values(row) and 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) >= len(cells)
