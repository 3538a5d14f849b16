"""A progress bar on standard error, if that is a terminal and the work takes a while."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn

from suora.data import progress

PATIENCE = 0.7
"""Seconds before the bar appears."""


@contextmanager
def watching() -> Iterator[None]:
    """The bar is taken down however the command ends."""
    started = time.monotonic()

    def watch(pieces: Iterator[Any], total: int | None, verb: str, noun: str) -> Iterator[Any]:
        done, bar = 0, None
        for piece in pieces:
            done += piece.size
            if bar is None and time.monotonic() - started > PATIENCE:
                columns = (verb, BarColumn(), "{task.completed:,.0f} " + noun, TimeElapsedColumn())
                bar = cleanup.enter_context(
                    Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                )
                task = bar.add_task("", total=total)
            if bar:
                bar.update(task, completed=done)
            yield piece
        cleanup.close()

    with ExitStack() as cleanup:
        token = progress.watcher.set(watch if sys.stderr.isatty() else None)
        try:
            yield
        finally:
            progress.watcher.reset(token)
