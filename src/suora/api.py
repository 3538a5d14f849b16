"""The functions that users call."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, Unpack, overload

import numpy as np
lazy import polars as pl
lazy from matplotlib.figure import Figure

from suora.arguments import require_known
from suora.data.inputs import array_columns, is_path, is_table, open_data, shared_index
from suora.data.memory import MemoryData
from suora.data.options import ReadOptions
from suora.data.source import Source
from suora.data.tables import Table, to_table
from suora.errors import DataError, FormulaError, ModelError, warn
from suora.formula.syntax import quote
from suora.messages import Option
from suora.results.fit import Fit, fit_request
from suora.results.request import OPTIONS, Request
lazy from suora.data.whole import read_whole
lazy from suora.estimators.from_summary import correlation_from, line_from
lazy from suora.inference import correlation
lazy from suora.inference.correlation import square
lazy from suora.inference.description import describe_data
lazy from suora.model import storage
lazy from suora.render.plots.correlations import correlation_matrix
lazy from suora.results.groups import Fits
lazy from suora.results.shelf import shelf_life_of


class FitOptions(ReadOptions, total=False):
    weights: Any
    where: str | None
    exclude: Any
    exclude_lines: Sequence[int] | None
    label: Any
    vcov: Literal["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "CR1", "CR2", "bootstrap"] | None
    lags: int | None
    time: Any
    panel: Any
    draws: int | None
    seed: int | None
    cluster: Any


_KEYWORDS = (*OPTIONS, *ReadOptions.__annotations__)


@overload
def fit(
    formula: Any = ...,
    data: Any = ...,
    *,
    x: Any = ...,
    y: Any = ...,
    intercept: bool = ...,
    by: None = ...,
    **options: Unpack[FitOptions],
) -> Fit: ...
@overload
def fit(
    formula: Any = ...,
    data: Any = ...,
    *,
    x: Any = ...,
    y: Any = ...,
    intercept: bool = ...,
    by: str | Sequence[Any],
    **options: Unpack[FitOptions],
) -> Fits: ...


# A method brings settings of its own.
@overload
def fit(
    formula: Any = ...,
    data: Any = ...,
    *,
    x: Any = ...,
    y: Any = ...,
    intercept: bool = ...,
    by: None = ...,
    method: str | None,
    **options: Any,
) -> Fit: ...
@overload
def fit(
    formula: Any = ...,
    data: Any = ...,
    *,
    x: Any = ...,
    y: Any = ...,
    intercept: bool = ...,
    by: str | Sequence[Any],
    method: str | None,
    **options: Any,
) -> Fits: ...
def fit(
    formula: Any = None,
    data: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    intercept: bool = True,
    by: Any = None,
    **options: Any,
) -> Fit | Fits:
    """Fit a linear model: a formula to a table or a file, or `y` to `x`.

    | keyword | meaning |
    |---|---|
    | `weights` | precision weights: a column, an expression such as `"1/conc^2"`, or an array |
    | `where` | a condition on the rows to use |
    | `exclude`, `exclude_lines` | rows to leave out, by position from 0 or by line of the file |
    | `vcov`, `cluster` | errors that hold without equal spread or independence |
    | `time`, `lags`; `draws`, `seed` | for HAC errors; for the bootstrap |
    | `time`, `panel` | the periods and the units of `lag()` and `diff()` |
    | `method` | another estimator, which may have settings of its own, such as `q` |
    | `label` | a column that names the rows in verdicts, plots and tables |
    | `by` | one fit for each group of one or more columns |

    With a path, the keywords of `read` apply too.

    Examples:
        >>> suora.fit("bmi ~ steps", "examples/health.csv").terms
        ('Intercept', 'steps')
        >>> round(suora.fit([1, 2, 3], [2, 4, 5]).slope, 9)
        1.5
    """
    given: dict[str, Any] = {}
    reading: Any = {}
    require_known(options, _KEYWORDS)
    for name, value in options.items():
        if value is not None:
            (given if name in OPTIONS else reading)[name] = value
    if isinstance(formula, str) and data is not None and x is y is None:
        text = formula if intercept else f"{formula} - 1"
        request = Request(text, open_data(data, reading, formula), given, (data, reading) if is_path(data) else None)
    else:
        request = _from_arrays(*_x_and_y(formula, data, x, y), intercept, given, reading)
    if by is None:
        return fit_request(request)

    given["by"] = by
    return Fits(request)


def _x_and_y(formula: Any, data: Any, x: Any, y: Any) -> tuple[Any, Any]:
    if x is not None and y is not None and formula is data is None and not isinstance(x, str):
        return x, y
    if formula is not None and data is not None and x is y is None and not isinstance(data, str):
        return formula, data
    raise FormulaError('Give a formula and its data, as in fit("y ~ x", data), or values, as in fit(x=x, y=y).')


def _from_arrays(x: Any, y: Any, intercept: bool, options: dict[str, Any], reading: ReadOptions) -> Request:
    columns = array_columns(x)
    names = tuple(columns)
    response = "y" if "y" not in columns else "response"
    if type(y) is not np.ndarray and is_table(y):
        (y, *others) = array_columns(y).values()
        if others:
            raise DataError(f"y must be one column, but it has {len(others) + 1}.")
    columns[response] = y
    index = None if type(x) is type(y) is np.ndarray else shared_index([x, *columns.values()])
    data = MemoryData(columns, (*names, response), index)
    return Request(_written(response, names, intercept), open_data(data, reading) if reading else data, options)


@lru_cache(maxsize=64)
def _written(response: str, names: tuple[str, ...], intercept: bool) -> str:
    if not names:
        raise DataError("x has no columns.")
    return f"{response} ~ {' + '.join(map(quote, names))}{'' if intercept else ' - 1'}"


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a model that `Fit.save` wrote. It predicts and inverts as the fit did.

    Examples:
        >>> health.save(folder / "model.json")
        >>> suora.load(folder / "model.json").slope == health.slope
        True
    """
    return Fit(storage.load(path))


