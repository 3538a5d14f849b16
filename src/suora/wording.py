"""Numbers and places as a sentence or a table shows them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from suora.errors import listing

if TYPE_CHECKING:
    from suora.data.block import Block


def figure(value: float, digits: int = 4, error: float = math.nan) -> str:
    """To so many significant digits, and at least as far as the second digit of its error."""
    if math.isnan(value):
        return "NaN"
    if value == 0 or math.isinf(value):
        return f"{value + 0:g}"
    size = _magnitude(value, digits)
    if 0 < error < math.inf:
        digits = min(max(digits, size - _magnitude(error, 2) + 2), 10)
    if not -5 < size < 12:
        return f"{value:.{digits - 1}e}".replace("e+", "e").replace("e-0", "e-")
    return f"{value:{',' * (size > 3)}.{max(digits - 1 - size, 0)}f}"


def _magnitude(value: float, digits: int) -> int:
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def brief(value: float, digits: int = 6) -> str:
    """Without trailing zeros, for a number that someone typed."""
    text = figure(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def p_text(p: float) -> str:
    return "NaN" if math.isnan(p) else "<0.0001" if p < 1e-4 else f"{p:.4f}"


def p_phrase(p: float) -> str:
    if math.isnan(p):
        return "p undefined"
    return "p < 0.001" if p < 0.001 else "p > 0.99" if p > 0.99 else f"p = {p:.{2 if p >= 0.1 else 3}f}"


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def date_text(days: float) -> str:
    import numpy as np

    if not abs(days) < 2e6:
        return figure(days)
    return str(np.datetime64(round(days * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def places(rows: Sequence[Block]) -> str:
    """ "line 14", or "rows 2 and 7"; with the file's name only if the rows are of several."""
    if len({row.origin for row in rows}) > 1:
        return listing([row.place(0) for row in rows], 3)
    noun = rows[0].origin.noun if rows[0].origin else "row"
    return f"{noun}{'s' * (len(rows) > 1)} {listing([row.line_numbers[0] for row in rows], 6)}"
