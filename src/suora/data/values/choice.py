"""Settles on one notation of a column, or says why its evidence does not allow that."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from suora.data.values.evidence import Evidence
from suora.data.values.notation import COMMA, DAY_FIRST, FLAG, MONTH_FIRST, POINT, TEXT, Notation
from suora.errors import DataError
from suora.messages import Option
from suora.wording import counted, quoted


def _unknown() -> None:
    return None


class Context(NamedTuple):
    """What is known beyond the column itself."""

    decimal: str | None = None
    dayfirst: bool | None = None
    separator: str | None = None
    shown: Callable[[], str | None] = _unknown
    """The decimal mark that the other columns show."""
    na: tuple[str, ...] = ()


def settle(name: str, evidence: Evidence, context: Context) -> Notation:
    allowed = _allowed(context)
    fitting = [notation for notation in allowed if notation not in evidence.misfits]
    numbers, dates = ([notation for notation in fitting if notation.kind == kind] for kind in ("number", "date"))
    if dates and evidence.filled and (not numbers or "padded" in evidence.examples or context.shown() == ","):
        return _date(name, dates, evidence)
    if dates and numbers and (cell := evidence.examples.get("months")) and context.decimal is None:
        if context.dayfirst is not None:
            return dates[0]
        raise DataError(
            f"Column {quoted(name)} has {quoted(cell.text)} on {cell.place}, which may be a month or a number. Pass ",
            Option("dayfirst", True),
            " for months or ",
            Option("decimal", "."),
            " for numbers.",
        )
    if numbers:
        _require_one_unit(name, evidence)
        return _number(name, numbers, evidence, context)
    if FLAG in fitting:
        return FLAG
    best = min(
        (notation for notation in allowed if notation != FLAG), key=lambda notation: evidence.misfits[notation].count_
    )
    misfits = evidence.misfits[best]
    if 2 * misfits.count_ <= evidence.filled or 2 * misfits.distinct < evidence.distinct:
        raise _stray(name, best, evidence)
    return TEXT


def _allowed(context: Context) -> list[Notation]:
    numbers = [notation for notation in (POINT, COMMA) if context.decimal in (None, notation.style)]
    dates = [DAY_FIRST, MONTH_FIRST] if context.dayfirst is None else [DAY_FIRST if context.dayfirst else MONTH_FIRST]
    return [*numbers, *dates, FLAG]


def _date(name: str, fitting: list[Notation], evidence: Evidence) -> Notation:
    # With dots between them, the day is first everywhere.
    if len(fitting) > 1 and (cell := evidence.examples.get("date")) and not re.match(r"\d+\.", cell.text):
        raise DataError(
            f"Column {quoted(name)} has dates such as {quoted(cell.text)} on {cell.place}, and none shows whether the "
            "day or the month is first. Pass ",
            Option("dayfirst", True),
            " or ",
            Option("dayfirst", False),
            ".",
        )
    return fitting[0]


def _number(name: str, fitting: list[Notation], evidence: Evidence, context: Context) -> Notation:
    if len(fitting) == 1:
        return fitting[0]
    cell = evidence.examples.get("number")
    if cell is None:
        # Nothing is known yet, so a later block may only add the plainest decimals.
        return Notation("number", "," if context.separator == ";" else ".", grouped=False)
    written = "," if "," in cell.text else "."
    usual = {(",", ","): ".", (";", ","): ",", (";", "."): None}
    # Whoever writes 1.200 with all its decimals does not write 950 without them.
    is_point = written == "." and not {"short whole", "trailing zero"} <= evidence.examples.keys()
    mark = context.shown() or usual.get((str(context.separator), written), "." if is_point else None)
    if mark is None:
        raise DataError(
            f"Column {quoted(name)} has {quoted(cell.text)} on {cell.place}, and nothing shows whether "
            f'"{written}" marks decimals or thousands. Pass ',
            Option("decimal", ","),
            " or ",
            Option("decimal", "."),
            ".",
        )
    return Notation("number", mark)


def _require_one_unit(name: str, evidence: Evidence) -> None:
    cells = [evidence.examples[f"unit {unit}"] for unit in evidence.units]
    if "%" in evidence.units and "bare fraction" in evidence.examples:
        cells.append(evidence.examples["bare fraction"])
    if len(cells) > 1:
        both = " and ".join(f"{quoted(cell.text)} on {cell.place}" for cell in cells[:2])
        raise DataError(f"Column {quoted(name)} mixes units: it has {both}. Write all its values in one unit.")


def _stray(name: str, notation: Notation, evidence: Evidence) -> DataError:
    count, _, cell = evidence.misfits[notation]
    style = {".": " with a decimal point", ",": " with a decimal comma"}.get(notation.style, "")
    values = f"{notation.kind}s{style if set(cell.text) <= set('0123456789.,-+ ') else ''}"
    return DataError(
        f"Column {quoted(name)} has {quoted(cell.text)} on {cell.place}, but {evidence.filled - count:,} of its "
        f"{evidence.filled:,} values are {values}.\nCorrect the cell, or pass ",
        Option("na", cell.text[:60]),
        " to leave such rows out. If the values are labels, put the column in C().",
    )


def explain(notation: Notation, evidence: Evidence, is_final: bool) -> list[str]:
    """How a column was read, in so far as that is worth saying."""
    if notation.kind == "date":
        is_open = DAY_FIRST not in evidence.misfits and MONTH_FIRST not in evidence.misfits
        order = "dates" if is_open and "date" not in evidence.examples else f"dates, {notation.style}"
        return [order + ", turned to UTC" * ("zoned" in evidence.examples)]
    remarks = []
    if notation == COMMA:
        remarks.append("decimal comma")
    if notation == POINT and "," in evidence.examples.get("number", ("",))[0]:
        remarks.append("commas between thousands")
    if notation.kind == "number":
        remarks += [f"{unit} left off" for unit in evidence.units]
    if notation != TEXT and evidence.marks and is_final:
        remarks.append(f"{counted(evidence.marks, 'cell')} marked as missing")
    return remarks
