"""Lets a program watch the passes over a stream, and the draws of a bootstrap."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

Piece = TypeVar("Piece")
Watcher: TypeAlias = Callable[[Iterator[Any], int | None, str, str], Iterator[Any]]
"""Passes on the pieces of some work, given their total size if it is known, and words for the work and its unit."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def tracked(pieces: Iterator[Piece], total: int | None, verb: str = "Reading", noun: str = "rows") -> Iterator[Piece]:
    """Each piece has a `size`."""
    watch = watcher.get()
    return watch(pieces, total, verb, noun) if watch else pieces
