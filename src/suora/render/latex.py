"""Documents as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Sequence

from suora.render.elements import MARKS, Element, Finding, Grid, Heading, Math, Text
from suora.render.text import harmless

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
_TEXT = {symbol: f"${command.strip()}$" for symbol, command in _SYMBOLS.items()} | {c: f"\\{c}" for c in "&%$#_{}"}
_TEXT |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_TEXT |= {"–": "--", "\u0304": "", "…": r"\ldots{}"}


def escape(text: str) -> str:
    return harmless(text).translate(str.maketrans(_TEXT)).replace("$$", "")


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
            return rf"\[ {math(text)} \]"
        case Finding(verdict, title, message, advice, command):
            tail = rf" Try: \texttt{{{escape(command)}}}" if command else ""
            said = escape(f"{message} {advice}".strip())
            return rf"\noindent {escape(MARKS[verdict])} \textbf{{{escape(title)}}} {said}{tail}"
    return _tabular(part)


def row(cells: Sequence[str]) -> str:
    return " & ".join(re.sub(r"^-(?=\d)", "$-$", escape(cell)) for cell in cells) + r" \\"


def _tabular(grid: Grid) -> str:
    alignment = "".join("l" if j in grid.words else "r" for j in range(len(grid.header)))
    body = [r"\hline " * (k in grid.rules and k > 0) + row(cells) for k, cells in enumerate(grid.rows)]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\hline",
            row(grid.header),
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
        ]
    )
