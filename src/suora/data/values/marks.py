"""The marks for a missing value, and quick tests of single cells."""

from __future__ import annotations

import re
from collections.abc import Iterable

MISSING = (
    r"(?i:|na|n/a|n\.a\.?|nan|nat|<na>|null|missing|\\N|[-‐‑–—−]+|\.+|…|\?+|\*+|:"
    r"|#(?:n/a|nv|i/t|saknas!|[a-zä/0-9]+[!?]))|None"
)
CURRENCY = r"[$€£¥₹₽₩¢]|(?:R|US|C|A)\$|EUR|USD|GBP|CHF|SEK|NOK|DKK|kr\.?|zł|Kč"
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)

_MISSING = re.compile(MISSING)
_VALUE = re.compile(
    rf"""[-+−–<>≤≥(='"\s]*(?:{CURRENCY})?[-+−\s]*[.,]?\d[-+−\d.,:/'’\sTZ]*
         (?:[eE][-+−]?\d+|[MQK]\d\d?|(?i:[ap]m)|UTC)?\s*(?:[%‰]|{CURRENCY})?[)"]?
      | (?i:[-+]?inf(?:inity)?|(?:[a-z]+,?\s)?(?:\d\d?\w{{0,2}}[-.\s]*)?(?:{MONTH})[-.,\s]+\d[-\d\s,:apmsthndr]*)""",
    re.VERBOSE,
)
_DECIMAL = {
    mark: re.compile(
        rf"\D{{0,3}}(?:[\d{other}\s]*\d{own}(?:\d\d?|\d{{4,}})|(?:0|\d{{4,}}){own}\d+)(?:[eE][-+]?\d+)?\D{{0,4}}"
    )
    for mark, own, other in ((".", r"\.", ","), (",", ",", "."))
}


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date, however it is to be read."""
    return len(cell) < 64 and _VALUE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)


def decimal_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show beyond doubt, if they show just one."""
    short = [cell for cell in cells if len(cell) < 64]
    shown = [
        mark for mark, pattern in _DECIMAL.items() if any(pattern.fullmatch(cell) for cell in short if mark in cell)
    ]
    return shown[0] if len(shown) == 1 else None
