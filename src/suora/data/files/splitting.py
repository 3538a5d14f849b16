"""The one parser of delimited text: Polars splits each chunk into columns."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
import polars as pl

from suora.core.types import Index
from suora.data.files.chunks import Chunk
from suora.data.files.layout import Row
from suora.data.files.quoting import count, offsets
from suora.data.files.slab import Slab

SPARE_FIELDS = 16
"""So many fields past the usual are looked at. A line with more is too long, whatever they hold."""


class TextSlab(Slab):
    def __init__(
        self, chunk: Chunk, separator: str, width: int, fields: Collection[int], marks: Mapping[int, str]
    ) -> None:
        """`fields` are those to read, and `marks` has the decimal mark of those that should be plain numbers."""
        self._chunk, self._separator, self._width = chunk, separator, width
        self.is_cut_off, self.lines, self.widths = chunk.is_cut_off, chunk.line, None
        # Polars only notices a line that is too long if it reads every field.
        is_even = (
            len(fields) == width
            and b'"' not in chunk.data
            and count(chunk.data, separator) == chunk.lines * (width - 1)
        )
        frame = self._read(chunk.data, width, fields, marks) if is_even else None
        if frame is None:
            self._measure()
            data = chunk.data if self.widths is None else self._padded(chunk.data, width)
            frame = self._read(data, width, fields, marks)
            frame = self._read(data, width, fields, {}) if frame is None else frame
        assert frame is not None
        frame = frame if self.widths is None else frame[1:]
        self.size, self.columns = frame.height, {int(column.name): column for column in frame.get_columns()}

    @cached_property
    def _ends(self) -> Index:
        """Of each record."""
        return self._unquoted("\n")

    def _unquoted(self, character: str) -> Index:
        data = self._chunk.data
        found = offsets(data, character)
        return found[np.searchsorted(offsets(data, '"'), found) % 2 == 0] if b'"' in data else found

    def _measure(self) -> None:
        chunk = self._chunk
        widths = np.diff(np.searchsorted(self._unquoted(self._separator), self._ends), prepend=0) + 1
        self.widths = None if (widths == self._width).all() and self._width > 1 else widths
        if len(self._ends) < chunk.lines:
            self.lines = chunk.line + np.append(0, np.searchsorted(offsets(chunk.data, "\n"), self._ends[:-1]) + 1)

    def _padded(self, data: bytes, width: int) -> bytes:
        """Polars wants a first line of full width."""
        return self._separator.join("0" * width).encode() + b"\n" + data

    def _read(self, data: bytes, width: int, fields: Collection[int], marks: Mapping[int, str]) -> pl.DataFrame | None:
        """None if a line is too long, or a field of `marks` holds something else."""
        is_comma = "," in marks.values() and b"." not in data and self._separator != ","
        typed = [j for j, mark in marks.items() if (mark == ",") == is_comma]
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=self._separator,
                schema={str(j): pl.Float64 if j in typed else pl.String for j in range(width)},
                columns=None if len(fields) == width else sorted(fields),
                decimal_comma=is_comma,
                quote_char='"' if b'"' in data else None,
                encoding="utf8" if data.isascii() else "utf8-lossy",
                truncate_ragged_lines=data is not self._chunk.data,
            )
        except pl.exceptions.ComputeError, pl.exceptions.SchemaError:
            if data is self._chunk.data or marks:
                return None
            raise

    def rows(self, which: Index) -> list[Row]:
        starts = np.append(0, self._ends + 1)
        records = zip(starts[which], starts[which + 1], strict=True)
        data = b"".join(self._chunk.data[start:stop] for start, stop in records)
        widths = np.full(len(which), self._width) if self.widths is None else self.widths[which]
        most = int(min(widths.max(initial=1), self._width + SPARE_FIELDS))
        frame = self._read(self._padded(data, most), most, range(most), {})
        assert frame is not None
        each = zip(self.line_numbers[which].tolist(), widths.tolist(), frame[1:].rows(), strict=True)
        return [
            Row(line, [(cell or "").strip() for cell in cells[:width]] + ["…"] * (width - most))
            for line, width, cells in each
        ]
