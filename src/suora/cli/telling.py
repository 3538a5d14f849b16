"""Whatever was skipped, dropped or interpreted reaches the user: in the result, or else on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from typer import Exit

from suora.messages import Message
from suora.results.spelling import with_flags
lazy from suora.render.text import harmless

_owed: list[Callable[[], Iterable[Message]]] = []
_told: set[str] = set()


def say(label: str, message: str) -> None:
    _told.add(message)
    if sys.stderr:
        print(f"{label}: " + "\n".join(map(harmless, with_flags(message).split("\n"))), file=sys.stderr)


def owe(notes: Callable[[], Iterable[Message]]) -> None:
    """They are asked for at the end, when any stream has been read."""
    _owed.append(notes)


def shown(sentences: Iterable[str]) -> None:
    _told.update(sentences)


@contextmanager
def settling_up() -> Iterator[None]:
    try:
        yield
    except Exit:
        _tell_the_rest()
        raise
    _tell_the_rest()


def _tell_the_rest() -> None:
    for note in chain.from_iterable(notes() for notes in _owed):
        if note not in _told:
            say("Note", note)
