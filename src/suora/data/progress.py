"""Lets a program watch the passes over a stream, and the draws of a bootstrap."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

type Watcher = Callable[[Iterator[Any], int | None, str, str], Iterator[Any]]
"""Passes on the pieces of some work, given their total size if it is known, and words for the work and its unit."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def tracked[Piece](
    pieces: Iterator[Piece], total: int | None, verb: str = "Reading", noun: str = "rows"
) -> Iterator[Piece]:
    """Each piece has a `size`."""
    watch = watcher.get()
    return watch(pieces, total, verb, noun) if watch else pieces
