"""What a user asked to be fitted, and how to ask for it again with changes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from suora.arguments import require_known
from suora.data.column import as_numbers, to_column
from suora.data.inputs import library_of, require_aligned
from suora.data.memory import MemoryData
from suora.data.source import Data, Source
from suora.errors import DataError, FormulaError, SuoraError, give_warnings
from suora.estimators.choice import CHOICES, PLAIN, Choice, choose
from suora.estimators.registry import SETTINGS
from suora.formula.design import ALL_ROWS, Design
from suora.formula.plan import plan_for
from suora.formula.selection import Selection
from suora.formula.spec import Spec, specify
from suora.messages import Message, Option
from suora.model.model import Model
from suora.wording import counted, quoted
lazy from suora.formula.shifts import with_shifts

OPTIONS = ("weights", "where", "exclude", "exclude_lines", "by", "label", "time", "panel", *CHOICES)
_PER_ROW = tuple(name for name, setting in SETTINGS.items() if setting.is_per_row)
_MAY_BE_ARRAYS = {"cluster": "cluster", "by": "group", "label": "label", "time": "time", "panel": "panel"}
_MAY_BE_ARRAYS |= {name: name for name in _PER_ROW}
"""With the name of the column that such an array becomes."""


@dataclass(slots=True)
class Request:
    formula: str
    data: Data
    options: dict[str, Any]
    """Only those that were given."""
    origin: Any = None
    """The path and the options of the reader, if the data are a file."""
    spell: Callable[[Request, dict[str, Any]], str] | None = None
    """Writes a change to the request as a command, where the user is not in Python."""
    member: Callable[[Request], Any] | None = None
    """For one group of a fit by groups: fits all by a changed request, and gives this one."""
    notes: tuple[Message, ...] = ()
    """On how the request came about."""
    source: Source | None = None
    choice: Choice = PLAIN
    """These two are known once the request has been fitted."""

    def changed(self, changes: dict[str, Any]) -> Request:
        require_known(changes, ("formula", *OPTIONS))
        options = self.options | changes
        if changes.get("exclude") is not None:
            _require_paired(changes["exclude"], self.data)
        for name in ("exclude", "exclude_lines"):
            if name in self.options and changes.get(name) is not None:
                options[name] = np.union1d(*(_positions(own[name]) for own in (self.options, changes))).tolist()
        formula = options.pop("formula", None) or self.formula
        return replace(
            self,
            formula=formula,
            options={name: value for name, value in options.items() if value is not None},
            notes=(),
        )

    def suggest(self, changes: dict[str, Any]) -> str:
        if self.spell:
            return self.spell(self, changes)
        return f"fit.refit({', '.join(_argument(name, value) for name, value in changes.items())})"

    def arguments(self) -> list[str]:
        return [_argument(name, value) for name, value in self.options.items()]

    def without_folders(self) -> Request:
        path, reading = self.origin or (None, {})
        if not isinstance(path, str | os.PathLike | list | tuple):
            return self
        names = [Path(one).name for one in path] if isinstance(path, list | tuple) else Path(path).name
        return replace(self, origin=(names, reading))

    def as_command(self) -> str:
        if self.spell:
            return self.spell(self, {})
        path, reading = self.origin or (None, {})
        given = [*self.arguments(), *(_argument(name, value) for name, value in reading.items())]
        return f"suora.fit({', '.join([repr(self.formula), _data_argument(path), *given])})"

    def prepare(self) -> tuple[Design, Source, Choice]:
        if not isinstance(self.formula, str):
            raise FormulaError(f'The formula must be text, such as "y ~ x", not {type(self.formula).__name__}.')
        data, options, choice, selection = self.data, self.options, PLAIN, ALL_ROWS
        if self.options:
            data, options = _with_arrays(data, self.options)
            choice = choose(options)
            selection = _selection(options, data)
        try:
            spec = _specified(self.formula, data, options, choice) if options else specify(self.formula, data.names)
        except SuoraError as error:
            raise _with_encoding(error, data) from None
        wanted = spec.wanted
        if selection.exclude_lines is not None:
            wanted = wanted._replace(ignored_lines=tuple(selection.exclude_lines.tolist()))
        if spec.has_shifts:
            data = with_shifts(data, wanted.used, *spec.shifting)
        self.source = source = data.select(wanted)
        if data.labels:
            spec = spec.with_labels(data.labels, dict(zip(wanted.used, source.kinds, strict=True)))
        if spec.time and source.kinds[wanted.used.index(spec.time)] not in ("number", "date"):
            raise DataError(Option("time"), f" takes numbers or dates, but {quoted(spec.time)} holds neither.")
        self.choice = choice
        has_given_weights = selection.weights is not None
        design = Design(plan_for(spec, source.kinds), selection, has_given_weights, units=dict(source.units))
        return design, source, choice

    def fitted(self, fit: Callable[[Design, Source, Choice], Model]) -> Model:
        model = fit(*self.prepare())
        give_warnings(model.notes)
        return replace(model, notes=self.notes + model.notes) if self.notes else model


def _with_encoding(error: SuoraError, data: Data) -> SuoraError:
    if data.guessed_encoding is None or all(map(str.isascii, data.names)):
        return error
    guess = f"\nThe file is not UTF-8, and was read as {data.guessed_encoding}. If its names look wrong, pass "
    return type(error)(error.message, guess, Option("encoding"), ".")


def _data_argument(path: Any) -> str:
    if path is None or hasattr(path, "read"):
        return "data"
    return repr([str(one) for one in path] if isinstance(path, list | tuple) else str(path))


def _argument(name: str, value: Any) -> str:
    """A value that is too long to write is left to a variable of the option's name."""
    if name == "formula":
        return repr(value)
    is_short_list = isinstance(value, list | tuple) and len(value) <= 50
    is_short = is_short_list or isinstance(value, str | int | float | range | None)
    return f"{name}={repr(value) if is_short else name}"


