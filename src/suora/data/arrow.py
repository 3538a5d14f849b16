"""Arrow's dictionaries as categories in their own order. Polars alone would sort text, and take numbers as numbers."""

from itertools import chain
from typing import Any

import polars as pl

from suora.data.column import level_names


def is_dictionary(field: Any) -> bool:
    return hasattr(field.type, "index_type")


def levels_of(column: Any) -> pl.Enum:
    """Of a chunked array."""
    chunks = (level_names(pl.Series(chunk.dictionary)).drop_nulls().to_list() for chunk in column.chunks)
    return pl.Enum(list(dict.fromkeys(chain.from_iterable(chunks))))


def with_levels(frame: pl.LazyFrame, table: Any) -> pl.LazyFrame:
    """`table` is a pyarrow table that has at least the dictionary columns of the frame."""
    names, schema = frame.collect_schema().names(), frame.collect_schema()
    for column in filter(is_dictionary, table.schema):
        text = pl.nth(names.index(column.name)).cast(pl.String)
        text = text.str.strip_suffix(".0") if schema[column.name].is_float() else text
        frame = frame.with_columns(text.cast(levels_of(table[column.name])))
    return frame
