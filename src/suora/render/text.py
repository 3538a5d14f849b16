"""Documents for a terminal or a pipe."""

import codecs
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile, zip_longest

lazy from rich.cells import cell_len

from suora.render.elements import MARKS, Element, Finding, Grid, Heading, Math, Text

WIDTH, LABEL = 80, 18
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PLAIN = {"✓": "+", "✗": "x", "–": "-", "−": "-", "·": "*", "×": "*", "√": "sqrt", "…": "..."}
_PLAIN |= {"≤": "<=", "≥": ">=", "≠": "!=", "±": "+-", "²": "^2", "ᵀ": "'", "⁻": "^-", "¹": "1", "₀": "0", "₁": "1"}
_PLAIN |= {"ŷ": "yhat", "ȳ": "ybar", "\u0304": "bar", "σ": "sigma", "β": "beta", "Σ": "sum"}
_STYLES = {"strong": "1", "note": "2", "ok": "32", "doubtful": "33", "problem": "31", "not applicable": "2"}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_PLAIN.get(character, "?") for character in error.object[error.start : error.end]), error.end


codecs.register_error("suora", _spell_out)


def harmless(text: str) -> str:
    """A user's text with its control codes shown, not obeyed."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable(text: str) -> str:
    """With plainer signs for those that the console lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "suora").decode(encoding)


def to_text(parts: Sequence[Element], colour: bool = False, spell: bool = True) -> str:
    """`spell` suits the text to standard output's encoding."""
    writer = _Writer(colour, spell)
    pieces = [writer.write(part) for part in parts]
    gaps = ["\n" if _belong_together(*pair) else "\n\n" for pair in pairwise(parts)]
    return "".join(piece + gap for piece, gap in zip(pieces, [*gaps, ""], strict=False))


def _belong_together(first: Element, second: Element) -> bool:
    if isinstance(first, Text) and isinstance(second, Text):
        return first.style == second.style and first.style in ("note", "point")
    return (
        isinstance(first, Heading)
        or isinstance(second, Math)
        or (isinstance(first, Finding) and isinstance(second, Finding))
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)

    return cell_len(text)


def _padded(cell: str, width: int, is_word: bool) -> str:
    padding = " " * (width - _width(cell))
    return cell + padding if is_word else padding + cell


def _folded(cell: str, width: int) -> list[str]:
    """A long name goes on within its own column, broken between its parts if it can be."""
    if _width(cell) <= width:
        return [cell]
    lines, parts = [""], re.findall(r".+?(?:[: ]|(?=\[)|$)", cell)
    for part in chain.from_iterable(own if _width(own) > width - 2 else [own] for own in parts):
        if _width(lines[-1] + part.rstrip()) > width:
            lines.append("  ")
        lines[-1] += part
    return [line.rstrip() for line in lines]


def columns_that_fit(grid: Grid, widths: Sequence[int], room: int) -> list[list[int]]:
    """Columns that do not fit go on below, after those that name the rows."""
    keys = [0, *takewhile(lambda j: j in grid.words and sum(widths[: j + 1]) < room / 2, range(1, len(widths)))]
    panels = [keys.copy()]
    for j in range(len(keys), len(widths)):
        if len(panels[-1]) > len(keys) and sum(widths[k] + 2 for k in panels[-1]) + widths[j] > room:
            panels.append(keys.copy())
        panels[-1].append(j)
    return panels


class _Writer:
    def __init__(self, colour: bool, spell: bool) -> None:
        self.colour, self.spell = colour, spell

    def clean(self, text: str) -> str:
        return printable(harmless(text)) if self.spell else harmless(text)

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and style in _STYLES else text

    def wrap(self, text: str, first: int = 0, later: int = 0) -> str:
        return textwrap.fill(
            self.clean(text), WIDTH, initial_indent=" " * first, subsequent_indent=" " * later, break_on_hyphens=False
        )

    def write(self, part: Element) -> str:
        match part:
            case Heading(text):
                return self.styled(self.wrap(text), "strong")
            case Text(text, style):
                return self.styled(self.wrap(text, later={"strong": 4, "point": 2}.get(style, 0)), style)
            case Math(text):
                return self.wrap(text, 2, 6)
            case Grid():
                return "\n\n".join(self.panels(part))
        return self.finding(part)

    def finding(self, finding: Finding) -> str:
        lead, indent = self.clean(f"{MARKS[finding.verdict]} {finding.title}"), 15 if finding.title else 2
        body = self.wrap(f"{finding.message} {finding.advice}", indent, indent)
        # A command stays on one line, so that it can be copied.
        command = self.clean(f"Try: {finding.command}")
        tail = f"\n{' ' * min(indent, max(WIDTH - len(command), 2))}{command}" if finding.command else ""
        return self.styled(lead, finding.verdict) + body[len(lead) :] + tail

    def panels(self, grid: Grid) -> Iterator[str]:
        table = [[self.clean(cell) for cell in row] for row in (grid.header, *grid.rows)]
        widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
        if grid.words:
            longest = max(grid.words, key=widths.__getitem__)
            excess = max(sum(widths) + 2 * (len(widths) - 1) - WIDTH, 0)
            widths[longest] = min(widths[longest], max(widths[longest] - excess, LABEL))
        return (self.panel(table, columns, widths, grid) for columns in columns_that_fit(grid, widths, WIDTH))

    def panel(self, table: list[list[str]], columns: list[int], widths: list[int], grid: Grid) -> str:
        lines = []
        for k, row in enumerate(table):
            if k - 1 in grid.rules:
                lines.append("-" * (sum(widths[j] + 2 for j in columns) - 2))
            for cells in zip_longest(*(_folded(row[j], widths[j]) for j in columns), fillvalue=""):
                padded = (_padded(cell, widths[j], j in grid.words) for j, cell in zip(columns, cells, strict=True))
                lines.append(self.styled("  ".join(padded).rstrip(), "strong" * (k == 0)))
        return "\n".join(lines)
