"""An ordered map over a shared thread pool, with BLAS held to one thread meanwhile."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
lazy from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 16)


@cache
def _blas() -> list[Any]:
    import scipy.linalg  # noqa: F401 - its own BLAS must be loaded to be found

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def has_small_kernels() -> bool:
    """Whether BLAS multiplies small matrices without first packing them, as OpenBLAS does only with AVX-512."""
    return any(getattr(own, "architecture", "") in ("SkylakeX", "Cooperlake", "SapphireRapids") for own in _blas())


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # threadpoolctl would now let no other thread set a limit, until this one has ended.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


class _Shared:
    """What the threads of one process share."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(THREADS, "suora", initializer=self._enlist)
        self.workers: set[int] = set()
        self.lock = threading.Lock()
        self.holders = 0
        self.found: list[tuple[Any, int]] = []

    def _enlist(self) -> None:
        self.workers.add(threading.get_ident())
        # Once glibc has seen a block this large freed, it reuses our buffers instead of mapping each afresh.
        np.empty(2 << 20)

    def hold(self) -> None:
        with self.lock:
            if not self.holders:
                self.found = [(library, count) for library in _blas() if (count := library.get_num_threads()) != 1]
                for library, _ in self.found:
                    _set_threads(library, 1)
            self.holders += 1

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self.restore()

    def restore(self) -> None:
        while self.found:
            library, threads = self.found.pop()
            _set_threads(library, threads)


_shared = _Shared()


def _start_afresh() -> None:
    """A forked child has none of its parent's threads, so it needs its own pool and lock."""
    global _shared
    _shared.restore()
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS's own threads would fight the pool's, and make the last digits depend on their number."""
    shared = _shared
    shared.hold()
    try:
        yield
    finally:
        shared.release()


def ordered_map[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in the order of the items, with only a few items in flight at a time."""
    rest = iter(items)
    first = list(islice(rest, 2))
    with serial_blas():
        if len(first) < 2 or threading.get_ident() in _shared.workers:
            yield from map(work, chain(first, rest))
            return
        pending = deque(_shared.pool.submit(work, item) for item in first)
        del first
        yield from _drain(pending, (_shared.pool.submit(work, item) for item in rest))


def _drain[Result](pending: deque[Future[Result]], later: Iterator[Future[Result]]) -> Iterator[Result]:
    try:
        for future in later:
            pending.append(future)
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def spans(size: int, most: int) -> list[slice]:
    """Equal slices of at most `most` items; an even number of them, to share well between threads."""
    count = -(-size // most)
    if count <= 1:
        return [slice(0, size)]
    step = -(-size // (count + count % 2))
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
