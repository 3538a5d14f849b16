"""From a command's arguments to a fit."""

import atexit
import os
import re
from dataclasses import replace
from functools import partial
from typing import cast

from typer import BadParameter

from suora.api import load
from suora.cli.options import ModelFlags, ReaderFlags, assignments, given
from suora.cli.telling import owe
from suora.data.column import kind_of
from suora.data.files.formats import open_files
from suora.data.options import ReadOptions
from suora.data.source import Data, Wanted
from suora.data.typed import typed_data
from suora.errors import DataError, FormulaError, ModelError, SuoraError
from suora.formula.syntax import quote
from suora.formula.tokens import match_column
from suora.messages import Message, Option
from suora.model.storage import is_saved_model
from suora.results.fit import Fit, fit_request
from suora.results.groups import Fits
from suora.results.request import OPTIONS, Request
from suora.results.suggesting import spell
from suora.wording import listing, quoted
lazy from suora.data.partitions import RemoteFiles

_TYPED = re.compile(r"[^=;/\\]+=[^=;]+(?:;[^=;]+=[^=;]+)+;?\s*")
"""Such as x=1,2,3; y=2,4,5."""
_BRACKETED = r"^(?:c?\(|\[)\s*(.*?)\s*[])]$"
"""Values as R or Python has them: c(1, 2), (1, 2) or [1, 2]."""


def open_file(file: str, reader: ReaderFlags, scheduler: str | None = None, hint: str = "") -> Data:
    options = cast("ReadOptions", given(reader))
    if _TYPED.fullmatch(file) and not os.path.exists(file):
        return typed_data(_typed_columns(file), "the command line", options)
    if scheduler is None:
        return open_files(file, options, hint)
    try:
        from distributed import Client
    except ImportError:
        raise SuoraError('--scheduler needs Dask. Install it: pip install "dask[dataframe,distributed]"') from None

    atexit.register(Client(scheduler, timeout=10).close)  # type: ignore[no-untyped-call]
    return RemoteFiles(file, options)


def open_new(new: str, sheet: str | None, file: str, reader: ReaderFlags) -> Data:
    """The file of new rows. Beside data, it is written like them but has its own layout."""
    if is_saved_model(file):
        reader = replace(reader, sheet=sheet or reader.sheet)
    else:
        reader = ReaderFlags(
            decimal=reader.decimal, na=reader.na, dayfirst=reader.dayfirst, read_as=reader.read_as, sheet=sheet
        )
    data = open_files(new, cast("ReadOptions", given(reader)))
    for note in data.feeds[0].opening_notes:
        if Option("sheet") in note.options:
            raise DataError(
                f"{data.feeds[0].name} has several sheets. Say which holds the new rows with ",
                Option("sheet", of_new_rows=True),
                ".",
            )
    owe(lambda: data.selected.notes if data.selected else ())
    return data


def fit_any(
    file: str, formula: str | None, modelling: ModelFlags, reader: ReaderFlags, data: Data | None = None
) -> Fit | Fits:
    may_be_model = file.endswith(".json") and formula is None and not given(modelling)
    if is_saved_model(file) or (may_be_model and _is_damaged(file)):
        if formula or given(modelling):
            raise BadParameter("A saved model takes no formula, and no option of fitting.")
        return _owing(load(file))
    named = map(quote, filter(None, [modelling.response, *(modelling.predictors or ())]))
    data = data or open_file(file, reader, modelling.scheduler, formula or " ".join(named))
    options = {name: value for name, value in given(modelling).items() if name in OPTIONS}
    if "exclude_lines" in options:
        options["exclude_lines"] = _lines(options["exclude_lines"])
    text = _formula(formula, modelling, data)
    request = Request(text, data, options, (file, given(reader)), partial(spell, scheduler=modelling.scheduler))
    if formula is None and modelling.response is None:
        request.notes = (Message(f"No formula was given, so {text} was fitted."),)
    return _owing(Fits(request) if modelling.by else fit_request(request))


