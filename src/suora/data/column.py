"""One column: a NumPy array of numbers, or a Polars Series of anything."""

from collections.abc import Mapping, Sequence
from datetime import timezone
from typing import Any, Literal

import numpy as np
lazy import polars as pl

from suora.core.labels import Codes, encode
from suora.core.types import Mask, Numbers
from suora.errors import DataError
from suora.wording import quoted

type Column = "Numbers | pl.Series"
type Kind = Literal["number", "date", "text", "flag"]
MICROSECONDS_PER_DAY = 86_400_000_000
_TICKS_PER_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def kind_of(column: Column) -> Kind:
    if isinstance(column, np.ndarray):
        return "number"

    dtype = column.dtype
    if dtype.is_numeric() or dtype in (pl.Duration, pl.Null):
        return "number"
    if dtype.is_temporal():
        return "date"
    if dtype in (pl.String, pl.Enum, pl.Categorical, pl.Boolean):
        return "flag" if dtype == pl.Boolean else "text"
    raise DataError(f"Column {quoted(column.name)} holds {dtype} values; a model takes numbers, dates and text.")


def as_numbers(column: Column) -> Numbers:
    """Dates and times become days since 1970-01-01, and a missing value NaN."""
    if isinstance(column, np.ndarray):
        return column

    dtype = column.dtype
    if dtype.is_temporal():
        ticks = 1.0 if dtype == pl.Date else _TICKS_PER_DAY[getattr(dtype, "time_unit", "ns")]
        return np.asarray(column.to_physical().to_numpy() / ticks)
    fits_numpy = dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)
    is_plain = dtype.is_float() or (fits_numpy and not column.has_nulls())
    return (column if is_plain else column.cast(pl.Float64)).to_numpy()


def as_series(column: Column) -> pl.Series:
    """With null for every missing value."""
    series = pl.Series(column) if isinstance(column, np.ndarray) else column
    if series.dtype.is_float():
        is_nan = series.is_nan()
        return series.clone().scatter(is_nan.arg_true(), None) if is_nan.any() else series
    return series.cast(pl.String) if series.dtype == pl.Categorical else series


def encode_keys(columns: Mapping[str, Column], names: Sequence[str]) -> Codes:
    """A code for each combination of values in some columns. The labels of several are structs."""
    keys = [as_series(columns[name]) for name in names]
    if len(keys) == 1:
        return encode(keys[0].alias(""))
    return encode(pl.DataFrame(dict(zip(names, keys, strict=True))).to_struct())


def as_dates(column: Column) -> pl.Series:
    if kind_of(column) == "date":
        return as_series(column)
    ticks = as_series(np.round(as_numbers(column) * float(MICROSECONDS_PER_DAY)))
    return ticks.cast(pl.Int64, strict=False).cast(pl.Datetime("us"))


def zone_of(column: Column) -> str | None:
    return getattr(column.dtype, "time_zone", None)


