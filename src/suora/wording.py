"""Numbers, lists and users' values as a sentence or a table shows them."""

import math
from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches

lazy import numpy as np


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
    if not abs(days) < 2e6:
        return figure(days)
    return str(np.datetime64(round(days * 86_400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def listing(items: Sequence[object], most: int = 8, last: str = "and") -> str:
    """Items as a sentence lists them: "a, b and c"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A user's value, short enough for a message."""
    shown = str(text)
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """The sentence that follows an unknown name: the nearest one, or else all of them."""
    names = {str(other).casefold(): other for other in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {quoted(names[nearest[0]])}?"
    return f"The {plural} are {listing([quoted(other) for other in names.values()], 20)}."
