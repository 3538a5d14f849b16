"""Finds the table among the first rows of a text file or a sheet: its header, and where its data start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from suora.data.block import Origin
from suora.data.options import ReadOptions
from suora.data.values.marks import CURRENCY, count_sorts, decimal_shown, is_missing, is_value, is_word, rough_numbers
from suora.errors import DataError
from suora.limits import COLUMNS
from suora.messages import Message
from suora.wording import counted

_UNIT = re.compile(
    rf"[(\[].*[)\]]|\S{{0,8}}[/°%‰µμ²³^Ω]\S{{0,8}}|{CURRENCY}|(?i:units?|sec|min|hr?s?|days?|years?|deg\w*|pp[mbt]|rpm|cm|pcs)"
    r"|[kmnuM]?(?:m|g|s|[lL]|V|A|W|Wh|J|N|M|Pa|Hz|mol|bar)|hPa|K|C|F|AU|a\.u\.|mmHg|psi|lbs?|ft|in|mph|1"
)
_UNMEASURED = re.compile(r"(?i)n\.?[dq]\.?|[<b]?\s?(?:dl|lo[dq]|ql)|trace|none|error|overflow|<.*|\d+[.,]\d+\w+")
_RULE = re.compile(r"[-=_+:|\s]{3,}")
TYPICAL_ROWS = 40
type RowNames = Literal["possible", "quoted"] | None
"""Whether the first field may be a row's name; it is "quoted" if it is so and the numbers after it are not."""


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
        return (self.cell(0).startswith(("#", "//")) or self.cell(0) == "%") and not is_missing(self.cells[0])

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
    sample: Sequence[Row]
    columns: Sequence[tuple[str, ...]]
    """Of the sample."""
    has_strays: bool
    """Whether it has a word in a column of numbers."""

    @classmethod
    def of(cls, sample: Sequence[Row]) -> Body:
        width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
        columns = list(zip_longest(*(row.cells for row in sample), fillvalue=""))
        counts = list(enumerate(map(count_sorts, columns[:width])))
        numeric = [j for j, (values, words) in counts if values and values >= words]
        filled = [j for j, (values, words) in counts if values or words]
        return cls(width, numeric, filled, sample, columns, any(counts[j][1][1] for j in numeric))

    def cells(self, field: int) -> tuple[str, ...]:
        return self.columns[field] if field < len(self.columns) else ()

    @cached_property
    def decimal_mark(self) -> str:
        """A first guess, which is only used to look for summaries."""
        commas = [cell for j in self.numeric for cell in self.cells(j) if "," in cell]
        return "," if commas and decimal_shown(commas) == "," else "."

    def numbers(self, field: int) -> list[float]:
        return rough_numbers(self.cells(field), self.decimal_mark)

    def values(self, row: Row) -> int:
        return sum(is_value(row.cell(j)) for j in self.numeric)

    def words(self, row: Row) -> int:
        return sum(is_word(row.cell(j)) for j in self.numeric)

    def fits(self, row: Row) -> bool:
        values = self.values(row)
        is_setting = row.cell(0).endswith(":") and len(row.cell(0)) > 1 and values < 2
        return values > self.words(row) and not is_setting

    def is_full(self, row: Row) -> bool:
        return row.filled >= max(min(2, len(self.filled)), len(self.filled) / 2)


