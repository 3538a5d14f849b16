"""A text file as UTF-8 chunks that end where a record does."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from suora.data.files.file import File
from suora.errors import DataError
from suora.limits import LINE_BYTES

WHOLE, HEAD, MIDDLE, TAIL = 1 << 16, 1 << 14, 1 << 22, 1 << 12
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252")


class Chunk(NamedTuple):
    data: bytes
    line: int
    lines: int
    is_last: bool


def count(data: bytes, byte: int) -> int:
    """Ten times as fast as bytes.count, and it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte))


def detect_encoding(file: File) -> str:
    with file.reading(), file.open() as content:
        start = content.read(MIDDLE // 2)
    if start.isascii() and b"\0" not in start:
        return "utf-8"
    import chardet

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


def chunks(file: File, encoding: str, head: int) -> Iterator[Chunk]:
    """The first and the last are small, since they are read with more care than the rest."""
    with file.reading(UnicodeError), file.open() as content:
        is_plain = (
            encoding in ("utf-8", "utf-8-sig")
            and b"\r" not in file.start[:-1].replace(b"\r\n", b"")
            and b"\n" in file.start
        )
        stream: Any = content if is_plain else _Transcoded(content, encoding)
        data, line = _records(stream, head, file).removeprefix(b"\xef\xbb\xbf"), 1
        while data:
            following = _records(stream, MIDDLE, file)
            if len(following) < (TAIL if line > 1 else WHOLE - head):
                data, following = data + following, b""
            if not following and line > 1 and (cut := _tail_start(data)):
                data, following = data[:cut], data[cut:]
            lines = count(data, ord("\n"))
            yield Chunk(data, line, lines, not following)
            data, line = following, line + lines


def _records(stream: Any, size: int, file: File) -> bytes:
    data: bytes = stream.read(size)
    parts, quotes = [data], count(data, ord('"')) if b'"' in data else 0
    while len(parts) < 2 or (quotes % 2 and parts[-1] and len(parts) < 200):
        parts.append(stream.readline(LINE_BYTES))
        quotes += parts[-1].count(b'"')
        if len(parts[-1]) >= LINE_BYTES:
            raise DataError(f"{file.name} has a line of over {LINE_BYTES >> 20} MB, so it is hardly a table.")
    return b"".join(parts)


def _tail_start(data: bytes) -> int:
    if len(data) < 4 * TAIL:
        return 0
    cut = data.rfind(b"\n", 0, len(data) - 2 * TAIL) + 1
    while cut and data.count(b'"', cut) % 2 and len(data) - cut < 3 * TAIL:
        cut = data.rfind(b"\n", 0, cut - 1) + 1
    return cut
