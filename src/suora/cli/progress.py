"""A progress bar on standard error, if that is a terminal and the work takes a while."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from suora.data import progress
from suora.data.block import Block

PATIENCE = 0.7


@contextmanager
def watching() -> Iterator[None]:
    """The bar is taken down however the command ends."""
    started = time.monotonic()

    def watch(blocks: Iterator[Block], total: int | None) -> Iterator[Block]:
        rows, bar = 0, None
        for block in blocks:
            rows += block.size
            if bar is None and time.monotonic() - started > PATIENCE:
                from rich.console import Console
                from rich.progress import BarColumn, Progress, TimeElapsedColumn

                columns = ("Reading", BarColumn(), "{task.completed:,.0f} rows", TimeElapsedColumn())
                bar = cleanup.enter_context(
                    Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                )
                task = bar.add_task("", total=total)
            if bar:
                bar.update(task, completed=rows)
            yield block
        cleanup.close()

    with ExitStack() as cleanup:
        token = progress.watcher.set(watch if sys.stderr.isatty() else None)
        try:
            yield
        finally:
            progress.watcher.reset(token)