def read(path: Any, *, exclude_lines: Sequence[int] = (), **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """Read a file, a pattern or a list of files. A column that is in doubt stays text, with a warning.

    | keyword | meaning |
    |---|---|
    | `sep`, `decimal`, `encoding` | the field separator, the decimal mark, the text encoding |
    | `header_row` | the header's line, from 1; 0 if there is none |
    | `sheet` | a workbook's sheet, by name or by number from 1 |
    | `na` | further marks for a missing value |
    | `dayfirst` | whether 01/02/2024 is the first of February |
    | `read_as` | how to read cells such as `Mar 10`, `24-01-10` or `1:10` |
    | `as_is` | take every line after the header as a row, and suspect no value |
    | `exclude_lines` | lines to leave out |

    Examples:
        >>> suora.read("examples/health.csv").columns
        ['steps', 'bmi']
    """
    block, source, refusals, _ = read_whole(path, options, exclude_lines)
    for doubt in source.doubts:
        if doubt.lines:
            raise DataError(doubt.question)
    _warn_of_reading(source)
    for message in refusals:
        warn(f"{message.splitlines()[0]} It was left as text.")
    return block.frame()


def describe(data: Any, **options: Unpack[ReadOptions]) -> Table:
    """The count, mean, spread and quartiles of each column. For a date these are days since 1970-01-01.

    Examples:
        >>> suora.describe("examples/health.csv")["n"].to_list()
        [100, 100]
    """
    opened = open_data(data, options)
    cells, source = describe_data(opened)
    _warn_of_reading(source)
    return to_table(cells, opened.is_pandas)


def _warn_of_reading(source: Source) -> None:
    """A table has no place for notes, so the user is warned of any row or value that was suspected."""
    for message in (*source.notes, *(doubt.question for doubt in source.doubts)):
        if Option("as_is", True) in message.options:
            warn(message)


def from_summary(
    *,
    n: int,
    mean_x: float,
    mean_y: float,
    sd_x: float,
    sd_y: float,
    r: float | None = None,
    cov: float | None = None,
    x: str = "x",
    y: str = "y",
) -> Fit:
    """A line from the six numbers of an exercise, with all of its inference. Give `r` or the covariance `cov`.

    Examples:
        >>> round(suora.from_summary(n=30, mean_x=5, mean_y=20, sd_x=2, sd_y=4, r=0.5).slope, 9)
        1.0
        >>> suora.from_summary(n=30, mean_x=5, mean_y=20, sd_x=2, sd_y=4, cov=4, x="dose", y="gain").formula
        'gain ~ dose'
    """
    return Fit(line_from(n, mean_x, mean_y, sd_x, sd_y, correlation_from(r, cov, sd_x * sd_y), (x, y)))


def shelf_life(
    formula: str,
    data: Any,
    batch: str | None = None,
    low: float | None = None,
    high: float | None = None,
    level: float = 0.95,
    **options: Any,
) -> Table:
    """The time at which the confidence bound on the mean passes a limit, by ICH Q1E. One limit is one-sided.

    Slopes, and then intercepts, of the batches are pooled if p > 0.25. Further keywords are those of `fit`.

    Examples:
        >>> round(suora.shelf_life("assay ~ month", "examples/stability.csv", low=95)["shelf_life"].item())
        22
    """
    if options.get("by") is not None:
        raise ModelError("A shelf life is of one product. Name its batches with ", Option("batch"), ".")
    return shelf_life_of(fit(formula, data, **options), batch, low, high, level)


def correlate(
    data: Any,
    columns: str | Sequence[str] | None = None,
    method: Literal["pearson", "spearman"] = "pearson",
    given: str | Sequence[str] | None = None,
    level: float = 0.95,
    *,
    matrix: bool = False,
    **options: Unpack[ReadOptions],
) -> Table:
    """The correlation of each pair of numeric columns, on its complete rows. `given` makes them partial.

    Examples:
        >>> suora.correlate("examples/health.csv")["n"].to_list()
        [100]
    """
    opened = open_data(data, options)
    cells, source = correlation.correlate(opened, columns, method, given, level)
    _warn_of_reading(source)
    return to_table(correlation.as_matrix(cells) if matrix else cells, opened.is_pandas)


def plot_correlations(pairs: Table) -> Figure:
    """The table that `correlate` gives, as a matrix of colours.

    Examples:
        >>> suora.plot_correlations(suora.correlate("examples/houses.csv")).savefig(folder / "r.png")
    """
    if not {"x", "y", "r"} <= set(getattr(pairs, "columns", ())):
        raise DataError("Pass the table of pairs that suora.correlate gives.")
    return correlation_matrix(*square({name: pairs[name] for name in ("x", "y", "r")}))
