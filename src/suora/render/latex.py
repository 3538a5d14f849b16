"""Documents as LaTeX."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from unicodedata import decomposition

from suora.render.elements import MARKS, Element, Finding, Grid, Heading, Math, Text
from suora.render.text import columns_that_fit, harmless

_SYMBOLS = {
    "·": r"\cdot ", "×": r"\times ", "−": "-", "±": r"\pm ", "|": "|",
    "<": "<", ">": ">", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ",
    "σ": r"\sigma ", "β": r"\beta ", "μ": r"\mu ", "Σ": r"\sum ", "ŷ": r"\hat{y}", "ȳ": r"\bar{y}",
    "₀": "_0", "₁": "_1", "²": "^2", "ᵀ": r"^\top ", "✓": r"\surd", "✗": r"\times",
}  # fmt: skip
_TEXT = {symbol: rf"\ensuremath{{{command.strip()}}}" for symbol, command in _SYMBOLS.items()}
_TEXT |= {special: f"\\{special}" for special in "&%$#_{}"}
_TEXT |= {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r"\texttt{\char34}",
    "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "…": r"\ldots{}", "\u0304": "",
    "Σ": r"\ensuremath{\Sigma}", "≈": r"\ensuremath{\approx}", "∞": r"\ensuremath{\infty}", "√": r"\ensuremath{\surd}",
}  # fmt: skip
_GREEK = re.compile(
    "alpha|beta|epsilon|zeta|eta|iota|kappa|mu|nu|rho|tau|chi"
    "|[Gg]amma|[Dd]elta|[Tt]heta|[Ll]ambda|[Xx]i|[Pp]i|[Ss]igma|[Uu]psilon|[Pp]hi|[Pp]si|[Oo]mega"
)
_SET_AS_THEY_ARE = "ßæÆøØœŒłŁı°§©®£€¥‰±÷¼½¾—‘’“”¿¡"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
PAGE_ROWS, PAGE_LETTERS, LABEL_LETTERS = 40, 78, 22
"""What fits on a page of the standard classes."""


def escape(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", harmless(text))))


@cache
def _letter(letter: str) -> str:
    """As pdflatex can set it without any package."""
    if letter in _TEXT or letter.isascii() or letter in _SET_AS_THEY_ARE:
        return _TEXT.get(letter, letter)
    plain, kind = unicodedata.normalize("NFKD", letter), decomposition(letter)
    if kind.startswith(("<sub>", "<super>")):
        return rf"\text{'sub' if kind.startswith('<sub>') else 'super'}script{{{escape(plain)}}}"
    if len(plain) == 2 and plain[0].isascii() and plain[1] in _ACCENTS and letter < "\u0180":
        return letter
    if (compatible := unicodedata.normalize("NFKC", letter)) != letter:
        return escape(compatible)
    *script, name = unicodedata.name(letter, "?").replace("LAMDA", "LAMBDA").split()
    name = name.capitalize() if "CAPITAL" in script else name.lower()
    if script[:1] == ["GREEK"] and _GREEK.fullmatch(name):
        return rf"\ensuremath{{\{name}}}"
    # XeTeX and LuaTeX take any letter, and pdfTeX would stop at this one.
    stand_in = plain[0] if plain[0].isascii() else f"[U+{ord(letter):04X}]"
    return rf"\ifdefined\Umathcode {letter}\else {stand_in}\fi{{}}"


def math(text: str) -> str:
    """The plain symbols of a `Math` element, for math mode."""
    text = text.replace("x\u0304", r"\bar{x}").replace("⁻¹", "^{-1}").replace("t*", "t^*")
    text = re.sub(r"(\d)e(-?\d+)", r"\1×10^{\2}", text)
    # A bare comma between thousands would be followed by a space.
    text = re.sub(r"(?<=\d),(?=\d)", "{,}", text)
    text = re.sub(r"_(\w{2,})", r"_{\1}", text)
    # In italics, a word such as SSE would look like a product.
    text = re.sub(r"(?<![\\\w])([A-Z]{2,}|[a-z]{2,})(?![a-z])", r"\\mathrm{\1}", text)
    text = text.replace(r" \mathrm{to} ", r"\mbox{ to }")
    return _with_roots(text).translate(str.maketrans(_SYMBOLS | {"%": r"\%"}))


def _with_roots(text: str) -> str:
    while (start := text.rfind("√(")) >= 0:
        before, rest = text[:start], text[start + 1 :]
        closing = next(k for k in range(1, len(rest)) if rest.count("(", 0, k + 1) == rest.count(")", 0, k + 1))
        text = rf"{before}\sqrt{{{rest[1:closing]}}}{rest[closing + 1 :]}"
    return text


def to_latex(parts: Sequence[Element]) -> str:
    return "\n\n".join(map(_write, parts))


def _write(part: Element) -> str:
    match part:
        case Heading(text):
            return rf"\subsection*{{{escape(text)}}}"
        case Text(text, style):
            return rf"\noindent\textbf{{{escape(text)}}}" if style == "strong" else rf"\noindent {escape(text)}"
        case Math(text):
            # Only a formula in running text can break at its signs.
            return rf"\[ {math(text)} \]" if len(text) < 60 else rf"\begin{{center}}${math(text)}$\end{{center}}"
        case Finding(verdict, title, message, advice, command):
            tail = rf" Try: \texttt{{{escape(command)}}}" if command else ""
            said = escape(f"{message} {advice}".strip())
            return rf"\noindent {escape(MARKS[verdict])} \textbf{{{escape(title)}}} {said}{tail}"
    return _tabular(part)


def _tabular(grid: Grid) -> str:
    """A tabular cannot break, so a long or wide table becomes several."""
    widths = [min(max(map(_length, column)), LABEL_LETTERS + 1) for column in zip(grid.header, *grid.rows, strict=True)]
    # A row with no label, such as one of standard errors, stays with the row above.
    starts = [k + (k > 0 and not grid.rows[k][0]) for k in range(0, max(len(grid.rows) - 1, 1), PAGE_ROWS)]
    pages = [range(*ends) for ends in pairwise([*starts, len(grid.rows)])]
    panels = columns_that_fit(grid, widths, PAGE_LETTERS)
    return "\n\n".join(f"{_piece(grid, rows, columns)}\\medskip" for columns in panels for rows in pages)


def _piece(grid: Grid, rows: range, columns: list[int]) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(_table_cell(cells[j]) for j in columns) + r" \\"

    alignment = "".join("l" if j in grid.words else "r" for j in columns)
    opening = rf"\noindent{{\small\begin{{tabular}}{{{alignment}}}"
    body = [r"\hline " * (k in grid.rules and k > rows.start) + line(grid.rows[k]) for k in rows]
    return "\n".join([opening, r"\hline", line(grid.header), r"\hline", *body, r"\hline", r"\end{tabular}}"])


def _table_cell(cell: str) -> str:
    """With a true minus sign, and wrapped if it is long."""
    written = re.sub(r"^-(?=\d)", "$-$", escape(cell))
    if _length(cell) <= LABEL_LETTERS:
        return written
    breakable = re.sub(r"(:|\\_|\{\[\})", r"\\allowbreak{}\1", written)
    return rf"\parbox[t]{{{LABEL_LETTERS / 2:g}em}}{{\raggedright {breakable}\strut}}"


def _length(cell: str) -> int:
    """A letter that pdfTeX lacks is set as its code, which takes more room."""
    return len(cell) + 8 * escape(cell).count("[U+")
