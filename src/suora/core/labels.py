"""Categories as integer codes into a list of labels."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from suora.core.forking import require_polars
from suora.core.types import Index, Mask

GLANCE = 256
"""So many rows show whether a column has few labels."""
FEW_LABELS, MANY_TEXTS = 4, 1 << 18
"""Polars' own way to encode text is beaten up to so many labels, and past so many rows."""


class Codes(NamedTuple):
    """`labels[codes]` are the values. The labels are sorted, and some may be unused."""

    codes: Index
    labels: pl.Series

    def take(self, rows: Index | Mask | slice) -> Codes:
        return Codes(self.codes[rows], self.labels)

    def against(self, labels: pl.Series) -> Codes:
        """The same values as codes into other labels; -1 where those lack one."""
        if same(self.labels, labels):
            return Codes(self.codes, labels)
        return Codes(positions(self.labels, labels)[self.codes], labels)


def same(first: pl.Series, second: pl.Series) -> bool:
    return first is second or (len(first) == len(second) and first.equals(second))


def encode(values: pl.Series) -> Codes:
    """Null is a value like any other."""
    require_polars()
    if isinstance(values.dtype, pl.Enum) and not values.has_nulls():
        labels = values.dtype.categories.cast(values.dtype).alias(values.name)
        return Codes(values.to_physical().to_numpy().astype(np.intp), labels)
    if values.dtype.is_integer() and (in_range := _encode_range(values)):
        return in_range
    if values.dtype == pl.Struct and len(values) > GLANCE and (combined := _encode_keys(values)):
        return combined
    if values.dtype in (pl.String, pl.Boolean) and not values.has_nulls() and (few := _encode_few(values)):
        return few
    if values.dtype == pl.String and len(values) > MANY_TEXTS:
        return _encode_many(values.rechunk())
    labels = values.unique().sort(nulls_last=True)
    return Codes(positions(values, labels), labels)


def _encode_range(values: pl.Series) -> Codes | None:
    """Integers that lie close together need no search: the labels are all those from the least to the greatest."""
    if values.dtype in (pl.Int128, pl.UInt128) or not len(values) or values.has_nulls():
        return None
    numbers = values.to_numpy()
    low, high = int(numbers.min()), int(numbers.max())
    if high - low >= 2 * len(values) or high >= 2**63 - 1:
        return None
    codes = np.subtract(numbers, low, dtype=np.intp, casting="unsafe") if low else numbers.astype(np.intp, copy=False)
    return Codes(codes, pl.Series(values.name, np.arange(low, high + 1, dtype=numbers.dtype)))


def _encode_many(values: pl.Series) -> Codes:
    """Each row finds one that stands for its value, in a table by hash. Only those that collide take a search."""
    slots = (values.hash().to_numpy() >> np.uint64(64 - len(values).bit_length())).view(np.intp)
    rows = np.arange(len(values), dtype=np.uint32)
    table = np.empty(1 << len(values).bit_length(), np.uint32)
    table[slots] = rows
    chosen = table.take(slots)
    collided = values.gather(chosen).ne_missing(values).arg_true()
    strays = pl.DataFrame({"row": collided, "key": values.gather(collided)})
    chosen[collided.to_numpy()] = strays.select(pl.col("row").first().over("key")).to_series().to_numpy()
    distinct = np.flatnonzero(chosen == rows)
    distinct = distinct[values.gather(distinct).arg_sort(nulls_last=True).to_numpy()]
    table[distinct] = rows[: len(distinct)]
    return Codes(table.take(chosen).astype(np.intp), values.gather(distinct))


def _encode_keys(values: pl.Series) -> Codes | None:
    """Several keys as one number, which sorts as they do."""
    keys = list(map(encode, values.struct.unnest()))
    if prod(len(key.labels) for key in keys) >= 2**62:
        return None
    cell, shape = cells(keys)
    codes, numbers = encode(pl.Series(cell))
    parts = zip(keys, np.unravel_index(numbers.to_numpy(), shape), strict=True)
    return Codes(codes, pl.DataFrame([key.labels.gather(part) for key, part in parts]).to_struct(values.name))


def _encode_few(values: pl.Series) -> Codes | None:
    """Few rows are quicker in a dict, and few labels are quicker to compare with than to hash."""
    head = values.head(GLANCE).to_list()
    names = sorted(set(head))
    labels = pl.Series(values.name, names, values.dtype)
    if len(head) == len(values):
        index = {name: code for code, name in enumerate(names)}
        return Codes(np.array([index[name] for name in head], np.intp), labels)
    if len(names) > FEW_LABELS:
        return None
    codes = np.zeros(len(values), np.uint8)
    for code, name in enumerate(names, 1):
        codes += (values == name).to_numpy().view(np.uint8) * np.uint8(code)
    return Codes(np.subtract(codes, 1, dtype=np.intp), labels) if codes.all() else None


def positions(values: pl.Series, labels: pl.Series) -> Index:
    """Where each value stands among the labels; -1 if nowhere."""
    if values.dtype == labels.dtype == pl.String and not labels.has_nulls() and len(labels) <= 10_000:
        found = values.cast(pl.Enum(labels), strict=False).to_physical()
    else:
        if values.dtype != labels.dtype:
            both = pl.concat([values.to_frame("key"), labels.to_frame("key")], how="vertical_relaxed")["key"]
            values, labels = both[: len(values)], both[len(values) :]
        known = labels.to_frame("key").with_row_index()
        found = values.to_frame("key").join(known, "key", "left", nulls_equal=True, maintain_order="left")["index"]
    return found.cast(pl.Int64).fill_null(-1).to_numpy().astype(np.intp, copy=False)


def union(first: pl.Series, second: pl.Series) -> tuple[pl.Series, Index, Index]:
    """The labels of both, and where those of each stand among them."""
    codes, labels = encode(pl.concat([first.to_frame("key"), second.to_frame("key")], how="vertical_relaxed")["key"])
    return labels.alias(first.name), codes[: len(first)], codes[len(first) :]


def cells(factors: list[Codes]) -> tuple[Index, tuple[int, ...]]:
    """One code for each combination of levels, and the shape of their table."""
    code = factors[0].codes
    for factor in factors[1:]:
        code = code * len(factor.labels) + factor.codes
    return code, tuple(len(factor.labels) for factor in factors)