def _owing(result: Fit | Fits) -> Fit | Fits:
    owe(lambda: result.notes)
    return result


def fit_one(
    file: str, formula: str | None, modelling: ModelFlags, reader: ReaderFlags, data: Data | None = None
) -> Fit:
    if modelling.by:
        raise BadParameter(
            "This command takes one model. Choose a group with --where, or ask --within a category of the model.",
            param_hint="--by",
        )
    return cast("Fit", fit_any(file, formula, replace(modelling, by=None), reader, data))


def _is_damaged(file: str) -> bool:
    """A JSON file that is no table is most likely what is left of a model."""
    try:
        open_files(file, {})
    except DataError:
        return True
    return False


def _lines(text: str) -> list[int]:
    try:
        ranges = [[int(end) for end in part.split("-", 1)] for part in text.split(",")]
    except ValueError:
        ranges = []
    if not ranges or any(not 0 <= ends[-1] - ends[0] < 10**7 for ends in ranges):
        raise BadParameter("Write line numbers or ranges, as in 14,20-22.", param_hint="--exclude-lines")
    return [line for ends in ranges for line in range(ends[0], ends[-1] + 1)]


def _formula(formula: str | None, modelling: ModelFlags, data: Data) -> str:
    response, predictors = modelling.response, modelling.predictors
    if formula is not None and (response or predictors):
        raise BadParameter("Give a formula, or -y and -x, but not both.")
    if formula is not None:
        return formula
    if response is None and not predictors:
        predictors, response = _only_pair(data, modelling.by or [])
    elif response is None or not predictors:
        raise BadParameter("Give both -y and -x.")
    y, *xs = (quote(match_column(name, data.names) or name) for name in (response, *predictors))
    return f"{y} ~ {' + '.join(xs)}"


def _only_pair(data: Data, keys: list[str]) -> tuple[list[str], str]:
    """The predictor and the response of a table of two columns. x comes first, unless they are named y and x."""
    names = tuple(name for name in data.names if name not in keys)
    if len(names) == 2:
        first = next(data.select(Wanted(names)).blocks())
        if [kind_of(first.columns[name]) for name in names] in (["number", "number"], ["date", "number"]):
            x, y = reversed(names) if [name.lower() for name in names] == ["y", "x"] else names
            return [x], y
    columns = listing([quoted(name) for name in data.names], 40)
    raise FormulaError(f"Say what to fit, with a formula or with -y NAME -x NAME. The columns are {columns}.")


def rows_at(items: list[str] | None, fit: Fit | Fits, reader: ReaderFlags) -> Data:
    """A variable given once holds for every row."""
    variables = fit.predictors
    values: dict[str, list[str]] = {}
    for name, value in assignments(items, "--at"):
        if not name and len(variables) != 1:
            raise BadParameter("Write NAME=VALUE.", param_hint="--at")
        values.setdefault(name or variables[0], []).append(value)
    count = max(map(len, values.values()))
    if any(len(own) not in (1, count) for own in values.values()):
        raise ModelError("Give each variable once, or as often as the others.")
    columns = {name: own * (count // len(own)) for name, own in values.items()}
    return typed_data(columns, "--at", cast("ReadOptions", given(replace(reader, na=None))))


def _typed_columns(text: str) -> dict[str, list[str]]:
    """Spaces part the values if there are any, so that a comma may be a decimal mark."""
    pairs = assignments([part for part in text.split(";") if part.strip()], "FILE")
    pairs = [(name, re.sub(_BRACKETED, r"\1", values)) for name, values in pairs]
    columns = {name: re.split(r",?\s+" if re.search(r"\s", values) else ",", values) for name, values in pairs}
    if len(columns) < len(pairs) or len({len(values) for values in columns.values()}) > 1:
        counts = listing([f"{quoted(name)} has {len(values)}" for name, values in columns.items()])
        raise DataError(f"Give each name once, with equally many values, but {counts}.")
    return columns
