"""Documents as Markdown."""

import re
from collections.abc import Sequence

from suora.render.elements import MARKS, Element, Finding, Grid, Heading, Math, Text
from suora.render.latex import math
from suora.render.text import harmless


def escape(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", harmless(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_markdown(parts: Sequence[Element]) -> str:
    return "\n\n".join(map(_write, parts))


def _write(part: Element) -> str:
    match part:
        case Heading(text):
            return f"### {escape(text)}"
        case Text(text, style):
            return f"**{escape(text)}**" if style == "strong" else re.sub(r"^(\d*)([-+.)] )", r"\1\\\2", escape(text))
        case Math(text):
            return f"$${math(text)}$$"
        case Finding(verdict, title, message, advice, command):
            fence = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
            tail = f" Try: {fence} {harmless(command)} {fence}" if command else ""
            lead = f"**{escape(title)}** " if title else ""
            said = escape(f"{message} {advice}".strip())
            return f"{MARKS[verdict]} {lead}{said}{tail}"
    return _table(part)


def _table(grid: Grid) -> str:
    alignment = [":--" if j in grid.words else "--:" for j in range(len(grid.header))]
    rows = [map(escape, grid.header), alignment, *(map(escape, row) for row in grid.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
