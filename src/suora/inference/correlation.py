"""Correlations of each pair of columns, with their tests and intervals."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np
import polars as pl

from suora.arguments import require_choice
from suora.core.arithmetic import lengths, ratio
from suora.core.distributions import t_critical, t_p_value
from suora.core.types import Index, Matrix, Vector
from suora.data.block import concatenate
from suora.data.column import as_numbers, kind_of
from suora.data.source import Data, Source, Wanted
from suora.data.tables import Cells
from suora.errors import DataError
from suora.formula.spec import find_column
from suora.inference.variables import Names
from suora.limits import VALUES_IN_MEMORY
from suora.wording import quoted

MOST_COLUMNS = 500


def correlate(data: Data, columns: Names, method: str, given: Names, level: float) -> tuple[Cells, Source]:
    require_choice("method", method, ("pearson", "spearman"))
    chosen, held = (_found(names, data) for names in (columns, given))
    source = data.select(Wanted(tuple(dict.fromkeys([*(chosen or data.names), *held]))))
    values = _numbers(source, [*chosen, *held])
    names = [name for name in chosen or values if name not in held]
    if not 2 <= len(names) <= MOST_COLUMNS:
        raise DataError(f"Correlations need 2 to {MOST_COLUMNS} columns of numbers, but there are {len(names):,}.")
    table = np.array([values[name] for name in (*names, *held)], float)
    first, second = np.array(list(combinations(range(len(names)), 2))).T
    r, n = _pairwise(table, len(names), method)
    labels = {"x": [names[j] for j in first], "y": [names[j] for j in second], "n": n[first, second]}
    return labels | _inferred(r[first, second], n[first, second] - len(held), method, level), source


def _found(names: Names, data: Data) -> list[str]:
    listed = [names] if isinstance(names, str) else [] if names is None else names
    return list(dict.fromkeys(find_column(name, data.names) for name in listed))


def _numbers(source: Source, named: Sequence[str]) -> dict[str, Vector]:
    blocks, held = [], 0
    for block in source.blocks():
        held += block.size * len(block.columns)
        if held > VALUES_IN_MEMORY and not source.in_memory:
            raise DataError(f"Correlations hold the columns in memory, and take up to {VALUES_IN_MEMORY:,} values.")
        blocks.append(block)
    block = concatenate(blocks)
    for doubt in source.doubts:
        if doubt.touches(block):
            raise DataError(doubt.question)
    columns = {name: own for name, own in block.columns.items() if name in named or kind_of(own) == "number"}
    for name, own in columns.items():
        if kind_of(own) == "text" or np.isinf(as_numbers(own)).any():
            odd = "text" if kind_of(own) == "text" else "infinity"
            raise DataError(f"A correlation needs finite numbers, but {quoted(name)} has {odd}.")
    return {name: as_numbers(own).astype(float) for name, own in columns.items()}


def _pairwise(table: Matrix, count: int, method: str) -> tuple[Matrix, Index]:
    """Each pair on its complete rows. Columns that lack the same rows are taken together."""
    is_known = ~np.isnan(table[:count]) & ~np.isnan(table[count:]).any(axis=0)
    alike: dict[bytes, list[int]] = {}
    for j, own in enumerate(is_known):
        alike.setdefault(np.packbits(own).tobytes(), []).append(j)
    r, n = np.full((count, count), np.nan), np.zeros((count, count), np.intp)
    for first, second in combinations_with_replacement(alike.values(), 2):
        rows = is_known[first[0]] & is_known[second[0]]
        both = list(dict.fromkeys([*first, *second]))
        unit = dict(zip(both, _standardised(table[both][:, rows], table[count:, rows], method), strict=True))
        products = np.array([unit[j] for j in first]) @ np.array([unit[j] for j in second]).T
        r[np.ix_(first, second)], r[np.ix_(second, first)] = products, products.T
        n[np.ix_(first, second)] = n[np.ix_(second, first)] = rows.sum()
    return np.where(n > 1, np.clip(r, -1, 1), np.nan), n


def _standardised(values: Matrix, given: Matrix, method: str) -> Matrix:
    """Of length 1, without what the given columns explain. NaN if that is all."""
    table = np.vstack([values, given])
    if not table.size:
        return values
    if method == "spearman":
        table = np.array([pl.Series(own).rank().to_numpy() for own in table], float)
    table = table - table[:, :1]
    table -= table.mean(axis=1, keepdims=True)
    values, given = np.split(ratio(table, lengths(table)[:, None]), [len(values)])
    if len(given):
        given = np.nan_to_num(given)
        values = values - np.linalg.lstsq(given.T, np.nan_to_num(values).T, 1e-10)[0].T @ given
    size = lengths(values)[:, None]
    return np.asarray(values / np.where(size > 1e-10, size, np.nan))


@np.errstate(all="ignore")
def _inferred(r: Vector, n: Index, method: str, level: float) -> Cells:
    """Fisher's interval. For ranks its variance is larger (Bonett and Wright 2000)."""
    t = np.where(n > 2, r * np.sqrt((n - 2) / (1 - r * r)), np.nan)
    variance = np.where(n > 3, (1 + r * r / 2 * (method == "spearman")) / (n - 3), np.nan)
    low, high = np.tanh(np.arctanh(r) + np.array([[-1], [1]]) * t_critical(level, np.inf) * np.sqrt(variance))
    return {"r": r, "statistic": t, "p_value": t_p_value(t, n - 2.0), "conf_low": low, "conf_high": high}


def square(pairs: Cells) -> tuple[list[str], Matrix]:
    place = {name: k for k, name in enumerate(dict.fromkeys([*pairs["x"], *pairs["y"]]))}
    r = np.where(np.eye(len(place)), 1, np.nan)
    for x, y, value in zip(pairs["x"], pairs["y"], pairs["r"], strict=True):
        r[place[x], place[y]] = r[place[y], place[x]] = value
    return list(place), r


def as_matrix(pairs: Cells) -> Cells:
    names, r = square(pairs)
    heading = next(own for own in ("variable" + "_" * k for k in range(len(names) + 1)) if own not in names)
    return {heading: names, **dict(zip(names, r, strict=True))}
