"""Lags and differences, as further columns of a table. They are made from all rows, before any is left out."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from suora.core.types import Index, Mask
from suora.data.block import Block
from suora.data.column import Column, as_numbers, as_series, encode_keys, kind_of
from suora.data.memory import MemorySource, all_rows
from suora.data.source import Data, Source, Wanted
from suora.errors import DataError, FormulaError
from suora.formula import evaluate
from suora.formula.expressions import parse_shift
from suora.formula.spec import find_column
from suora.formula.syntax import SHIFTED, Node
from suora.messages import Message, Option
from suora.wording import listing, quoted


def lacking_shifts(names: Iterable[str], data: Data) -> list[str]:
    return [name for name in names if name not in data.names and SHIFTED.fullmatch(name)]


def can_shift(name: str, data: Data) -> bool:
    with suppress(FormulaError):
        return bool(lacking_shifts([name], data) and parse_shift(name, data.names))
    return False


def with_shifts(data: Data, names: Iterable[str], time: str | None, panel: tuple[str, ...]) -> Data:
    """With those of the named columns that are lags or differences of others."""
    if not (shifts := lacking_shifts(names, data)):
        return data
    time = time and find_column(time, data.names)
    return ShiftedData(data, shifts, time, tuple(find_column(own, data.names) for own in panel))


class ShiftedData(Data):
    def __init__(self, data: Data, shifts: Iterable[str], time: str | None, panel: tuple[str, ...]) -> None:
        self._data, self._time, self._panel, self._calls = data, time, panel, dict[str, Node]()
        for code in shifts:
            self._add(code)
        self.names, self.is_pandas, self.labels = (*data.names, *self._calls), data.is_pandas, data.labels

    def _add(self, code: str) -> None:
        """Inner ones first."""
        call = parse_shift(code, self._data.names)
        for inner in lacking_shifts(call.variables, self._data):
            self._add(inner)
        self._calls[code] = call

    def select(self, wanted: Wanted) -> Source:
        read = [*(name for call in self._calls.values() for name in call.variables), *filter(None, [self._time])]
        used = tuple(name for name in dict.fromkeys([*wanted.used, *read, *self._panel]) if name not in self._calls)
        verbatim = (wanted.verbatim | (set(self._panel) - set(wanted.used))) - {*read, *self._calls}
        source = self._data.select(wanted._replace(used=used, verbatim=frozenset(verbatim)))
        block = all_rows(source, "lag() and diff()")
        block, clock = replace(block, columns=dict(block.columns)), Clock(block, self._time, self._panel)
        for code, call in self._calls.items():
            block.columns[code] = _shifted(call, block, clock)
        kinds = tuple(kind_of(block.columns[name]) for name in wanted.used)
        return MemorySource.like(source, block, kinds, [*source.notes, *clock.notes])


def _shifted(call: Node, block: Block, clock: Clock) -> Column:
    operand, kinds = call.args[0], {name: kind_of(block.columns[name]) for name in call.variables}
    steps = int(call.args[1].value) if call.args[1:] else 1
    earlier = clock.earlier(-steps if call.calls("lead") else steps)
    is_difference = call.calls("diff")
    evaluate.require_sense(operand, kinds, numeric=is_difference)
    if not is_difference and (evaluate.is_category(operand, kinds) or kinds.get(operand.value) == "date"):
        return evaluate.categories(operand, block, {}).gather(pl.Series(earlier).replace(-1, None))
    values = evaluate.numbers(operand, block, {}).astype(float)
    # An undefined value must not pass for a missing one: as infinity, it is an error in any row that uses it.
    values = np.where(_has_all(block, kinds) & np.isnan(values), np.inf, values)
    before = np.append(values, np.nan)[earlier]
    if not is_difference:
        return np.asarray(before)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(np.isinf(before) & np.isinf(values), np.inf, values - before))


def _has_all(block: Block, names: Iterable[str]) -> Mask:
    """The rows that have a value in each of these columns."""
    has_all = np.ones(block.size, bool)
    for name in names:
        has_all &= as_series(block.columns[name]).is_not_null().to_numpy()
    return has_all


class Clock:
    """The unit and the period of each row."""

    def __init__(self, block: Block, time: str | None, panel: tuple[str, ...]) -> None:
        self._size = block.size
        self._known = np.flatnonzero(_has_all(block, [*panel, *filter(None, [time])]))
        block, self.notes = block.take(self._known), list[Message]()
        units = encode_keys(block.columns, panel).codes if panel else np.zeros(block.size, np.intp)
        periods = _in_turn(units) if time is None else self._periods(as_series(block.columns[time]), time)
        self._periods_used, self._period = np.unique(periods, return_inverse=True)
        self._start = units * len(self._periods_used)
        self._order = np.argsort(self._start + self._period, kind="stable")
        self._cells = (self._start + self._period)[self._order]
        if time is not None and len(repeats := np.flatnonzero(np.diff(self._cells) == 0)):
            raise _repeated(block.take(self._order[repeats[0] : repeats[0] + 2]), time, panel, len(repeats))

    def earlier(self, steps: int) -> Index:
        """The row of the same unit so many periods before; -1 if there is none."""
        wanted = self._periods_used - steps
        place = np.minimum(self._periods_used.searchsorted(wanted), len(wanted) - 1)
        cell = (self._start + place[self._period])[self._order]
        found = np.minimum(self._cells.searchsorted(cell), len(cell) - 1)
        is_there = (self._cells[found] == cell) & (self._periods_used[place] == wanted)[self._period[self._order]]
        earlier = np.full(self._size, -1)
        earlier[self._known[self._order[is_there]]] = self._known[self._order[found[is_there]]]
        return earlier

    def _periods(self, times: pl.Series, name: str) -> Index:
        ticks = _ticks(times, name)
        steps = np.diff(np.sort(ticks))
        gaps = steps[steps > 0]
        step = int(np.gcd.reduce(gaps)) or 1
        if gaps.size and gaps.min() > step:
            raise DataError(
                f"{quoted(name)} has no regular step. Number the periods 1, 2, 3, and pass that as ",
                Option("time"),
                ".",
            )
        if step > 1 and kind_of(times) == "number":
            self.notes.append(Message(f"{quoted(name)} goes in steps of {step:,}, so a lag is one such step."))
        return np.asarray((ticks - ticks[:1]) // step)


def _in_turn(units: Index) -> Index:
    """Numbers the rows so that those of each unit are consecutive, in their own order."""
    return np.argsort(np.argsort(units, kind="stable"))


def _ticks(times: pl.Series, name: str) -> Index:
    """Whole numbers in which the times are evenly spaced. Calendar months and days are, whatever their lengths."""
    moments = times.cast(pl.Datetime) if times.dtype == pl.Date else times
    if moments.dtype == pl.Datetime and moments.dt.time().n_unique() == 1:
        days = moments.dt.date()
        is_monthly = days.dt.day().n_unique() == 1 or (days == days.dt.month_end()).all()
        if is_monthly:
            return (12 * days.dt.year() + days.dt.month()).cast(pl.Int64).to_numpy()
        times = days
    if times.dtype.is_temporal() or times.dtype.is_integer():
        return times.to_physical().cast(pl.Int64).to_numpy()
    if kind_of(times) != "number" or not ((numbers := as_numbers(times)) % 1 == 0).all():
        raise DataError("Lags need whole numbers or dates for ", Option("time"), f", unlike those of {quoted(name)}.")
    return numbers.astype(np.int64)


def _repeated(pair: Block, time: str, panel: tuple[str, ...], count: int) -> DataError:
    values = listing([f"{quoted(name)} is {as_series(pair.columns[name])[0]}" for name in (*panel, time)])
    more = f", and {count - 1:,} more times come twice" * (count > 1)
    seen = f"A lag needs one row for each time, but {values} on both {pair.place(0)} and {pair.place(1)}{more}."
    return DataError(seen) if panel else DataError(f"{seen} If there are several units, pass ", Option("panel"), ".")