def _typical(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows that are surely data: those nearer the end than a long preamble reaches."""
    last = rows[-2 * TYPICAL_ROWS :]
    valued = [row for row in last if any(map(is_value, row.cells))] or list(last)
    valued = [row for row in valued if not row.is_comment] or valued
    return valued[len(valued) // 4 :][-TYPICAL_ROWS:]


@dataclass
class Layout:
    columns: dict[int, str]
    """The name of each field that is a column."""
    width: int
    first_line: int
    body: Body
    headers: Sequence[Sequence[str]] = ()
    """The cells of the header and of the rows of units, which may come again further down."""
    notes: list[Message] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns.values())

    @property
    def last(self) -> int:
        """The field of the last column."""
        return max(self.columns, default=0)

    @property
    def fields(self) -> int:
        """How many a line should have."""
        return max(self.body.width, self.last + 1)

    @property
    def unnamed(self) -> range:
        """The fields after it, which should be empty."""
        return range(self.last + 1, self.fields)

    def field_of(self, name: str) -> int:
        return next(j for j, own in self.columns.items() if own == name)


def plain_layout(rows: Sequence[Row], hint: str) -> Layout | None:
    """If the first line is all names, and those after it are rows of its width with no word among their numbers."""
    header, *data = rows or [Row(1, [])]
    names = header.cells
    if not data or not all(map(is_word, names)) or header.is_comment or len(names) > COLUMNS:
        return None
    if any(len(row.cells) != len(names) for row in data) or (hint and not mentions(header, hint)):
        return None
    body = Body.of(data)
    if not body.numeric or body.has_strays or _numbers_columns(data[0]):
        return None
    return Layout(dict(enumerate(" ".join(name.split()) for name in names)), len(names), header.line + 1, body, [names])


def locate(
    all_rows: Sequence[Row], origin: Origin, options: ReadOptions, hint: str, row_names: RowNames = None
) -> Layout:
    """`hint` is the text in which the user named some columns."""
    if max((len(row.cells) for row in all_rows), default=0) > COLUMNS:
        raise DataError(f"{origin.name} has over {COLUMNS:,} columns. Are its rows and columns swapped?")
    rows, header_row = [row for row in all_rows if row.filled and not row.is_rule], options.get("header_row")
    header = _choose_header(rows, hint) if header_row is None else next((r for r in rows if r.line == header_row), None)
    if header is None and header_row:
        raise DataError(f"The header cannot be on {origin.noun} {header_row} of {origin.name}, which is empty.")
    data = [row for row in rows if header is None or row.line > header.line]
    if not data:
        raise DataError(f"There are no rows of data in {origin.name}.")
    body = Body.of(_typical(_first_table(data) if header else data))
    if header is None:
        start = 0 if header_row == 0 else _first_data(data, body) % len(data)
        return _without_header(data[start:], rows, body, origin)

    headers, notes = [header], _skipped(sum(row.line < header.line for row in rows), origin)
    while len(data) > 1 and len(headers) < 4 and _is_subheader(data[0], body) and not options.get("as_is"):
        headers.append(data.pop(0))
        notes.append(Message(f"Skipped the units on {origin.naming([headers[-1].line])}."))
    line_breaks = sum(cell.count("\n") for cell in headers[-1].cells) if origin.noun == "line" else 0
    columns, width = _named_columns(_uncommented(header, body, hint), data, row_names)
    return Layout(columns, width, headers[-1].line + line_breaks + 1, body, [row.cells for row in headers], notes)


def _named_columns(names: Sequence[str], data: Sequence[Row], row_names: RowNames) -> tuple[dict[int, str], int]:
    """The name of each field that is a column, and the number of fields. Names or numbers of rows are no column."""
    has_row_names = row_names is not None and _has_row_names(names, data, row_names == "quoted")
    if has_row_names:
        names = ["", *names]
    fields = [j for j, name in enumerate(names) if name or _is_column(j, data)]
    columns = {j: " ".join(names[j].split()) or f"column_{j + 1}" for j in fields}
    if has_row_names or (names and not names[0] and _counts_rows(data, row_names is not None)):
        columns.pop(0, None)
    return columns, len(names)


def _without_header(data: Sequence[Row], rows: Sequence[Row], body: Body, origin: Origin) -> Layout:
    nameless = Message(f"{origin.name} has no header, so its columns are column_1, column_2 and so on.")
    notes = [*_skipped(len(rows) - len(data), origin), nameless]
    return Layout({j: f"column_{j + 1}" for j in body.filled}, body.width, data[0].line, body, (), notes)


def _first_table(data: Sequence[Row]) -> Sequence[Row]:
    """The rows before the first gap that has words after it, if they are a few."""
    for k, (row, later) in enumerate(pairwise(data), 1):
        if k > 2 and later.line > row.line + 1 and not any(map(is_value, later.cells)):
            return data[:k]
    return data


def _is_column(field: int, data: Sequence[Row]) -> bool:
    """One without a name is filled in most rows."""
    return 2 * sum(bool(row.cell(field)) for row in data[:TYPICAL_ROWS]) >= len(data[:TYPICAL_ROWS])


def _has_row_names(names: Sequence[str], data: Sequence[Row], are_quoted: bool) -> bool:
    """As R writes them: each row has one field more than the header, and starts with its own label or number."""
    rows = [row for row in data if not row.is_comment]
    if not all(len(row.cells) == len(names) + 1 for row in rows) or not any(row.cells[-1] for row in rows):
        return False
    labels = [row.cells[0] for row in rows]
    ends_in_words = all(is_word(row.cells[-1]) for row in rows)
    are_row_numbers = _counts_rows(rows, from_anywhere=True) and (labels[0] in "01" or not ends_in_words)
    is_first_a_variable = all(map(is_value, labels)) and not are_row_numbers
    return len(set(labels)) == len(labels) and (are_quoted or not is_first_a_variable)


def mentions(row: Row | None, hint: str) -> int:
    """How many of a row's cells the hint has as names."""
    cells = {cell.lstrip("# ").casefold() for cell in (row.cells if row else ())} - {""}
    text = hint.casefold()
    named = (cell for cell in cells if cell in text and re.search(rf"(?<![\w.]){re.escape(cell)}(?![\w.(])", text))
    return sum(
        f"`{cell}`" in text or cell.isidentifier() or (is_word(cell) and cell.replace(".", "").isalnum())
        for cell in named
    )


def _choose_header(rows: Sequence[Row], hint: str) -> Row | None:
    """The row that the layout points to, unless another one has more of the names that the user gave."""
    found = _find_header(rows, Body.of(_typical(rows))) if rows else None
    if not rows or not hint or (in_found := mentions(found, hint)) > 1:
        return found
    best = max(rows[:500], key=lambda row: mentions(row, hint) * (row.filled > 1))
    in_best = mentions(best, hint)
    # One name may be chance, unless the formula ends in "." and so needs no more, or the row adjoins the other.
    if in_best > in_found and (in_best > 1 or hint.endswith(".") or _is_just_above(best, found)):
        return best
    is_data = found and "column_" in hint and all(found.cells) and not any(map(is_word, found.cells))
    return None if is_data else found


def _is_subheader(row: Row, body: Body) -> bool:
    """Units or descriptions: words over the numbers, other than those for a value too small to measure."""
    if _numbers_columns(row):
        return True
    cells = [row.cell(j) for j in body.numeric]
    words = list(filter(is_word, cells))
    # "1" is the unit of a pure number.
    has_values = any(cell != "1" and is_value(cell) for cell in cells)
    if not words or has_values or row.is_comment or any(map(_UNMEASURED.fullmatch, words)):
        return False
    return len(words) > 1 or _is_units(row, body)


def _numbers_columns(row: Row) -> bool:
    """(1), (2), (3), as in printed tables."""
    cells = list(filter(None, row.cells))
    return len(cells) > 1 and cells == [f"({k})" for k in range(1, len(cells) + 1)]


def _is_unmeasured(row: Row, body: Body) -> bool:
    return all(_UNMEASURED.fullmatch(row.cell(j)) for j in body.numeric if is_word(row.cell(j)))


def _is_just_above(row: Row, other: Row | None) -> bool:
    return other is not None and row.line == other.line - 1 and row.filled >= other.filled


def _skipped(count: int, origin: Origin) -> list[Message]:
    return [Message(f"Skipped {counted(count, origin.noun)} above the table in {origin.name}.")] if count else []


def _counts_rows(data: Sequence[Row], from_anywhere: bool) -> bool:
    """Row numbers, as R and pandas write them, are not a variable."""
    labels = [row.cell(0) for row in data[:TYPICAL_ROWS]]
    return (
        all(map(str.isdecimal, labels))
        and (labels[0] in "01" or (from_anywhere and len(labels[0]) != 4))
        and len(set(labels)) == len(labels)
    )


def _uncommented(header: Row, body: Body, hint: str = "") -> Sequence[str]:
    is_name = header.cells[0] == "#" or f"`{header.cells[0]}`" in hint
    if not header.is_comment or (is_name and len(header.cells) == body.width):
        return header.cells
    first = header.cells[0].lstrip("#/% ")
    return [first, *header.cells[1:]] if first else header.cells[1:]


def _first_data(rows: Sequence[Row], body: Body) -> int:
    """The start of the first run of rows that fit, unless it is a short one amid metadata."""
    runs: list[list[int]] = [[]]
    for k, row in enumerate(rows):
        if body.fits(row) and not (row.is_comment and (0 in body.numeric or len(row.cells) != body.width)):
            runs[-1].append(k)
            if len(runs[-1]) > 20:
                break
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
    above = [row for row in reversed(rows[:first]) if _could_name(row, rows[first : first + TYPICAL_ROWS], body)]
    plain = [row for row in above if not body.values(row) and body.is_full(row)] or above
    plain = [row for row in plain if not _is_unmeasured(row, body)] or plain
    if not plain:
        return rows[first] if first < len(rows) and _is_years(rows[first], body) else None
    nearest = plain[0]
    if len(plain) > 1 and nearest.line - plain[1].line == 1 and _is_units(nearest, body):
        upper = plain[1]
        is_remark = upper.is_comment and upper.cells[0] != "#" and not nearest.is_comment
        return nearest if is_remark else upper
    return nearest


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
    cells = [row.cell(j) for j in body.numeric if is_value(row.cell(j))]
    periods = [cell for cell in cells if re.fullmatch(r"(?:1[89]|20)\d\d(?:[-MQK]\d\d?)?", cell)]
    return len(set(periods)) == len(cells) > 1 and (periods in (sorted(periods), sorted(periods, reverse=True)))


def _is_units(row: Row, body: Body) -> bool:
    cells = [row.cell(j).lstrip("# ") for j in body.numeric if is_word(row.cell(j))]
    return len(cells) > body.values(row) and 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) >= len(cells)
