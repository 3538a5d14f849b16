"""The overrides of the file reader."""

import codecs
from collections.abc import Sequence
from typing import Any, TypedDict

from suora.arguments import require_choice, require_known
from suora.errors import SuoraError
from suora.wording import quoted
lazy from suora.data.values.notation import READ_AS

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


class ReadOptions(TypedDict, total=False):
    """Each is found from the file unless it is given."""

    sep: str | None
    decimal: str | None
    encoding: str | None
    header_row: int | None
    sheet: str | int | None
    na: str | float | Sequence[str | float] | None
    dayfirst: bool | None
    read_as: str | Sequence[str] | None
    as_is: bool | None


def checked(options: ReadOptions) -> ReadOptions:
    require_known(options, ReadOptions.__annotations__)

    options = options.copy()
    if (decimal := options.get("decimal")) is not None:
        require_choice("decimal", decimal, (".", ","))
    if (sep := options.get("sep")) is not None:
        options["sep"] = sep = _SEPARATORS.get(sep, sep)
        if len(sep.encode()) != 1 or sep in '"\r\n':
            raise SuoraError(f'sep must be one character, "tab" or "space", but it is {quoted(sep)}.')
    if (row := options.get("header_row")) is not None and (not isinstance(row, int) or row < 0):
        raise SuoraError(f"header_row is the header's line, counted from 1, or 0 if there is none; it is {row}.")
    for style in _listed(options.get("read_as")):
        require_choice("read_as", style, READ_AS)
    if encoding := options.get("encoding"):
        try:
            "".encode(codecs.lookup(encoding).name)
        except LookupError:
            raise SuoraError(f'There is no encoding {quoted(encoding)}. Try "utf-8" or "windows-1252".') from None
    return options


def _listed(values: Any) -> list[Any]:
    return [] if values is None else [values] if isinstance(values, str | int | float) else list(values)


def missing_values(options: ReadOptions) -> tuple[str, ...]:
    return tuple(str(mark).strip() for mark in _listed(options.get("na")))


def styles(options: ReadOptions) -> tuple[str, ...]:
    dayfirst = options.get("dayfirst")
    order = [] if dayfirst is None else ["day-first" if dayfirst else "month-first"]
    return (*order, *_listed(options.get("read_as")))