def _is_names(value: Any, data: Data) -> bool:
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return isinstance(value, str) or (is_list and len(set(value)) == len(value) <= len(data.names))


def _with_arrays(data: Data, options: dict[str, Any]) -> tuple[Data, dict[str, Any]]:
    """An option given as values, not as a column's name, becomes a column."""
    options = options.copy()
    for option, name in _MAY_BE_ARRAYS.items():
        value = options.get(option)
        if isinstance(value, int | float) and option in _PER_ROW:
            options[option] = repr(float(value))
        elif value is not None and not _is_names(value, data):
            if not isinstance(data, MemoryData):
                raise DataError("With such data, ", Option(option), " must be the name of a column.")
            while name in data.names:
                name += "_"
            require_aligned(value, data)
            data, options[option] = data.with_column(name, value), name
        elif option not in ("by", "cluster") and not isinstance(value, str | None):
            raise SuoraError(Option(option), " takes one column.")
    return data, options


def _specified(formula: str, data: Data, options: dict[str, Any], choice: Choice) -> Spec:
    weights, where, by = options.get("weights"), options.get("where"), options.get("by", ())
    if not isinstance(where, str | None):
        raise FormulaError(
            Option("where"),
            ' is a condition as text, such as "x > 0". To leave rows out by a mask, pass ',
            Option("exclude"),
            ".",
        )
    keys = (by,) if isinstance(by, str) else tuple(by)
    return specify(
        formula,
        data.names,
        weights if isinstance(weights, str) else None,
        where,
        choice.clusters,
        keys,
        choice.extras,
        options.get("label"),
        options.get("time"),
        options.get("panel"),
    )


def _selection(options: dict[str, Any], data: Data) -> Selection:
    exclude, lines = (
        None if options.get(name) is None else _positions(options[name]) for name in ("exclude", "exclude_lines")
    )
    _require_paired(options.get("exclude"), data)
    weights = None if isinstance(options.get("weights"), str) else options.get("weights")
    if weights is not None:
        require_aligned(weights, data)
        column = to_column(weights, "weights")
        if not isinstance(column, np.ndarray) and not (column.dtype.is_numeric() or column.dtype == bool):
            raise DataError("The weights must be numbers.")
        weights = as_numbers(column).astype(float, copy=len(column) < 100_000)
    return ALL_ROWS if exclude is lines is weights is None else Selection(exclude, lines, weights)


def _require_paired(exclude: Any, data: Data) -> None:
    """pandas would go by the labels of its index, and suora goes by position."""
    if not isinstance(data, MemoryData) or exclude is None:
        return
    is_mask = np.ndim(exclude) == 1 and np.asarray(exclude).dtype == bool
    if is_mask and len(exclude) != data.size:
        raise DataError(Option("exclude"), f" is a mask of {len(exclude):,} values, for {counted(data.size, 'row')}.")
    if is_mask:
        require_aligned(exclude, data)
    elif (
        library_of(exclude) == "pandas" and data.index is not None and not np.array_equal(data.index, range(data.size))
    ):
        raise DataError(Option("exclude"), " takes positions from 0, not labels of the index. Pass index.isin(labels).")


def _positions(rows: Any) -> Any:
    array = np.atleast_1d(np.asarray(sorted(rows) if isinstance(rows, set) else rows))
    if array.dtype == bool:
        return np.flatnonzero(array)
    if array.size and array.dtype.kind not in "iu":
        raise DataError(Option("exclude"), " takes the positions of rows, counted from 0, or a mask of them.")
    return array.astype(np.intp)
