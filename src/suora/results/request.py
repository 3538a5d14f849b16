"""What a user asked to be fitted, and how to ask for it again with changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suora.data.column import as_numbers, to_column
from suora.data.inputs import shared_index
from suora.data.memory import MemoryData
from suora.data.source import Data, Source
from suora.errors import DataError, FormulaError, SuoraError, quoted
from suora.estimators.fitting import PLAIN, Choice
from suora.formula.design import ALL_ROWS, Design
from suora.formula.plan import plan_for
from suora.formula.selection import Selection
from suora.formula.spec import Spec, specify
from suora.formula.syntax import Node, quote

_MAY_BE_ARRAYS = {"cluster": "cluster", "by": "group", "x_error": "x_error", "y_error": "y_error"}
OPTIONS = ("weights", "where", "exclude", "exclude_lines", "by", *Choice._fields)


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
    source: Source | None = None

    def changed(self, changes: dict[str, Any]) -> Request:
        for name in changes.keys() - {"formula", *OPTIONS}:
            raise SuoraError(f"There is no option {quoted(name)} to change.")
        options = self.options | changes
        if "exclude" in self.options and changes.get("exclude") is not None:
            options["exclude"] = np.union1d(*(_positions(own["exclude"]) for own in (self.options, changes)))
        formula = options.pop("formula", None) or self.formula
        return replace(
            self, formula=formula, options={name: value for name, value in options.items() if value is not None}
        )

    def within(self, key: dict[str, Any]) -> Request | None:
        """For the rows of one group; None if a condition cannot name it."""
        if not _is_names(self.options["by"], self.data) or not all(
            isinstance(v, str | int | float) for v in key.values()
        ):
            return None
        texts = (str(v).lower() if isinstance(v, bool) else str(v).removesuffix(".0") for v in key.values())
        tests = [f"C({quote(name)}) == {Node('text', text).code}" for name, text in zip(key, texts, strict=True)]
        where = " and ".join([*([f"({self.options['where']})"] if "where" in self.options else []), *tests])
        formula = _specified(
            self.formula, self.data, self.options, PLAIN._replace(cluster=self.options.get("cluster"))
        ).formula.code
        return self.changed({"formula": formula, "by": None, "where": where})

    def suggest(self, changes: dict[str, Any]) -> str:
        if self.spell:
            return self.spell(self, changes)
        return f"fit.refit({', '.join(_argument(name, value) for name, value in changes.items())})"

    def as_command(self) -> str:
        if self.spell:
            return self.spell(self, {})
        path, reading = self.origin or (None, {})
        given = [_argument(name, value) for name, value in (self.options | reading).items()]
        data = (
            "data"
            if path is None
            else repr([str(one) for one in path] if isinstance(path, list | tuple) else str(path))
        )
        return f"suora.fit({', '.join([repr(self.formula), data, *given])})"

    def prepare(self) -> tuple[Design, Source, Choice]:
        if not isinstance(self.formula, str):
            raise FormulaError(f'The formula must be text, such as "y ~ x", not {type(self.formula).__name__}.')
        data, choice, selection = self.data, PLAIN, ALL_ROWS
        if self.options:
            data, options = _with_arrays(data, self.options)
            choice = Choice(**{name: options[name] for name in Choice._fields if name in options}).checked()
            spec, selection = _specified(self.formula, data, options, choice), _selection(options, data)
        else:
            spec = specify(self.formula, data.names)
        self.source = source = data.select(spec.wanted)
        return Design(plan_for(spec, source.kinds), selection), source, choice


def _argument(name: str, value: Any) -> str:
    is_short = isinstance(value, str | int | float) or (isinstance(value, list | tuple) and len(value) <= 50)
    return repr(value) if name == "formula" else f"{name}={repr(value) if is_short else name}"


def _is_names(value: Any, data: Data) -> bool:
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return isinstance(value, str) or (is_list and len(set(value)) == len(value) <= len(data.names))


def _with_arrays(data: Data, options: dict[str, Any]) -> tuple[Data, dict[str, Any]]:
    """An option given as values, not as a column's name, becomes a column."""
    options = options.copy()
    for option, name in _MAY_BE_ARRAYS.items():
        value = options.get(option)
        if isinstance(value, int | float) and option.endswith("error"):
            options[option] = repr(float(value))
        elif value is not None and not _is_names(value, data):
            if not isinstance(data, MemoryData):
                raise DataError(f"With such data, {option}= must be the name of a column.")
            while name in data.names:
                name += "_"
            _require_aligned(value, data)
            data, options[option] = data.with_column(name, value), name
        elif option != "by" and not isinstance(value, str | None):
            raise SuoraError(f"{option}= takes one column.")
    return data, options


def _require_aligned(values: Any, data: Data) -> None:
    if isinstance(data, MemoryData) and data.index is not None and hasattr(values, "iloc"):
        shared_index([values, data.index.to_series()])


def _specified(formula: str, data: Data, options: dict[str, Any], choice: Choice) -> Spec:
    weights, where, by = options.get("weights"), options.get("where"), options.get("by", ())
    if not isinstance(where, str | None):
        raise FormulaError(
            'where= is a condition as text, such as "x > 0". To choose rows by a mask, pass exclude=~mask.'
        )
    errors = tuple(text for text in (choice.x_error, choice.y_error) if text is not None)
    keys = (by,) if isinstance(by, str) else tuple(by)
    return specify(
        formula, data.names, weights if isinstance(weights, str) else None, where, choice.cluster, keys, errors
    )


def _selection(options: dict[str, Any], data: Data) -> Selection:
    exclude, lines = (
        None if options.get(name) is None else _positions(options[name]) for name in ("exclude", "exclude_lines")
    )
    weights = None if isinstance(options.get("weights"), str) else options.get("weights")
    if weights is not None:
        _require_aligned(weights, data)
        column = to_column(weights, "weights")
        if not isinstance(column, np.ndarray) and not (column.dtype.is_numeric() or column.dtype == bool):
            raise DataError("The weights must be numbers.")
        weights = as_numbers(column).astype(float, copy=len(column) < 100_000)
    return ALL_ROWS if exclude is lines is weights is None else Selection(exclude, lines, weights)


def _positions(rows: Any) -> Any:
    array = np.atleast_1d(np.asarray(sorted(rows) if isinstance(rows, set) else rows))
    if array.dtype == bool:
        return np.flatnonzero(array)
    if array.size and array.dtype.kind not in "iu":
        raise DataError("exclude= takes the positions of rows, counted from 0, or a mask of them.")
    return array.astype(np.intp)
