"""The files of SPSS, Stata, SAS and R."""

import importlib.util
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
lazy import pyreadstat
lazy import rdata

from suora.data.column import to_column
from suora.data.files.file import File
from suora.data.values.notation import without
from suora.errors import DataError

_READERS = {".sav": "read_sav", ".zsav": "read_sav", ".por": "read_por", ".dta": "read_dta"}
_READERS |= {".sas7bdat": "read_sas7bdat", ".xpt": "read_xport"}
OF_PACKAGES, OF_R = tuple(_READERS), (".rds", ".rda", ".rdata")
type Labels = dict[str, dict[float, str]]


def _require(library: str, file: File, programs: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise DataError(f"{file.name} needs the reader for {programs}. Install it: pip install {library}")


def read_labelled(file: File, na: Sequence[str]) -> tuple[pl.DataFrame, Labels]:
    """A variable whose every value has a label is a category, unless it is declared ordinal or a scale."""
    _require("pyreadstat", file, "SPSS, Stata and SAS")

    read = partial(getattr(pyreadstat, _READERS[file.suffix]), str(file.path), output_format="polars")
    with file.reading(pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        frame, about = read()
        # As times of day, durations would wrap round at 24 hours.
        if times := [name for name, dtype in frame.schema.items() if dtype == pl.Time]:
            ticks = read(usecols=times, disable_datetime_conversion=True)[0]
            frame = frame.with_columns(ticks / (86_400_000 if file.suffix == ".dta" else 86_400))
    labels = {name: _distinct(own) for name, own in about.variable_value_labels.items()}
    for name, own in labels.items():
        column = without(frame[name], [*na, *(str(code) for code, label in own.items() if label in na)])
        codes = column.drop_nulls().unique().sort().to_list()
        if codes and about.variable_measure.get(name) not in ("scale", "ordinal") and set(codes) <= own.keys():
            levels = [own[code] for code in codes]
            column = column.replace_strict(codes, levels, return_dtype=pl.Enum(levels))
        frame = frame.with_columns(column)
    return frame, labels


def _distinct(labels: Mapping[float, Any]) -> dict[float, str]:
    """Codes that share a label are still different."""
    counts = Counter(labels.values())
    return {
        code: str(label) if counts[label] == 1 else f"{label} ({str(code).removesuffix('.0')})"
        for code, label in labels.items()
    }


def read_r(file: File) -> dict[str, pl.DataFrame]:
    """Each data frame in it, by name."""
    _require("rdata", file, "R's files")

    with file.reading(Exception), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_file(file.path, extension=".rds" if file.suffix == ".rds" else ".rda")
        usual: dict[Any, Any] = dict(rdata.conversion.DEFAULT_CLASS_MAP)
        frames = {"data.frame": lambda columns, about: usual["data.frame"](dict(_vectors(columns)), about)}
        content = rdata.conversion.convert(parsed, usual | _R_TIMES | frames, default_encoding="utf-8")
    named = content if isinstance(content, dict) else {file.name: content}
    return {
        str(title): pl.DataFrame({str(name): to_column(frame[name], str(name)) for name in frame})
        for title, frame in named.items()
        if hasattr(frame, "columns")
    }


def _vectors(columns: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A column may be a matrix, as from scale() or poly()."""
    for name, column in columns.items():
        if getattr(column, "ndim", 1) != 2:
            yield name, column
        else:
            parts = np.asanyarray(column).T
            yield from ((name if len(parts) == 1 else f"{name}.{k}", part) for k, part in enumerate(parts, 1))


def _as_time(seconds_each: float) -> Callable[[Any, Any], Any]:
    def convert(values: Any, _: Any) -> Any:
        ticks = np.ma.filled(np.ma.array(values, float), np.nan)
        return (ticks * seconds_each * 1e6).astype("datetime64[us]")

    return convert


_DAYS_IN = {"secs": 1 / 86_400, "mins": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7}
_R_TIMES: dict[Any, Any] = {
    # As a series with an index of its own, it would be matched to the names of the rows.
    "ts": lambda values, _: values,
    "Date": _as_time(86_400),
    "POSIXct": _as_time(1),
    "difftime": lambda values, about: np.asarray(values, float) * _DAYS_IN[str(about["units"][0])],
}
