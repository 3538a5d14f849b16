"""A table of samples read against a calibration, and the standards calculated back."""

from typing import Any

import numpy as np
import polars as pl

from suora.calibration.curve import Curve
from suora.calibration.detection import detection_limits
from suora.calibration.inversion import Inversion, invert, to_target
from suora.core.arithmetic import ratio
from suora.core.labels import encode
from suora.core.types import Index, Vector
from suora.data.block import Block, concatenate
from suora.data.column import as_numbers, as_series, kind_of
from suora.data.source import Data, Wanted
from suora.data.tables import Cells, beside
from suora.errors import DataError, ModelError, SuoraError
from suora.formula.spec import find_column
from suora.inference.new_rows import require_same_units
from suora.messages import Option, warning
from suora.wording import counted, quoted


def invert_readings(
    curve: Curve,
    data: Data,
    level: float,
    replicates: Any,
    interval: str,
    sample: str | None,
    dilution: str | float | None,
    blank_sd: float | None,
    flag: bool,
) -> Inversion:
    """`flag` adds whether each result is below the limit of quantification, if there is one."""
    if blank_sd is not None and not blank_sd > 0:
        raise SuoraError(Option("blank_sd"), f" must be positive, but it is {blank_sd}.")
    reading = find_column(curve.reading, data.names)
    keys = [] if sample is None else [find_column(sample, data.names)]
    named = [find_column(dilution, data.names)] if isinstance(dilution, str) else []
    used = (reading, *keys, *named, *curve.weight_columns)
    source = data.select(Wanted(used, frozenset(keys), carry=True, keeps="new rows"))
    require_same_units(curve.model.design, source, {curve.reading: reading})
    block = concatenate(list(source.blocks()))
    y = _numbers(block, reading)
    dilutions = _numbers(block, named[0]) if named else np.full(block.size, 1.0 if dilution is None else dilution)
    if len(wrong := np.flatnonzero(~(dilutions > 0) & ~np.isnan(y))):
        raise DataError(f"A dilution factor must be a positive number, but it is not on {block.place(int(wrong[0]))}.")
    given: Cells = {name: column for name, column in block.columns.items() if name != reading}
    counts, target, extra = _for_each(replicates, "replicates", block.size), to_target(curve, y), {}
    curve.given = {name: _numbers(block, name) for name in curve.weight_columns}
    curve.change_listed_weights(lambda weights: _for_each(weights, "weights", block.size))
    if keys:
        # From here on, a row is a sample and its readings are averaged.
        codes, first = _samples(block, keys[0], dilutions)
        n, mean, sd = _averages(codes, y)
        given = {name: as_series(column)[first] for name, column in given.items() if _is_constant(column, codes, first)}
        target, dilutions, counts = _averages(codes, target)[1], dilutions[first], n * counts[first]
        curve.given = {name: _averages(codes, values)[1] for name, values in curve.given.items()}
        # It is the variances that average.
        curve.change_listed_weights(lambda weights: 1 / _averages(codes, np.where(np.isnan(y), y, 1 / weights))[1])
        y, extra = mean, {"n": n, "cv": 100 * ratio(sd, np.abs(mean))}
    found = invert(curve, y, level, counts, interval, target)
    cells, said = {"y": y, **extra, **found.cells}, found.warnings
    if flag:
        cells |= _below_limit(curve, found.cells["estimate"], blank_sd)
        if absent := int(np.isnan(y).sum()):
            said = [*said, warning(f"{counted(absent, 'sample')} had no reading.")]
    cells |= {name: cells[name] * dilutions for name in ("estimate", "std_error", "conf_low", "conf_high")}
    return Inversion(beside(given, cells), said)


def _for_each(values: Any, option: str, count: int) -> Vector:
    if np.size(values) not in (1, count):
        raise DataError(Option(option), f" has {np.size(values):,} values for {counted(count, 'reading')}.")
    return np.broadcast_to(np.ravel(values).astype(float), count)


def _numbers(block: Block, name: str) -> Vector:
    if kind_of(block.columns[name]) != "number":
        raise DataError(f"Column {quoted(name)} must hold numbers.")
    return as_numbers(block.columns[name]).astype(float)


def _samples(block: Block, key: str, dilutions: Vector) -> tuple[Index, Index]:
    """Each row's sample, in order of appearance, and each sample's first row. Another dilution is another sample."""
    names = as_series(block.columns[key])
    if names.has_nulls():
        raise DataError(
            f"{quoted(key)} is empty on {block.place(names.is_null().arg_true()[0])}. Name every row's sample."
        )
    codes = encode(pl.DataFrame({"name": names, "dilution": dilutions}).to_struct()).codes
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse], np.sort(first)


def _averages(codes: Index, values: Vector) -> tuple[Index, Vector, Vector]:
    """The count, mean and standard deviation of each sample."""
    present = ~np.isnan(values)
    n = np.bincount(codes, present).astype(np.intp)
    mean = ratio(np.bincount(codes, np.where(present, values, 0)), n)
    squares = np.bincount(codes, np.where(present, values - mean[codes], 0) ** 2)
    return n, mean, np.sqrt(ratio(squares, np.where(n > 1, n - 1, np.nan)))


def _is_constant(column: Any, codes: Index, first: Index) -> bool:
    series = as_series(column)
    return bool(series.eq_missing(series[first[codes]]).all())


def _below_limit(curve: Curve, estimate: Vector, blank_sd: float | None) -> Cells:
    limit = quantification_limit(curve, blank_sd)
    return {} if limit is None else {"below_loq": pl.Series(estimate).fill_nan(None) < limit}


def quantification_limit(curve: Curve, blank_sd: float | None = None) -> float | None:
    """That of DIN 32645 with the usual α and k, if the curve has one."""
    if curve.model.design.date or curve.given:
        return None
    try:
        return detection_limits(curve, 0.05, 3, blank_sd)["quantification_limit"]
    except ModelError:
        return None


def back_calculate(curve: Curve) -> Cells:
    """Each standard as if it were a sample."""
    x, y = curve.model.passes("recovery()").gather(
        lambda rows: np.array([rows.variable(curve.name), rows.variable(curve.reading)]), 2
    )
    found = invert(curve, y, 0.95, np.ones(len(y)), "wald").cells["estimate"]
    recovery = np.where(x == 0, np.nan, 100 * ratio(found, x))
    return beside({curve.name: x, curve.reading: y}, {"estimate": found, "recovery": recovery})
