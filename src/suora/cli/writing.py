"""Results to standard output or a file, in the format asked for."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from suora.cli.options import OutputFlags
from suora.cli.telling import shown
from suora.data.files.file import expand
from suora.errors import SuoraError
from suora.output import replacing, require_apart, require_extension
from suora.render import export, html, latex, markdown
from suora.render.elements import Element, Text
from suora.render.grids import grid_of
from suora.render.text import to_text
from suora.results.printouts import Printout
from suora.results.spelling import with_flags

_SHORTER = {"extrapolated": "outside", "student_residual": "studentised"}
_EXTENSIONS = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}


def guard(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """No output may replace an input, be that a named file or the one on standard input, nor another output."""
    paths, given = [path for path in outputs if path and path != "-"], expand(list(filter(None, inputs)))
    for k, path in enumerate(paths):
        require_apart(path, [0 if name == "-" else name for name in given])
        if os.path.realpath(path) in map(os.path.realpath, paths[:k]):
            raise SuoraError(f"Two outputs would both be written to {path}. Choose another name for one.")


class Writer:
    def __init__(self, writing: OutputFlags, *inputs: str | None) -> None:
        self.path = None if writing.output == "-" else writing.output
        self.format = str(writing.format or _EXTENSIONS.get(Path(self.path or "").suffix.lower(), "text"))
        if self.path:
            require_extension(self.path, *[".html"] * (self.format == "html"))
        guard([self.path], inputs)

    def write(self, pieces: Iterable[str]) -> None:
        if self.path:
            with replacing(self.path) as file:
                file.writelines(piece.encode() for piece in pieces)
            return
        is_for_eyes = self.format == "text" or sys.stdout.isatty()
        for piece in pieces:
            text = export.without_controls(piece) if sys.stdout.isatty() and self.format == "csv" else piece
            sys.stdout.buffer.write(text.encode(sys.stdout.encoding if is_for_eyes else "utf-8", "suora"))
        sys.stdout.buffer.flush()

    def _rendered(self, parts: Sequence[Element]) -> str:
        shown(part.text for part in parts if isinstance(part, Text))
        parts = [part._replace(text=with_flags(part.text)) if isinstance(part, Text) else part for part in parts]
        if self.format == "markdown":
            return markdown.to_markdown(parts) + "\n"
        if self.format == "html":
            return html.to_page(parts) + "\n"
        if self.format == "latex":
            return latex.to_latex(parts) + "\n"
        allows_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        colour = not self.path and sys.stdout.isatty() and allows_colour
        return to_text(parts, colour, spell=not self.path) + "\n"

    @property
    def is_for_programs(self) -> bool:
        return self.format in ("json", "csv")

    def document(self, parts: Sequence[Element]) -> None:
        if self.is_for_programs:
            raise SuoraError(f"This comes as text, markdown, latex or html, and not as {self.format}.")
        self.write([self._rendered(parts)])

    def table(self, printout: Printout) -> None:
        if self.is_for_programs:
            self.write((export.json_pieces if self.format == "json" else export.csv_pieces)(printout.tables))
        elif self.format == "html":
            self.document([*printout.before, *self._grids(printout), *printout.after])
        else:
            self.write(self._pieces(printout))

    def _grids(self, printout: Printout) -> Iterator[Element]:
        for cells in printout.tables:
            headings = {name: _SHORTER.get(name, name) for name in cells if name not in printout.hidden}
            yield grid_of(cells, headings, printout.dates)

    def _pieces(self, printout: Printout) -> Iterator[str]:
        for k, grid in enumerate(self._grids(printout)):
            yield "\n" * (k > 0) + self._rendered([*printout.before, grid] if k == 0 else [grid])
        if printout.after:
            yield "\n" + self._rendered(printout.after)
