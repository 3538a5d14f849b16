"""The levels of a category: their order, the baseline, and matching new values to them."""

from functools import lru_cache

import numpy as np
lazy import polars as pl

from suora.core.labels import Codes
from suora.data.block import Block
from suora.data.column import level_names
from suora.errors import DataError, FormulaError
from suora.formula.syntax import Node
from suora.wording import quoted, suggestion


def compact(factor: Codes) -> Codes:
    """Without its unused labels, if they could be many."""
    if len(factor.labels) <= 32:
        return factor
    used = np.bincount(factor.codes, minlength=len(factor.labels)) > 0
    return factor if used.all() else Codes((np.cumsum(used) - 1)[factor.codes], factor.labels.filter(used))


def level_order(names: list[str], labels: pl.Series, factor: Node) -> list[int]:
    """The names as they are sorted, but numbers kept as text by value, and a chosen baseline first."""
    order = list(range(len(names)))
    if factor.calls("C") and labels.dtype == pl.String and None not in (values := list(map(_number, names))):
        order.sort(key=lambda k: values[k] or 0.0)
    for ref in factor.keyword("ref"):
        baseline = find_level(ref, tuple(names))
        if baseline < 0:
            advice = suggestion(ref, names, "levels")
            raise FormulaError(f"The baseline in {factor.label} is not among the rows used. {advice}")
        order.sort(key=lambda k: k != baseline)
    return order


def key_columns(labels: pl.Series, by: tuple[str, ...], typed: bool = False) -> pl.DataFrame:
    """`typed` turns keys that a file had as text into numbers, where writing those back gives the same text."""

    def as_numbers(key: pl.Series) -> pl.Series:
        casts = (key.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64) if key.dtype == pl.String)
        return next((cast for cast in casts if level_names(cast).equals(key) or cast.cast(pl.String).equals(key)), key)

    keys = labels.struct.unnest() if len(by) > 1 else labels.to_frame(by[0])
    return pl.DataFrame([as_numbers(key) for key in keys]) if typed else keys


def recode(found: Codes, levels: tuple[str, ...], factor: Node, block: Block) -> Codes:
    """Codes into the levels that were fitted."""
    index, labels = _lookup(levels)
    names = level_names(found.labels).to_list()
    fitted = np.array([index[name] if name in index else find_level(name, levels) for name in names], np.intp)
    codes = fitted[found.codes]
    if codes.min(initial=0) < 0:
        row = int(codes.argmin())
        name = str(names[found.codes[row]])
        raise DataError(
            f"{quoted(factor.label)} is {quoted(name)} on {block.place(row)}, a level that the model was not "
            f"fitted to. {suggestion(name, levels, 'levels')}"
        )
    return Codes(codes, labels)


@lru_cache(maxsize=64)
def _lookup(levels: tuple[str, ...]) -> tuple[dict[str, int], pl.Series]:
    return {name: k for k, name in enumerate(levels)}, pl.Series(levels, dtype=pl.String)


def find_level(name: str, levels: tuple[str, ...]) -> int:
    """4 finds the level "4.0", and "TRUE" the level "true", if nothing else does."""
    if name in levels:
        return levels.index(name)
    value, lower = _number(name), str(name).lower()

    def is_alike(level: str) -> bool:
        return level.lower() == lower if lower in ("true", "false") else value is not None and _number(level) == value

    matches = [k for k, level in enumerate(levels) if is_alike(level)]
    return matches[0] if len(matches) == 1 else -1


def _number(name: str) -> float | None:
    try:
        return float(name)
    except TypeError, ValueError:
        return None
