"""What the cells of a column show about how to read it. Evidence adds, block by block."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import polars as pl

from suora.data.block import Block
from suora.data.column import kind_of
from suora.data.values import dates, numbers
from suora.data.values.notation import COMMA, DATES, DAY_FIRST, FLAG, POINT, RATIO_OF, Notation, is_missing

CANDIDATES = (POINT, COMMA, *DATES.values(), RATIO_OF, FLAG)
PROBE = 40
DRESSED = r"[^-+\d.,\seE]|\se"
"""What a bare number never has."""


class Cell(NamedTuple):
    text: str
    place: str


class Misfits(NamedTuple):
    count_: int
    distinct: int
    first: Cell


@dataclass
class Evidence:
    filled: int = 0
    distinct: int = 0
    marks: int = 0
    """Cells that hold a mark for a missing value."""
    misfits: dict[Notation, Misfits] = field(default_factory=dict)
    examples: dict[str, Cell] = field(default_factory=dict)
    """The first cell of each notable sort: with a unit, or read differently by two notations that fit."""

    def __add__(self, other: Evidence) -> Evidence:
        misfits = other.misfits | self.misfits
        for notation in self.misfits.keys() & other.misfits.keys():
            a, b = self.misfits[notation], other.misfits[notation]
            misfits[notation] = Misfits(a.count_ + b.count_, a.distinct + b.distinct, a.first)
        totals = (self.filled + other.filled, self.distinct + other.distinct, self.marks + other.marks)
        return Evidence(*totals, misfits, self.examples | (other.examples | self.examples))

    @property
    def units(self) -> list[str]:
        return [sort.removeprefix("unit ") for sort in self.examples if sort.startswith("unit ")]


def examine(text: pl.Series, block: Block) -> Evidence:
    if text.dtype != pl.String:
        return _typed(text, block)
    rows = (~is_missing(text)).arg_true()
    marks = len(text) - len(rows) - text.null_count()
    if not len(rows):
        return Evidence(marks=marks)
    return _Examination(text.gather(rows), rows, block).evidence(marks)


def _typed(column: pl.Series, block: Block) -> Evidence:
    """Beside text from other files, values that already have a type speak for it."""
    filled = len(column) - column.null_count()
    if not filled:
        return Evidence()
    row = int(column.is_not_null().arg_max() or 0)
    misfits = Misfits(filled, filled, Cell(str(column[row]), block.place(row)))
    ruled_out = {notation: misfits for notation in CANDIDATES if notation.kind != kind_of(column)}
    return Evidence(filled, filled, misfits=ruled_out)


_QUANTITY = r"[-+]?\d[\d.,]*\s?(?:[^\W\d]*|(?:±|\+/?-)\s?[\d.,]+)"


class _Examination:
    def __init__(self, text: pl.Series, rows: pl.Series, block: Block) -> None:
        self.text, self.rows, self.block = text, rows, block
        self.probe = text.gather_every(max(len(text) // PROBE, 1)).to_list()
        self.found = Evidence(len(text), len(text))
        self._first = self._cell(0)
        self.values: dict[Notation, pl.Series] = {}
        self._undecided: tuple[pl.Series, pl.Series] | None = None
        """The dates that have one reading, which is all that a style reads if no cell has its spelling."""

    def evidence(self, marks: int) -> Evidence:
        self.found.marks = marks
        for notation in CANDIDATES:
            self._try(notation)
        if not self.values:
            self.found.distinct = self.text.n_unique()
            if all(re.fullmatch(_QUANTITY, cell.strip()) for cell in self.probe):
                self.found.examples["quantity"] = self._first
        self._note_disputes()
        self._note_dates()
        self._note_numbers()
        return self.found

    def _note_disputes(self) -> None:
        """The cells that two fitting notations read differently."""
        for first, second in combinations(self.values, 2):
            is_rival = first.kind == second.kind and RATIO_OF not in (first, second)
            if is_rival and self.values[first] is not self.values[second]:
                sort = "number" if first.kind == "number" else f"{first.style} or {second.style}"
                self._note(sort, self.values[first] != self.values[second])

    def _note_dates(self) -> None:
        if any(notation.kind == "date" for notation in self.values):
            self._note("zoned", self.text.str.contains(dates.ZONED))
            self._note("split seconds", self.text.str.contains(dates.SPLIT_SECONDS))
            self._note("not ISO", ~self.text.str.contains(r"^\s*\d{4}-\d\d-\d\d"))
        if DAY_FIRST in self.values:
            self._note("padded", self.text.str.contains(r"^\s*(?:0\d\.|\d{8}\s*$)"))
            months = self.values[DAY_FIRST].dt.month()
            self._note("months", months != months[0])

    def _note_numbers(self) -> None:
        if (POINT in self.values) != (COMMA in self.values):
            self._note("marked", self.text.str.contains("[.,]"))
        elif POINT in self.values:
            self._note("spaced", self.text.str.contains(r"\d[\s'’]\d"))
        if "number" in self.found.examples:
            self._note("short whole", self.text.str.contains(r"^\D*[1-9]\d\d\D*$"))
            self._note("trailing zero", self.text.str.contains(r"\.\d\d0\D*$"))
        if (POINT in self.values or COMMA in self.values) and self.text.str.contains(DRESSED).any():
            self._note_units(self.values.get(POINT, self.values.get(COMMA, self.text)))

    def _try(self, notation: Notation) -> None:
        """A notation that a glance rules out is not worth the whole column."""
        if self._is_hopeless(notation):
            self.found.misfits[notation] = Misfits(len(self.text), len(self.text), self._first)
            return
        is_moot = notation.kind == "date" and not dates.bears_on(notation.style, self.text)
        if is_moot and self._undecided is None:
            self._undecided = notation.apply(self.text)
        values, strays = self._undecided if is_moot and self._undecided else notation.apply(self.text)
        if len(strays):
            words = self.text.gather(strays).n_unique()
            self.found.misfits[notation] = Misfits(len(strays), words, self._cell(strays[0]))
        else:
            self.values[notation] = values

    @cached_property
    def _likely_dates(self) -> list[bool]:
        return [dates.is_likely(cell.strip()) for cell in self.probe]

    def _is_hopeless(self, notation: Notation) -> bool:
        if notation == FLAG:
            return not any(cell.strip().lower() in ("true", "false") for cell in self.probe)
        if notation == RATIO_OF:
            return not any(re.fullmatch(r"\s*[\d.]+\s*:\s*[\d.]+\s*", cell) for cell in self.probe)
        if notation.kind == "date":
            likely = self._likely_dates
            if POINT in self.values:
                return not all(likely) or not all(len(cell.strip()) in (6, 7, 8) for cell in self.probe)
            return not any(likely)
        # Where the other mark is plainly the decimal one, this notation can be neither right nor nearest.
        other = re.compile(rf"{re.escape(',' if notation == POINT else '.')}(?:\d\d?|\d{{4,}})(?!\d)")
        against = sum(other.search(cell) is not None for cell in self.probe)
        if (against > 0.7 * len(self.probe) > 9 and notation == POINT) or (against and POINT in self.values):
            return True
        return not any(character.isdigit() for cell in self.probe for character in cell)

    def _note_units(self, values: pl.Series) -> None:
        self._note("flagged", numbers.flagged(self.text))
        units = numbers.units(self.text.str.strip_chars())
        for unit in units.drop_nulls().unique(maintain_order=True):
            self._note(f"unit {unit}", units == unit)
        self._note("bare fraction", units.is_null() & (values.abs() < 1) & (values != 0))

    def _note(self, sort: str, where: pl.Series) -> None:
        if where.any():
            self.found.examples[sort] = self._cell(int(where.fill_null(False).arg_max() or 0))

    def _cell(self, row: int) -> Cell:
        return Cell(self.text[row].strip(), self.block.place(self.rows[row]))
