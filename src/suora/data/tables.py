"""Result tables, in the library that the data came from."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import polars as pl

from suora.core.forking import require_polars
from suora.core.parallel import ordered_map
from suora.data.block import joined
from suora.data.column import zone_of

type Table = Any
"""A Polars DataFrame, or a pandas one where the data were pandas."""
type Cells = dict[str, Any]
"""The columns of a table, by name."""


def to_table(columns: Mapping[str, Any], pandas: bool = False, index: Any = None) -> Table:
    if not pandas:
        return to_polars(columns)

    return pd.DataFrame({name: _for_pandas(values) for name, values in columns.items()}, index, copy=False)


def to_polars(columns: Mapping[str, Any]) -> pl.DataFrame:
    require_polars()
    return pl.DataFrame(dict(columns), strict=False)


def _for_pandas(values: Any) -> Any:
    if not hasattr(values, "has_nulls"):
        return getattr(values, "array", values)
    is_quicker = len(values) > 1000 and not values.dtype.is_numeric() and "pyarrow" in sys.modules
    return values.to_pandas().array if is_quicker or zone_of(values) else values.to_numpy()


def one_row(values: Mapping[str, Any]) -> Cells:
    return {name: [value] for name, value in values.items()}


def from_rows(rows: list[dict[str, Any]]) -> Cells:
    return {name: [row[name] for row in rows] for name in rows[0]}


def stack(parts: list[Cells], chunked: bool = False) -> Cells:
    """Polars can take the blocks as `chunked` columns, which spares copying them."""
    if len(parts) == 1:
        return parts[0]
    if chunked:
        return pl.concat(map(to_polars, parts), how="vertical_relaxed", rechunk=False).to_dict()
    columns = ordered_map(lambda name: joined([part[name] for part in parts]), parts[0])
    return dict(zip(parts[0], columns, strict=True))


def beside(given: Mapping[str, Any], results: Cells) -> Cells:
    """The user's columns, then ours. One of theirs that has the name of one of ours is kept under another."""
    return {f"{name}_input" if name in results else name: column for name, column in given.items()} | results


def among_all(values: Any, kept: Any, size: int) -> Any:
    """Results of the rows that were kept, among all rows; NaN or False for the others."""
    if kept is None:
        return values
    whole = np.zeros(size, bool) if values.dtype == bool else np.full(size, np.nan)
    whole[kept] = values
    return whole
