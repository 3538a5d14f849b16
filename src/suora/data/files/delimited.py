"""Delimited text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from suora.core.parallel import ordered_map
from suora.data.block import Origin
from suora.data.files import chunks, dialect
from suora.data.files.chunks import Chunk
from suora.data.files.file import File
from suora.data.files.layout import Layout, locate, plain_layout
from suora.data.files.quoting import single, without_bare_na
from suora.data.files.slab import Slab
from suora.data.files.splitting import TextSlab
from suora.data.files.table import TableFeed
from suora.data.options import ReadOptions
from suora.data.settling import context_of
from suora.data.values.marks import decimal_shown

PLAIN_BYTES, PLAIN_LINES = 1 << 11, 20


class DelimitedFeed(TableFeed):
    def __init__(self, file: File, options: ReadOptions, hint: str) -> None:
        self._file, self.name, self.size, self.origin = file, file.name, file.size, Origin(file.name)
        self._encoding = options.get("encoding") or chunks.detect_encoding(file)
        self.as_is = bool(options.get("as_is"))
        if not options.get("encoding") and not self._encoding.startswith("utf"):
            self.guessed_encoding = self._encoding
        self._separator, self.layout, lines = self._plain(options, hint) or self._sought(options, hint)
        self.separator, sample = self._separator, self.layout.body.sample
        self._blanks_na = dialect.quotes_all_text(lines[sample[0].line - 1 : sample[-1].line], single(self._separator))
        self.context = context_of(options)._replace(
            separator=self._separator,
            shows_point=lambda: decimal_shown(cell for row in sample for cell in row.cells) == ".",
            bare_na=not (self._blanks_na or self.as_is),
        )

    def _plain(self, options: ReadOptions, hint: str) -> tuple[str, Layout, list[str]] | None:
        lines = chunks.first_lines(self._file, self._encoding, PLAIN_BYTES)[0][:PLAIN_LINES]
        separator = options.get("sep") or next((own for own in "\t;|," if own in lines[0]), None)
        if separator is None or options.get("header_row") not in (None, 1):
            return None
        layout = plain_layout(list(dialect.split(lines, separator, name=self.name)), hint)
        return (separator, layout, lines) if layout else None

    def _sought(self, options: ReadOptions, hint: str) -> tuple[str, Layout, list[str]]:
        lines = self._past_preamble(options.get("header_row") or 0)
        separator = options.get("sep") or dialect.detect_separator(lines, self.name)
        skip = bool(dialect.DECLARATION.fullmatch(lines[0]))
        rows = list(dialect.split(lines[skip:], separator, 1 + skip, self.name))
        row_names = dialect.row_names(lines[len(lines) // 2], separator)
        return separator, locate(rows, self.origin, options, hint, row_names), lines

    def _past_preamble(self, header_row: int) -> list[str]:
        """The first lines, until most of them hold numbers."""
        for size in (1 << 14, 1 << 16, 1 << 20):
            lines, is_all = chunks.first_lines(self._file, self._encoding, size)
            data = [line for line in lines[header_row:] if sum(map(str.isdigit, line[:200])) > 1 and line[:1] != "#"]
            if is_all or len(data) > max(10, len(lines) // 2):
                break
        return lines

    def stretches(self, size: int) -> Sequence[Any]:
        return chunks.stretches(self._file, self._encoding, size)

    def stamp(self) -> object:
        return self._file.stamp()

    def slabs(self, fields: Collection[int], marks: Mapping[int, str]) -> Iterator[Slab]:
        separator = single(self._separator)

        def split(chunk: Chunk) -> Slab:
            if self._blanks_na and b"NA" in chunk.data:
                chunk = chunk._replace(data=without_bare_na(chunk.data, separator))
            return TextSlab(chunk, separator, self.layout.fields, fields, marks)

        pieces = chunks.chunks(self._file, self._encoding, self._separator, self.layout.first_line, self.stretch)
        # The first is split alone, since often nothing more is wanted.
        yield from map(split, islice(pieces, 1))
        yield from ordered_map(split, pieces) if self.size > chunks.CHUNK_BYTES else map(split, pieces)
