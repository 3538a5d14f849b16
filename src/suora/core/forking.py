"""Polars waits for ever in a forked child, if the parent had used it. This turns that into an error."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from suora.errors import SuoraError

_is_orphaned = _has_threads = False


def _look_for_threads() -> None:
    global _has_threads
    tasks = Path("/proc/self/task")
    if "polars" in sys.modules and not _has_threads:
        with suppress(OSError):
            _has_threads = not tasks.exists() or any(
                name.read_text().startswith("polars") for name in tasks.glob("*/comm")
            )


def _notice_fork() -> None:
    global _is_orphaned
    _is_orphaned = _has_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_threads, after_in_child=_notice_fork)


def require_polars() -> None:
    if _is_orphaned:
        raise SuoraError(
            "This process was forked from one that had used Polars, which cannot work after that. Start workers with "
            'multiprocessing.get_context("spawn"). Only fits of arrays of numbers work in a forked one.'
        )
