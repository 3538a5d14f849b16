"""Lets a program watch the passes over a stream."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeAlias

from suora.data.block import Block

Watcher: TypeAlias = Callable[[Iterator[Block], int | None], Iterator[Block]]
"""Passes on the blocks of one pass, given the number of rows if it is known."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def tracked(blocks: Iterator[Block], rows: int | None) -> Iterator[Block]:
    watch = watcher.get()
    return watch(blocks, rows) if watch else blocks
