"""A file on disk, whatever it holds."""

import glob
import gzip
import os
import re
import sys
import zlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, cast

from suora.data.frames import Scratch, reading
from suora.errors import DataError
from suora.wording import suggestion


class File:
    def __init__(self, given: Any) -> None:
        """A path, "-" for standard input, or an open file."""
        is_open = hasattr(given, "read")
        name = getattr(given, "name", None) if is_open else given
        if given == "-":
            self.name = "standard input"
        else:
            self.name = Path(name).name if isinstance(name, str | os.PathLike) else "the file"
        with self.reading(ValueError):
            if given == "-" and sys.stdin is None:
                raise DataError("Standard input is closed.")
            if is_open or given == "-":
                self._spool(given if is_open else sys.stdin.buffer)
            else:
                self._find(given)
            with self.path.open("rb") as raw:
                self.is_gzipped = raw.read(2) == b"\x1f\x8b"
                self.size = self.path.stat().st_size
                if self.is_gzipped:
                    # The last four bytes hold the unpacked size, but only its last 32 bits.
                    raw.seek(max(self.size - 4, 0))
                    self.size = max(int.from_bytes(raw.read(4), "little"), 8 * self.size)
            with self.open() as content:
                self.start = content.read(512)
        if not self.start.strip(b"\xef\xbb\xbf\xff\xfe \t\r\n") and len(self.start) < 512:
            raise DataError(f"{self.name} is empty.")
        self.suffix = Path(self.name.lower().removesuffix(".gz")).suffix

    def _find(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        if not self.path.is_file():
            if not self.path.exists():
                raise DataError(_absent(path))
            with self.path.open("rb") as pipe:
                self._spool(pipe)

    def _spool(self, pipe: IO[Any]) -> None:
        self._scratch = Scratch()
        self.path = self._scratch.path / "input"
        with self.path.open("wb") as copy:
            while piece := pipe.read(1 << 20):
                copy.write(piece.encode() if isinstance(piece, str) else piece)

    def open(self) -> IO[bytes]:
        return cast("IO[bytes]", gzip.open(self.path)) if self.is_gzipped else self.path.open("rb")

    def reading(self, *errors: type[BaseException]) -> AbstractContextManager[None]:
        return reading(self.name, zlib.error, *errors)

    def stamp(self) -> object:
        try:
            status = self.path.stat()
        except OSError:
            return "gone"
        return status.st_size, status.st_mtime_ns, status.st_ino


def _absent(path: str | os.PathLike[str]) -> str:
    if "://" in str(path):
        return f"{path} is an address, and only files are read. Download it first."
    folder = Path(path).parent
    advice = suggestion(Path(path).name, os.listdir(folder), "files") if folder.is_dir() else ""
    return f"There is no file {path}. {advice if advice.startswith('Did') else ''}".strip()


def expand(paths: Any) -> list[str | os.PathLike[str]]:
    """The matches of a pattern come in natural order: part 2 before part 10."""

    def natural(path: str) -> list[str | int]:
        return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"([0-9]+)", path))]

    found: list[str | os.PathLike[str]] = []
    for path in paths if isinstance(paths, list | tuple) else [paths]:
        is_pattern = not hasattr(path, "read") and re.search(r"[*?[]", str(path)) and not os.path.exists(path)
        matches = glob.glob(os.path.expanduser(str(path)), recursive=True) if is_pattern else []
        found += sorted(matches, key=natural) or [path]
    return found
