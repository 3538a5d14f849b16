"""Delimited text. Polars parses the regular chunks; the first, the last and any irregular one go row by row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from suora.core.parallel import ordered_map
from suora.core.types import Vector
from suora.data.block import Block, Origin
from suora.data.files import chunks, dialect
from suora.data.files.chunks import Chunk
from suora.data.files.extras import observations
from suora.data.files.file import File
from suora.data.files.layout import Row, locate
from suora.data.files.options import SPACES, ReadOptions, missing_values
from suora.data.files.totals import TOTAL_BYTES, numbers_of
from suora.data.stream import Feed
from suora.data.values.choice import Context
from suora.data.values.marks import decimal_shown, is_value
from suora.data.values.notation import Notation
from suora.errors import DataError
from suora.messages import Option
from suora.wording import counted


class DelimitedFeed(Feed):
    def __init__(self, file: File, options: ReadOptions, hint: str) -> None:
        self._file, self._origin, self.name = file, Origin(file.name), file.name
        self.size = file.size
        self._encoding = options.get("encoding") or chunks.detect_encoding(file)
        lines = self._head(options.get("header_row") or 0)
        self._sep = options.get("sep") or dialect.detect_separator(lines, file.name)
        skip = bool(dialect.DECLARATION.fullmatch(lines[0]))
        rows = list(dialect.split(lines[skip:], self._sep, 1 + skip, file.name))
        may_name_rows = self._sep.isspace() or lines[len(lines) // 2].startswith('"')
        self._layout = locate(rows, self._origin, options.get("header_row"), hint, may_name_rows)
        self._found: dict[int, list[str]] = {}
        self.names = self._layout.names
        cells = [cell for row in rows[-300:] if row.line >= self._layout.first_line for cell in row.cells]
        shown = cache(lambda: decimal_shown(cells))
        self.context = Context(
            options.get("decimal"), options.get("dayfirst"), self._sep, shown, missing_values(options)
        )

    def _head(self, header_row: int) -> list[str]:
        """Enough lines to reach well past any preamble."""
        for self._head_bytes in (chunks.HEAD, chunks.WHOLE, chunks.MIDDLE // 4):
            chunk = next(chunks.chunks(self._file, self._encoding, self._head_bytes), Chunk(b"", 1, 0, True))
            if b"\0" in chunk.data:
                line = chunk.data.count(b"\n", 0, chunk.data.index(b"\0")) + 1
                raise DataError(f"{self.name} is neither text nor in a known format: line {line} has a zero byte.")
            lines = dialect.lines_of(chunk.data)
            data = [line for line in lines[header_row:] if sum(map(str.isdigit, line[:200])) > 1 and line[:1] != "#"]
            if chunk.is_last or len(data) > max(10, len(lines) // 2):
                break
        return lines

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        later = [note for _, notes in sorted(self._found.items()) for note in notes]
        return [*self._layout.notes, *later[:3], *later[3:][-2:]]

    def stamp(self) -> object:
        return self._file.stamp()

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        def parse(chunk: Chunk) -> Block:
            regular = chunk.line > 1 and not chunk.is_last and self._by_polars(chunk, names, marks)
            return regular or self._by_rows(chunk, names)

        pieces = chunks.chunks(self._file, self._encoding, self._head_bytes)
        # The first is parsed alone, since often nothing more is wanted.
        for source in (map(parse, [next(pieces)]), ordered_map(parse, pieces)):
            yield from (block for block in source if block.size)

    def _by_polars(self, chunk: Chunk, names: Sequence[str], marks: Mapping[str, str]) -> Block | None:
        data = _squeezed(chunk.data) if self._sep == SPACES else chunk.data
        if self._sep == dialect.GAPS or self._may_hold_extras(data):
            return None
        width, fields = self._layout.body.width, [self._layout.field_of(name) for name in names]
        is_counted = chunks.count(data, ord(self._sep)) == chunk.lines * (width - 1)
        if not is_counted and b'"' not in data:
            return None
        is_comma = b"." not in data and self._sep != ","
        numeric = {j for name, j in zip(names, fields, strict=True) if marks.get(name) == ".,"[is_comma]}
        # Polars only notices a row that is too long if it reads every field. A short row could hide a long one.
        attempts = [(numeric, sorted({*fields, width - 1}))] * is_counted + [(numeric, None), (set(), None)]
        for typed, chosen in attempts:
            frame = _read_csv(data, self._sep, width, typed, chosen, is_comma)
            if frame is not None and frame.height == chunk.lines and self._is_regular(frame, chosen, fields):
                columns = {name: frame[str(j)] for name, j in zip(names, fields, strict=True)}
                return Block(dict(columns), frame.height, 0, chunk.line, self._origin)
        return None

    def _is_regular(self, frame: pl.DataFrame, chosen: list[int] | None, fields: list[int]) -> bool:
        width = self._layout.body.width
        if max(fields) >= width or (chosen is not None and len(chosen) < width and frame[str(width - 1)].has_nulls()):
            return False
        if any(frame[str(j)].null_count() < frame.height for j in range(self._layout.width, width)):
            return False
        first = frame[str(fields[-1])]
        headings = [
            prefix + cells[fields[-1]]
            for cells in self._layout.headers
            if len(cells) == width
            for prefix in ("", "\ufeff")
        ]
        return first.dtype != pl.String or not first.is_in([cell for cell in headings if cell]).any()

    def _may_hold_extras(self, data: bytes) -> bool:
        body = self._layout.body
        if b"#" in data and not body.has_hashed_labels and (b"\n#" in data or data[:1] == b"#"):
            return True
        has_labels = len(body.filled) > len(body.numeric) or b"t" in data or b"e" in data
        return has_labels and any(word in data and data.count(word) < len(data) // 2000 + 2 for word in TOTAL_BYTES)

    def _sums(self, notation: Notation) -> Vector:
        """Slow, but only wanted for a row that looks like the total of a large file."""
        total = np.zeros(len(self._layout.body.numeric))
        for chunk in chunks.chunks(self._file, self._encoding, self._head_bytes):
            rows = dialect.split(dialect.lines_of(chunk.data), self._sep, chunk.line, self.name)
            below = [row for row in rows if row.line >= self._layout.first_line]
            total += np.nansum(numbers_of(below, self._layout.body.numeric, notation), axis=0)
        return total

    def _by_rows(self, chunk: Chunk, names: Sequence[str]) -> Block:
        lines, layout = dialect.lines_of(chunk.data), self._layout
        skip = max(layout.first_line - chunk.line, 0)
        rows = list(dialect.split(lines[skip:], self._sep, chunk.line + skip, self.name))
        if b'"' in chunk.data:
            self._require_closed_quotes(rows, lines, chunk.line)
        is_all = chunk.is_last and chunk.line == 1
        rows, notes = observations(
            rows, layout, self._origin, chunk.line == 1, chunk.is_last, None if is_all else self._sums
        )
        is_cut_off = (
            not chunk.data.endswith((b"\n", b"\r")) and bool(rows) and rows[-1].line == chunk.line + len(lines) - 1
        )
        if notes := notes + self._check_widths(rows, is_cut_off):
            self._found[chunk.line] = notes
        fields = {name: layout.field_of(name) for name in names}
        columns = {
            name: pl.Series(name, [row.cell(j) or None for row in rows], pl.String) for name, j in fields.items()
        }
        return Block(dict(columns), len(rows), 0, np.array([row.line for row in rows], np.intp), self._origin)

    def _check_widths(self, rows: Sequence[Row], is_cut_off: bool) -> list[str]:
        width = self._layout.width
        named, usual = max(self._layout.columns, default=0) + 1, max(width, self._layout.body.width)
        for row in rows:
            if len(row.cells) > named and (any(row.cells[width:]) or self._is_shifted(row, named, usual)):
                cause = " Is there a decimal comma, or a comma in text without quotes?" * (self._sep == ",")
                raise DataError(
                    f"There are {len(row.cells)} fields on line {row.line} of {self.name}, but the table has {named} "
                    f"columns.{cause} Correct the line, or name the layout with ",
                    Option("sep"),
                    " and ",
                    Option("header_row"),
                    ".",
                )
        short = [row for row in rows if len(row.cells) < named]
        if short and (self._sep in (SPACES, dialect.GAPS) or (is_cut_off and short == [rows[-1]])):
            cause = (
                "The file seems cut off." if is_cut_off and short[0] == rows[-1] else "Write NA for a missing value."
            )
            raise DataError(
                f"Only {len(short[0].cells)} of {named} fields are on line {short[0].line} of {self.name}. {cause}"
            )
        lacking = (
            f"{counted(len(short), 'line')} of {self.name} ended early, the first being line {short[0].line}"
            if short
            else ""
        )
        return [f"{lacking}; the last fields were taken as missing."] if short else []

    def _is_shifted(self, row: Row, named: int, usual: int) -> bool:
        """One field more than the other rows, where that could be a split number, even if the last is empty."""
        return len(row.cells) > usual and self._sep == "," and any(row.cells[named:]) and is_value(row.cells[named])

    def _require_closed_quotes(self, rows: Sequence[Row], lines: Sequence[str], first_line: int) -> None:
        """A stray quote swallows the rows after it into one cell."""
        for row, following in pairwise([*rows, Row(first_line + len(lines), ())]):
            if following.line - row.line > 1:
                spanned = [line.replace('"', "") for line in lines[row.line - first_line :][:2]]
                if all(
                    len(own.cells) >= self._layout.width and self._layout.body.values(own)
                    for own in dialect.split(spanned, self._sep)
                ):
                    raise DataError(f"A quote is left open on line {row.line} of {self.name}. Close it or remove it.")


def _read_csv(
    data: bytes, sep: str, width: int, typed: set[int], chosen: list[int] | None, is_comma: bool
) -> pl.DataFrame | None:
    schema = {str(j): pl.Float64 if j in typed else pl.String for j in range(width)}
    try:
        return pl.read_csv(
            data, has_header=False, separator=sep, schema=schema, columns=chosen, decimal_comma=is_comma,
            quote_char='"' if b'"' in data else None, encoding="utf8" if data.isascii() else "utf8-lossy",
        )  # fmt: skip
    except pl.exceptions.PolarsError:
        return None


def _squeezed(data: bytes) -> bytes:
    """Aligned columns, with one space between them."""
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_space = text == ord(" ")
    is_padding = is_space & np.concatenate([[True], is_space[:-1] | (text[:-1] == ord("\n"))])
    return data if b'"' in data else text[~is_padding].tobytes().replace(b" \n", b"\n").replace(b" \r", b"\r")