def level_names(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars")
    names = values if values.dtype == pl.String else values.cast(pl.String)
    return names.str.strip_suffix(".0") if values.dtype.is_float() else names


def is_missing(column: Column) -> Mask | None:
    """None if every value is there and finite."""
    if not isinstance(column, np.ndarray) and not column.dtype.is_float():
        return column.is_null().to_numpy() if column.has_nulls() else None
    values = as_numbers(column)
    return None if values.dtype.kind != "f" or np.isfinite(values).all() else np.isnan(values)


def to_column(values: Any, name: str) -> Column:
    """Whatever sequence a user has, without a copy where that is possible."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiu":
        return values if values.itemsize <= 8 else values.astype(float)
    library = type(values).__module__.partition(".")[0]
    if library == "polars":
        return _from_polars(values, name)
    if library.startswith("dask") or library == "scipy":
        how = "toarray()" if library == "scipy" else "compute(), or give a formula and the whole frame"
        raise DataError(f"{quoted(name)} cannot be a {type(values).__name__} of {library}. Call its {how}.")
    if library == "pandas":
        return _from_pandas(values, name)
    if library == "pyarrow":
        return pl.Series(name, values)
    if isinstance(values, str | bytes | dict | set) or not hasattr(values, "__len__"):
        return _from_objects(list(values), name) if hasattr(values, "__next__") else _from_scalar(values, name)
    return _from_array(values, name)


def _from_polars(values: pl.Series, name: str) -> Column:
    """Where NumPy can see the same memory, its slices are far cheaper."""
    dtype = values.dtype
    if dtype.is_float() and values.n_chunks() == 1 and not values.has_nulls():
        return values.to_numpy()
    return _from_objects(values.to_list(), name) if dtype.is_object() else values


def _from_scalar(value: Any, name: str) -> Column:
    if isinstance(value, dict | set):
        raise DataError(f"{quoted(name)} must be a sequence, not a {type(value).__name__}.")
    return _from_array([value], name)


def _from_array(values: Any, name: str) -> Column:
    try:
        array = np.asanyarray(values)
    except ValueError:
        raise DataError(f"{quoted(name)} must be one column of values, but its items differ in length.") from None
    if array.ndim == 0 or array.shape[1:] == (1,):
        array = np.ma.array(array).reshape(-1)
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise DataError(f"{quoted(name)} must be one column of real values, not {array.dtype} of shape {array.shape}.")
    if np.ma.is_masked(array):
        if array.dtype.kind in "fiu":
            return np.ma.filled(array.astype(float), np.nan)
        return _from_objects(array.tolist(), name)
    array = np.asarray(array)
    if array.dtype.kind in "fiu":
        return to_column(array, name)
    if array.dtype.kind in "Mm":
        unit = np.datetime_data(array.dtype)[0]
        return pl.Series(name, array if unit in _TICKS_PER_DAY else array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype.kind == "b" or (array.dtype.kind == "U" and isinstance(values, np.ndarray)):
        return pl.Series(name, array)
    return _from_objects(list(values) if isinstance(values, list | tuple) else array.tolist(), name)


def _from_objects(items: list[Any], name: str) -> Column:
    """Values of mixed types go on as text, for the reader's rules to settle."""

    def is_absent(item: Any) -> bool:
        return item is None or type(item).__name__ in ("NAType", "NaTType") or item != item

    items = [None if is_absent(item) else item for item in items]
    types = {type(item) for item in items} - {type(None)}
    if types <= {int, float, np.float64, np.int64}:
        return np.array(items, float)
    if len(types) == 1 and not (series := pl.Series(name, items, strict=False)).dtype.is_object():
        return series
    return pl.Series(name, [None if item is None else str(item) for item in items], pl.String)


def _from_pandas(values: Any, name: str) -> Column:
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        array = np.asarray(getattr(values, "values", values))
        return array if dtype.kind in "fiu" and array.ndim == 1 else to_column(array, name)

    if dtype.name == "category":
        return _from_categorical(values, name)
    if dtype.name.startswith("interval"):
        return _from_pandas(values.astype("category"), name)
    if dtype.name.startswith("period"):
        return to_column(getattr(values, "array", values).to_timestamp(), name)
    if isinstance(zone := getattr(dtype, "tz", None), timezone) and zone.utcoffset(None):
        return _from_pandas(getattr(values, "dt", values).tz_convert("UTC"), name)  # Polars knows zones only by name.
    if dtype.kind == "f":
        return to_column(values.to_numpy(float, na_value=np.nan), name)
    try:
        import pyarrow

        series = pl.Series(name, pyarrow.array(values, from_pandas=True))
    except ImportError, ValueError, TypeError, NotImplementedError, OverflowError:
        return _from_objects(values.tolist(), name)
    return series


def _from_categorical(values: Any, name: str) -> pl.Series:
    """An Enum keeps the order that pandas has for the levels."""
    categories = values.dtype.categories
    if categories.dtype.kind in "fb":
        levels = level_names(as_series(to_column(categories, name)))
    else:
        levels = pl.Series(list(map(str, categories)), dtype=pl.String)
    codes = pl.Series(np.asarray(getattr(values, "array", values).codes)).replace(-1, None)
    return levels.cast(pl.Enum(levels)).gather(codes).alias(name)
