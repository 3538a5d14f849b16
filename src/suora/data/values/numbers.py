"""Numbers as people write them."""

from __future__ import annotations

import polars as pl

from suora.data.values.marks import CURRENCY, UNIT

_UNIT = rf"^[-+(]?\s*({CURRENCY})|[\d.\s]([%‰]|{CURRENCY}|{UNIT})\)?$"
_TIDYING = (
    (r"""^'|^="|"$""", ""),
    (r"[−–‐‑]", "-"),
    (rf"{CURRENCY}|[%‰]|{UNIT}", ""),
    (r"^\s*\(\s*([\d.,].*?)\s*\)\s*$", "-$1"),
    (r"^\s*([\d.,\s]*\d)\s*-\s*$", "-$1"),
    (r"^\s*([-+]?)\s*|\s+$", "$1"),
    (r"(\d)[dD]([-+]\d\d)$", "${1}e$2"),
)


def plain(text: pl.Series, mark: str) -> pl.Series:
    """Digits with at most a sign, this decimal mark and an exponent; null for anything else."""
    if mark == ",":
        text = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def dressed(text: pl.Series, mark: str, grouped: bool) -> pl.Series:
    """The same after signs of units are taken off, and with `grouped` the marks between thousands."""
    cell = pl.first()
    for pattern, replacement in _TIDYING:
        cell = cell.str.replace_all(pattern, replacement)
    if grouped:
        own, between = (r"\.", r"[,\s'’]") if mark == "." else (",", r"[.\s'’]")
        whole = rf"[1-9]\d{{0,2}}(?:{between}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
        is_grouped = cell.str.contains(rf"^[-+]?(?:{whole})(?:{own}\d*)?$")
        cell = pl.when(is_grouped).then(cell.str.replace_all(between, "")).otherwise(cell)
    return plain(text.to_frame().lazy().select(cell).collect().to_series(), mark)


def units(text: pl.Series) -> pl.Series:
    """The currency, percent or degree sign of each cell."""
    return text.str.extract(_UNIT, 1).fill_null(text.str.extract(_UNIT, 2))
