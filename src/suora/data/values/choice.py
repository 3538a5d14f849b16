"""Settles on one notation of a column, or says why its evidence does not allow that."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time
from itertools import combinations
from typing import NamedTuple

import polars as pl

from suora.data.values.evidence import Evidence
from suora.data.values.notation import COMMA, DATES, FLAG, POINT, RATIO_OF, TEXT, Notation
from suora.errors import DataError
from suora.messages import Option
from suora.wording import counted, quoted

_RIVALS = ({"day-first", "month-first", "year-first"}, {"month-year", "month-day"}, {"h:mm", "m:ss", "ratio"})
_BARE = {mark: re.compile(rf"(?:-?\d++(?:[{mark}]\d++)?(?:e[-+]?\d++)?\n)++") for mark in ".,"}
_MAY_BE_DATES = re.compile(r"(?:(?:(?:19|20)\d{6}|[01]?\d\.(?:19|20)\d\d)\n)++")
_PROOF = re.compile(r"(?m)[.,](?:\d\d?|\d{4,})$|^-?(?:0|\d{4,})[.,]")
"""A mark that cannot be one between thousands."""
_OPTIONS = {"day-first": Option("dayfirst", True), "month-first": Option("dayfirst", False)}


class Context(NamedTuple):
    """What is known beyond the column itself."""

    decimal: str | None = None
    styles: tuple[str, ...] = ()
    """How the user said to read cells that have two readings."""
    separator: str | None = None
    shows_point: Callable[[], bool] = bool
    """Whether any column has a decimal point beyond doubt. A comma could be that of a list."""
    na: tuple[str, ...] = ()
    bare_na: bool = False
    """Whether NA among text may be a missing value as well as a level."""
    fellows: str | None = None
    """The decimal mark that the other wanted columns prove."""


def settle(name: str, evidence: Evidence, context: Context) -> Notation:
    allowed = _allowed(context)
    fitting = [notation for notation in allowed if notation not in evidence.misfits]
    if RATIO_OF in fitting and evidence.filled:
        return RATIO_OF
    numbers, dates = ([notation for notation in fitting if notation.kind == kind] for kind in ("number", "date"))
    if dates and evidence.filled and (not numbers or "padded" in evidence.examples or context.fellows == ","):
        return _date(name, dates, evidence)
    if dates and numbers and (cell := evidence.examples.get("months")) and context.decimal is None:
        if context.styles:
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
    best = min((own for own in allowed if own != FLAG), key=lambda own: evidence.misfits[own].count_)
    misfits = evidence.misfits[best]
    if 2 * misfits.count_ <= evidence.filled or 2 * misfits.distinct < evidence.distinct:
        raise _stray(name, best, evidence)
    return TEXT


def _allowed(context: Context) -> list[Notation]:
    numbers = [notation for notation in (POINT, COMMA) if context.decimal in (None, notation.style)]
    ruled_out = {style for rivals in _RIVALS if rivals & set(context.styles) for style in rivals} - set(context.styles)
    dates = [notation for style, notation in DATES.items() if style not in ruled_out]
    return [*numbers, *dates, *[RATIO_OF] * ("ratio" in context.styles), FLAG]


def _date(name: str, fitting: list[Notation], evidence: Evidence) -> Notation:
    if DATES["m:ss"] in fitting and "split seconds" in evidence.examples:
        return DATES["m:ss"]
    disputes = (evidence.examples.get(f"{a.style} or {b.style}") for a, b in combinations(fitting, 2))
    cell = next(filter(None, disputes), None)
    # With dots between them, the day is first everywhere.
    if cell is None or re.match(r"\d+\.\s?\d", cell.text):
        return fitting[0]
    ways = [*fitting, *[RATIO_OF] * (RATIO_OF not in evidence.misfits)]
    offers: list[str | Option] = []
    for notation in ways:
        offers += [" or " * bool(offers), _OPTIONS.get(notation.style, Option("read_as", notation.style))]
        offers.append(f" for {_example(cell.text, notation)}")
    unproven = f"Column {quoted(name)} has {quoted(cell.text)} on {cell.place}, and no cell shows how to read it."
    raise DataError(unproven, " Pass ", *offers, ". If these are labels, put the column in C().")


def _example(text: str, notation: Notation) -> str:
    """What a cell is read as."""
    value = notation.apply(pl.Series([text]))[0][0]
    if not isinstance(value, datetime):
        return f"{value:g}" if isinstance(value, float) else "nothing"
    if re.match(r"\d+:", text):
        minutes, seconds = divmod((value - datetime(1970, 1, 1)).total_seconds(), 60)
        parts = zip((*divmod(minutes, 60), seconds), ("h", "min", "s"), strict=True)
        return " ".join(f"{count:g} {unit}" for count, unit in parts if count) or "0 s"
    day = f"{value.day} " * (notation.style != "month-year")
    year = f" {value.year}" * (notation.style != "month-day")
    clock = f" at {value:%H:%M}" * (value.time() != time())
    return f"{day}{value:%B}{year}{clock}"


def _number(name: str, fitting: list[Notation], evidence: Evidence, context: Context) -> Notation:
    if len(fitting) == 1:
        return fitting[0]
    cell = evidence.examples.get("number")
    if cell is None:
        # Nothing is known yet, so a later block may only add the plainest decimals.
        return Notation("number", "," if context.separator == ";" else ".", grouped="spaced" in evidence.examples)
    written = "," if "," in cell.text else "."
    usual = {(",", ","): ".", (";", ","): ",", (";", "."): None}
    # Whoever writes 1.200 with all its decimals does not write 950 without them.
    is_point = written == "." and not {"short whole", "trailing zero"} <= evidence.examples.keys()
    mark = context.fellows or usual.get((str(context.separator), written), "." if is_point else None)
    mark = mark or ("." if written == "." and context.shows_point() else None)
    if mark is None:
        raise DataError(
            f"Column {quoted(name)} has {quoted(cell.text)} on {cell.place}, and nothing shows whether "
            f'"{written}" marks decimals or thousands. Pass ',
            Option("decimal", ","),
            " for a decimal comma, or ",
            Option("decimal", "."),
            " for a decimal point.",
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
    examples = evidence.examples

    def shown(sort: str) -> str:
        return f"{examples[sort].text} as {_example(examples[sort].text, notation)}"

    if notation.kind == "date":
        disputed = (sort for sort in examples if notation.style in sort.split(" or "))
        sort = next(disputed, "not ISO")
        example = f", such as {shown(sort)}" if sort in examples else ""
        return [f"dates{example}" + ", turned to UTC" * ("zoned" in examples)]
    remarks = []
    with_mark = examples.get("number") or examples.get("marked")
    if notation == COMMA and (with_mark or not examples):
        remarks.append("decimal comma")
    if notation == RATIO_OF:
        remarks.append("ratios, such as 1:10 as 0.1")
    if notation == POINT and with_mark and "," in with_mark.text:
        remarks.append("commas between thousands")
    if notation.kind == "number":
        remarks += [f"{unit} left off" for unit in evidence.units]
        if "flagged" in examples:
            remarks.append(f"flags and labels left off, such as {shown('flagged')}")
    if notation == TEXT and "quantity" in examples:
        remarks.append(f"labels such as {quoted(examples['quantity'].text)}, not numbers")
    if notation != TEXT and evidence.marks and is_final:
        remarks.append(f"{counted(evidence.marks, 'cell')} marked as missing")
    return remarks


def proven_mark(evidence: Iterable[Evidence]) -> str | None:
    """The one decimal mark that some of these columns prove, if none proves the other."""
    fitting = ({POINT, COMMA} - found.misfits.keys() for found in evidence if "marked" in found.examples)
    marks = {notation.style for own in fitting if len(own) == 1 for notation in own}
    return marks.pop() if len(marks) == 1 else None


def plain_notation(cells: Sequence[str], context: Context) -> Notation | None:
    """Of a column that starts with bare numbers which could be read no other way. It needs no closer look."""
    text = "\n".join(filter(None, cells)) + "\n"
    mark = "," if "," in text else "."
    if not _BARE[mark].fullmatch(text) or _MAY_BE_DATES.fullmatch(text):
        return None
    if mark not in text:
        return Notation("number", context.decimal or ("," if context.separator == ";" else "."), grouped=False)
    is_proven = context.decimal == mark or (context.decimal is None and _PROOF.search(text))
    return Notation("number", mark) if is_proven else None
