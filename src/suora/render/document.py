"""A few kinds of paragraph, from which every output is put together once for all formats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str
    style: str = ""
    """"strong", or "note"."""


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


Part: TypeAlias = Heading | Text | Math | Grid | Finding
MARKS = {"ok": "✓", "problem": "✗", "not applicable": "–"}


class Document:
    """Text that also comes as Markdown, LaTeX and HTML, and shows itself in a notebook.

    Examples:
        >>> summary = suora.fit("bmi ~ steps", "examples/health.csv").summary()
        >>> "tabular" in summary.to_latex()
        True
    """

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = list(parts)

    def __str__(self) -> str:
        from suora.render.text import to_text

        return to_text(self.parts)

    def __repr__(self) -> str:
        return str(self)

    def to_markdown(self) -> str:
        """GitHub-flavoured, with formulas between dollar signs."""
        from suora.render.markdown import to_markdown

        return to_markdown(self.parts)

    def to_latex(self) -> str:
        """A fragment that needs no package."""
        from suora.render.latex import to_latex

        return to_latex(self.parts)

    def to_html(self) -> str:
        """A fragment without styles of its own."""
        from suora.render.html import to_html

        return to_html(self.parts)

    def _repr_html_(self) -> str:
        return self.to_html()
