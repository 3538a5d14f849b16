"""Tables for other programs: CSV and JSON at full precision, written a block at a time."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from suora.data.tables import Cells, to_polars
from suora.render.text import harmless

_FORMULA = r"^\s*[-=+@]|^[\t\r]"
_NUMBER = r"^\s*[-+]?[\d.,\s]*(?:[eE][-+]?\d+)?\s*%?$"


def _inert(text: pl.Expr) -> pl.Expr:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then(pl.lit("'") + text).otherwise(text).name.keep()


def _flat(frame: pl.DataFrame, nested: bool) -> pl.DataFrame:
    """With text for what the format has no form for."""

    def as_text(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Duration:
            return column.dt.to_string("iso")
        if column.dtype in (pl.Binary, pl.Object) or (nested and column.dtype.is_nested()):
            return pl.Series(column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String)
        return column

    return pl.DataFrame([as_text(column) for column in frame])


def csv_pieces(tables: Iterable[Cells]) -> Iterator[str]:
    for k, cells in enumerate(tables):
        frame = _flat(to_polars(cells), nested=True).fill_nan(None)
        frame = frame.with_columns(pl.selectors.by_dtype(pl.Enum, pl.Categorical).cast(pl.String)).with_columns(
            _inert(pl.col(pl.String))
        )
        if k == 0:
            names = pl.DataFrame({"name": frame.columns}).select(_inert(pl.col("name")))
            yield names.transpose().write_csv(include_header=False)
        yield frame.write_csv(include_header=False)


def without_controls(text: str) -> str:
    """For CSV that goes to a terminal."""
    return "\n".join(map(harmless, text.split("\n")))


def json_pieces(tables: Iterable[Cells]) -> Iterator[str]:
    opening = "["
    for cells in tables:
        if rows := _flat(to_polars(cells), nested=False).write_json()[1:-1]:
            yield opening + rows
            opening = ","
    yield "[]\n" if opening == "[" else "]\n"


def records(cells: Cells) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads("".join(json_pieces([cells])))
    return rows


def to_json(value: Any) -> str:
    return json.dumps(_finite(value), indent=2) + "\n"


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    value = value.item() if isinstance(value, np.generic | np.ndarray) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
