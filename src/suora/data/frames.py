"""Feeds of typed columns: lazy frames, columnar files and Arrow streams."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from suora.data.block import Block, Origin
from suora.data.stream import Feed, StreamData
from suora.errors import DataError

BATCH_ROWS = 1 << 17


@contextmanager
def reading(name: str, *errors: type[BaseException]) -> Iterator[None]:
    """A library's complaint about a file, in one line."""
    expected: tuple[type[BaseException], ...] = (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        EOFError,
        *errors,
    )
    try:
        yield
    except DataError:
        raise
    except expected as error:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0][:200]
        raise DataError(f"Cannot read {name}: {reason}.") from error


class LazyFeed(Feed):
    def __init__(self, frame: pl.LazyFrame, origin: Origin | None = None) -> None:
        self.frame, self.origin = frame, origin
        self.name = origin.name if origin else self.name
        with reading(self.name):
            self.names = tuple(frame.collect_schema().names())

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        if stretch := self.stretch:
            return self.blocks_of(self.frame.slice(stretch.line - 1, stretch.lines), names, stretch.line)
        return self.blocks_of(self.frame, names)

    def blocks_of(self, frame: pl.LazyFrame, names: Sequence[str], line: int = 1) -> Iterator[Block]:
        with reading(self.name):
            # Polars would take a name such as ^x$ for a pattern.
            numbered = frame.rename({name: f"\0{j}" for j, name in enumerate(self.names)})
            for batch in self._batches(numbered.select(f"\0{self.names.index(name)}" for name in names)):
                if batch.height:
                    columns = {name: column.alias(name.lstrip("^")) for name, column in zip(names, batch, strict=True)}
                    yield Block(dict(columns), batch.height, 0, line if self.origin else None, self.origin)
                line += batch.height

    def _batches(self, frame: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        if self.size < 1 << 20:
            return iter([frame.collect()])
        return iter(frame.collect_batches(chunk_size=BATCH_ROWS))


class Scratch:
    """A folder that goes when its last user does, or the program ends."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="suora-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class _Spooled(LazyFeed):
    def __init__(self, stream: Any) -> None:
        self._scratch = Scratch()
        path = self._scratch.path / "stream.arrow"
        with reading("the Arrow stream"):
            pl.scan_arrow_c_stream(stream).sink_ipc(path)
        self.size = path.stat().st_size
        super().__init__(pl.scan_ipc(path))

    def stamp(self) -> object:
        return self.size


def spool(stream: Any) -> StreamData:
    """An Arrow stream may be good for one reading only, so it is written to disk as it comes."""
    return StreamData([_Spooled(stream)])
