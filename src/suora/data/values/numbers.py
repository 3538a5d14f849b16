"""Numbers as people write them."""

import polars as pl

from suora.core.types import Vector
from suora.data.values.marks import CURRENCY, FLAG_AFTER, UNIT

_UNIT = rf"^[-+(]?\s*({CURRENCY})|[\d.\s(\[]([%‰]|{CURRENCY}|{UNIT})[)\]]?$"
_FLAGGED = rf"^(\s*[-+]?[\d.,\s]*\d)(?:{FLAG_AFTER})\s*$"
_TIDYING = (
    (r"""^'|^="|"$""", ""),
    (r"[−–‐‑]", "-"),
    (r"^(\s*-?\d+)\s?[€£$]\s?(\d\d)\s*$", "${1}${2}e-2"),
    (rf"^\s*([-+(]?)\s*(?:{CURRENCY})", "$1"),
    (rf"(?:{CURRENCY}|[%‰]|{UNIT})\s*([-)]?)\s*$", "$1"),
    (_FLAGGED, "$1"),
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


def flagged(text: pl.Series) -> pl.Series:
    return text.str.contains(_FLAGGED)


def lenient(column: pl.Series, mark: str) -> Vector:
    """NaN for whatever is no number."""
    if column.dtype != pl.String:
        return (column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)).to_numpy()
    values = plain(column, mark)
    if values.null_count() > column.null_count():
        rows = (values.is_null() & column.str.contains(r"\d")).arg_true()
        values = values.scatter(rows, dressed(column.gather(rows), mark, grouped=True)) if len(rows) else values
    return values.to_numpy()


def quotients(text: pl.Series) -> pl.Series:
    """1:10 as 0.1."""
    top, bottom = (plain(text.str.extract(r"^\s*([\d.]+)\s*:\s*([\d.]+)\s*$", k), ".") for k in (1, 2))
    return top / bottom
