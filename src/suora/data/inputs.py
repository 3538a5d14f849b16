"""Recognises the many things that users pass as data."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, cast

import numpy as np
lazy import polars as pl

from suora.core.forking import require_polars
from suora.data.memory import MemoryData
from suora.data.source import Data
from suora.errors import DataError, SuoraError
from suora.wording import listing
lazy from suora.data import arrow
lazy from suora.data.files.formats import open_files
lazy from suora.data.frames import LazyFeed, spool
lazy from suora.data.options import ReadOptions
lazy from suora.data.partitions import DaskData
lazy from suora.data.stream import StreamData


def library_of(value: Any) -> str:
    """Of the value's own class or one that it extends, found without importing any."""
    kind: type = type(value)
    return _library(kind)


@cache
def _library(own: type) -> str:
    modules = (kind.__module__.partition(".")[0] for kind in own.__mro__)
    return next((module for module in modules if module in ("pandas", "polars", "dask", "dask_expr", "pyarrow")), "")


def wants_pandas(new: Any, fitted_pandas: bool) -> bool:
    """Results for new rows come in their own library, or else in that of the fitted data."""
    return library_of(new) == "pandas" or (fitted_pandas and library_of(new) != "polars")


def is_path(data: Any) -> bool:
    """Or an open file, which is read the same way."""
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(item, str | os.PathLike) for item in data)
    return isinstance(data, str | os.PathLike | io.IOBase)


def is_table(data: Any) -> bool:
    is_column = type(data).__name__ in ("Series", "ChunkedArray", "Index")
    has_columns = (
        hasattr(type(data), "collect_schema") or hasattr(data, "columns") or hasattr(data, "__arrow_c_stream__")
    )
    return isinstance(data, Data | Mapping) or (has_columns and not is_column)


def open_data(data: Any, options: ReadOptions | None = None, hint: str = "") -> Data:
    if is_path(data):
        return open_files(data, options or {}, hint)
    if options:
        raise SuoraError(f"{listing(list(options))} can only be given with a file's path as the data.")
    if isinstance(data, Data):
        return data
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        return MemoryData(data, data.columns.tolist(), data.index)
    if isinstance(data, Mapping):
        return MemoryData(data, list(data), shared_index(list(data.values())))
    if library == "polars" and hasattr(data, "get_column"):
        return MemoryData(data, data.columns)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return MemoryData(data, data.dtype.names)
    return _open_lazy(data, library)


def _open_lazy(data: Any, library: str) -> Data:
    if not is_table(data):
        raise DataError(
            f"The data must be a path, a DataFrame, an Arrow table or a dict of columns, not {type(data).__name__}."
        )
    require_polars()
    if library.startswith("dask"):
        return DaskData(data)

    if isinstance(data, pl.LazyFrame):
        return StreamData([LazyFeed(data)])
    if hasattr(data, "num_rows") and library == "pyarrow":
        frame = cast("pl.DataFrame", pl.from_arrow(data, rechunk=False))
        if any(map(arrow.is_dictionary, data.schema)):
            frame = arrow.with_levels(frame.lazy(), sys.modules["pyarrow"].table(data)).collect()
        return open_data(frame)
    return spool(data)


def shared_index(columns: Sequence[Any]) -> Any:
    """The index of the pandas columns among these. Pairing them by position is only right if it is the same."""
    indexes = [column.index for column in columns if hasattr(column, "iloc")]
    if any(not index.equals(indexes[0]) for index in indexes[1:]):
        raise DataError(
            "The pandas columns have different indexes, so their rows cannot be paired. "
            "Align them first, or pass .to_numpy() to pair them by position."
        )
    return indexes[0] if indexes else None


def array_columns(x: Any) -> dict[str, Any]:
    """Predictors given without a formula: "x", or "x1" to "xk", or a table's own names."""
    if type(x) is np.ndarray and x.ndim == 1:
        return {"x": x}
    if library_of(x).startswith("dask"):
        raise DataError('Dask data need a formula, as in fit("y ~ x", frame).')
    if isinstance(x, Mapping):
        return {str(name): column for name, column in x.items()}
    if hasattr(x, "columns"):
        names = list(getattr(x, "column_names", x.columns))
        is_named = all(isinstance(name, str) for name in names)
        return {name if is_named else f"x{j}": x[name] for j, name in enumerate(names, 1)}
    if isinstance(x, list | tuple) and x and np.ndim(x[0]) == 1:
        if len({len(row) for row in x}) > 1:
            raise DataError("The rows of x differ in length.")
        x = np.array(x, None if np.asarray(x[0]).dtype.kind in "fiu" else object)
    if isinstance(x, np.ndarray) and x.ndim == 2 and x.shape[1] != 1:
        return {f"x{j}": column for j, column in enumerate(np.asarray(x).T if isinstance(x, np.matrix) else x.T, 1)}
    return {"x": x}


def require_aligned(values: Any, data: Data) -> None:
    """A pandas column that comes beside a pandas table must have its index."""
    if isinstance(data, MemoryData) and data.index is not None and hasattr(values, "iloc"):
        shared_index([values, data.index.to_series()])
