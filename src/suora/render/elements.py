"""A few kinds of paragraph, from which every output is put together once for all formats."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str
    style: str = ""
    """"strong", "note", or "point" for one of a list."""


class Math(NamedTuple):
    """In plain symbols, such as s_y or √(n - 2). It never holds a user's text."""

    text: str


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that are set to the left."""
    rules: Sequence[int] = ()
    """The rows that have a line above them."""


class Finding(NamedTuple):
    verdict: str
    title: str
    message: str
    advice: str = ""
    command: str = ""


type Element = Heading | Text | Math | Grid | Finding
MARKS = {"ok": "✓", "doubtful": "?", "problem": "✗", "not applicable": "–"}


def notes(sentences: Iterable[str]) -> list[Element]:
    return [Text(sentence, "note") for sentence in sentences]
