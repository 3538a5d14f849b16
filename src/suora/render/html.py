"""Documents as HTML."""

import html
import re
from collections.abc import Sequence

from suora.render.elements import MARKS, Element, Finding, Grid, Heading, Math, Text
from suora.render.text import harmless


def escape(text: str) -> str:
    return html.escape(harmless(text))


def to_html(parts: Sequence[Element]) -> str:
    # A notebook would otherwise take two dollar signs in users' text for a formula.
    return '<div class="suora tex2jax_ignore mathjax_ignore">\n' + "\n".join(map(_write, parts)) + "\n</div>"


def _write(part: Element) -> str:
    match part:
        case Heading(text):
            return f"<h3>{escape(text)}</h3>"
        case Text(text, style):
            tag = {"strong": "strong", "note": "small"}.get(style)
            return f"<p><{tag}>{escape(text)}</{tag}></p>" if tag else f"<p>{escape(text)}</p>"
        case Math(text):
            formula = re.sub(r"_([a-zA-Z0-9]+)", r"<sub>\1</sub>", escape(text))
            return f'<p style="margin-left:2em;font-family:serif">{formula}</p>'
        case Finding(verdict, title, message, advice, command):
            tail = f" Try: <code>{escape(command)}</code>" if command else ""
            lead = f"<strong>{MARKS[verdict]} {escape(title)}</strong>"
            said = escape(f"{message} {advice}".strip())
            return f'<p class="finding {verdict.replace(" ", "-")}">{lead} <span>{said}{tail}</span></p>'
    return _table(part)


def _table(grid: Grid) -> str:
    """Each cell carries its heading, for a style sheet that stacks the cells on a phone."""
    sides = [f'style="text-align:{"left" if j in grid.words else "right"}"' for j in range(len(grid.header))]
    headings = list(map(escape, grid.header))

    def row(k: int, cells: Sequence[str]) -> str:
        each = zip(sides, headings, cells, strict=True)
        written = "".join(f'<td {side} data-label="{heading}">{escape(cell)}</td>' for side, heading, cell in each)
        return f"<tr{' style="border-top:1px solid"' * (k in grid.rules)}>{written}</tr>"

    head = "".join(f'<th scope="col" {side}>{heading}</th>' for side, heading in zip(sides, headings, strict=True))
    body = "\n".join(row(k, cells) for k, cells in enumerate(grid.rows))
    table = (
        f'<table class="{"wide" * (len(sides) > 4)}">\n<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody>\n</table>'
    )
    return f'<div class="scroll" style="overflow-x:auto">{table}</div>'


def to_page(parts: Sequence[Element]) -> str:
    """A whole file, for a browser."""
    style = "body{max-width:50rem;margin:2rem auto;padding:0 1rem;font:16px/1.5 system-ui}td,th{padding:.2rem .6rem}"
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>suora</title>'
    return f'<!doctype html>\n<html lang="en">{head}<style>{style}</style>\n{to_html(parts)}\n</html>'
