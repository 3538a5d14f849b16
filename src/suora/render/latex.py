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
    "·": r"\cdot ",
    "×": r"\times ",
    "−": "-",
    "²": "^2",
    "±": r"\pm ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "≠": r"\ne ",
}
_SYMBOLS |= {
    "σ": r"\sigma ",
    "β": r"\beta ",
    "Σ": r"\sum ",
    "₀": "_0",
    "₁": "_1",
    "ᵀ": r"^\top ",
    "ŷ": r"\hat{y}",
    "ȳ": r"\bar{y}",
}
_SYMBOLS |= {"✓": r"\surd", "✗": r"\times", "μ": r"\mu ", "<": "<", ">": ">", "|": "|"}
_TEXT = {symbol: rf"\ensuremath{{{command.strip()}}}" for symbol, command in _SYMBOLS.items()} | {
    c: f"\\{c}" for c in "&%$#_{}"
}
_TEXT |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_TEXT |= {"–": "--", "\u0304": "", "…": r"\ldots{}", '"': r"\texttt{\char34}", "Σ": r"\ensuremath{\Sigma}"}
_TEXT |= {"≈": r"\ensuremath{\approx}", "∞": r"\ensuremath{\infty}", "√": r"\ensuremath{\surd}"}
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
    text = re.sub(
        r"(\d)e(-?\d+)", r"\1×10^{\2}", text.replace("x\u0304", r"\bar{x}").replace("⁻¹", "^{-1}").replace("t*", "t^*")
    )
    text = re.sub(r"_(\w{2,})", r"_{\1}", re.sub(r"(?<=\d),(?=\d)", "{,}", text))
    text = re.sub(r"(?<![\\\w])([A-Z]{2,}|[a-z]{2,})(?![a-z])", r"\\mathrm{\1}", text).replace(
        r" \mathrm{to} ", r"\mbox{ to }"
    )
    while (start := text.rfind("√(")) >= 0:
        end = next(
            k for k in range(start + 2, len(text)) if text.count("(", start, k + 1) == text.count(")", start, k + 1)
        )
        text = rf"{text[:start]}\sqrt{{{text[start + 2 : end]}}}{text[end + 1 :]}"
    return text.translate(str.maketrans(_SYMBOLS | {"%": r"\%"}))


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
        written = [re.sub(r"^-(?=\d)", "$-$", escape(cells[j])) for j in columns]
        return (
            " & ".join(
                _wrapped(cell) if _length(cells[j]) > LABEL_LETTERS else cell
                for j, cell in zip(columns, written, strict=True)
            )
            + r" \\"
        )

    opening = rf"\noindent{{\small\begin{{tabular}}{{{''.join('l' if j in grid.words else 'r' for j in columns)}}}"
    body = [r"\hline " * (k in grid.rules and k > rows.start) + line(grid.rows[k]) for k in rows]
    return "\n".join([opening, r"\hline", line(grid.header), r"\hline", *body, r"\hline", r"\end{tabular}}"])


def _wrapped(cell: str) -> str:
    breakable = re.sub(r"(:|\\_|\{\[\})", r"\\allowbreak{}\1", cell)
    return rf"\parbox[t]{{{LABEL_LETTERS / 2:g}em}}{{\raggedright {breakable}\strut}}"


def _length(cell: str) -> int:
    return len(cell) + 8 * escape(cell).count("[U+")
