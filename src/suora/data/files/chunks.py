"""A text file as UTF-8 chunks that end where a record does. Nothing else decodes."""

import glob
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import IO, Any, NamedTuple

lazy import chardet
lazy from dask.base import compute
lazy from dask.bytes.core import read_bytes
lazy from dask.delayed import delayed

from suora.data.files.file import File
from suora.data.files.quoting import OpenQuoteError, count, tidied
from suora.data.stream import Stretch
from suora.errors import DataError
from suora.limits import LINE_BYTES

CHUNK_BYTES = 1 << 22
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252")
_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}".encode()


class Chunk(NamedTuple):
    data: bytes
    line: int
    lines: int
    is_cut_off: bool
    """Whether it is the last, and the file had no line end there."""


def detect_encoding(file: File) -> str:
    with file.reading(), file.open() as content:
        start = content.read(min(1 << 21, file.size + 1))
    if start.isascii() and b"\0" not in start:
        return "utf-8"

    encoding = chardet.detect(start, include_encodings=_ENCODINGS, max_bytes=len(start))["encoding"]
    if encoding is None:
        raise DataError(f"{file.name} is neither text nor in a format that can be read.")
    return encoding.lower()


class _Transcoded:
    """Any other encoding or line end, as UTF-8 with line feeds."""

    def __init__(self, content: IO[bytes], encoding: str) -> None:
        self._text = io.TextIOWrapper(content, encoding, errors="replace")

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()

    def readline(self, size: int) -> bytes:
        return self._text.readline(size).encode()


@contextmanager
def _as_utf8(file: File, encoding: str) -> Iterator[Any]:
    with file.reading(UnicodeError), file.open() as content:
        yield content if _is_native(file, encoding) else _Transcoded(content, encoding)


def _is_native(file: File, encoding: str) -> bool:
    has_line_feeds = b"\n" in file.start and b"\r" not in file.start.removesuffix(b"\r").replace(b"\r\n", b"")
    return has_line_feeds and encoding in ("utf-8", "utf-8-sig")


def first_lines(file: File, encoding: str, size: int) -> tuple[list[str], bool]:
    """Those in about so many bytes, and whether they are all."""
    with _as_utf8(file, encoding) as stream:
        data = _whole_lines(stream, size, file)
        is_all = not stream.read(1)
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise DataError(f"{file.name} is neither text nor in a known format: line {line} has a zero byte.")
    return data.decode(errors="replace").replace("\r", "").removesuffix("\n").split("\n"), is_all


def chunks(file: File, encoding: str, separator: str, first_line: int, stretch: Stretch | None) -> Iterator[Chunk]:
    start = stretch.line if stretch else 1
    with io.BytesIO(stretch.text) if stretch else _as_utf8(file, encoding) as stream:
        for _ in range(first_line - start):
            _line(stream, file)
        line = max(first_line, start)
        # Asked for more than there is, Python would first set all that memory aside.
        while data := _whole_lines(stream, min(CHUNK_BYTES, file.size + 1), file):
            data = _whole_records(data, stream, separator, file, line)
            is_cut_off = not data.endswith(b"\n")
            data += b"\n" * is_cut_off
            yield (chunk := Chunk(data, line, count(data, "\n"), is_cut_off))
            line += chunk.lines


def stretches(file: File, encoding: str, size: int) -> list[Any]:
    """Dask cuts at line ends, and the workers count the lines. A cut within quotes is an error when it is read."""
    if file.is_gzipped or glob.has_magic(str(file.path)) or not _is_native(file, encoding):
        return []
    (texts,) = read_bytes(str(file.path), b"\n", blocksize=size, sample=False)[1]  # type: ignore[no-untyped-call]
    counts = compute(*(delayed(count)(text, "\n") for text in texts))  # type: ignore[no-untyped-call]
    return list(map(delayed(Stretch), accumulate(counts, initial=1), counts, texts, strict=False))


def _line(stream: Any, file: File) -> bytes:
    line: bytes = stream.readline(LINE_BYTES)
    if len(line) >= LINE_BYTES:
        raise DataError(f"{file.name} has a line of over {LINE_BYTES >> 20} MB, so it is hardly a table.")
    return line


def _whole_lines(stream: Any, size: int, file: File) -> bytes:
    """Files that were joined keep a byte order mark in the middle, and those of DOS end in a control code."""
    data: bytes = stream.read(size) + _line(stream, file)
    return (data.replace(_MARK, b"") if _MARK[:1] in data else data).removesuffix(b"\x1a")


def _whole_records(data: bytes, stream: Any, separator: str, file: File, line: int) -> bytes:
    """Reads on while a quoted cell is unfinished."""
    more, limit = 1 << 8, len(data) + LINE_BYTES
    while True:
        try:
            return tidied(data, separator)
        except OpenQuoteError as error:
            following = _whole_lines(stream, more, file) if error.may_close and len(data) < limit else b""
            if not following:
                place = f"line {line + error.lines_before} of {file.name}"
                raise DataError(f"A quote is left open on {place}. Close it or remove it.") from None
            data, more = data + following, 4 * more
