"""Output that can be written in any of the formats."""

from collections.abc import Sequence

from suora.render.elements import Element
from suora.render.html import to_html
from suora.render.latex import to_latex
from suora.render.markdown import to_markdown
from suora.render.text import to_text


class Document:
    """Text that also comes as Markdown, LaTeX and HTML, and shows itself in a notebook.

    Examples:
        >>> summary = suora.fit("bmi ~ steps", "examples/health.csv").summary()
        >>> "tabular" in summary.to_latex()
        True
    """

    def __init__(self, parts: Sequence[Element]) -> None:
        self.parts = list(parts)

    def __str__(self) -> str:
        return to_text(self.parts)

    def __repr__(self) -> str:
        return str(self)

    def to_markdown(self) -> str:
        """GitHub-flavoured, with formulas between dollar signs."""
        return to_markdown(self.parts)

    def to_latex(self) -> str:
        """A fragment that needs no package."""
        return to_latex(self.parts)

    def to_html(self) -> str:
        """A fragment without styles of its own."""
        return to_html(self.parts)

    def _repr_html_(self) -> str:
        return self.to_html()
