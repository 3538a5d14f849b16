"""What the XML of an xlsx file says besides values: its size, and merged, hidden and uncalculated cells."""

import posixpath
import re
import zipfile
from functools import cached_property
from typing import NamedTuple
from xml.etree import ElementTree

from suora.data.files.file import File
from suora.errors import DataError
from suora.limits import WORKBOOK_CELLS
from suora.wording import quoted

_CELL = rb'<c r="([A-Z]{1,3})(\d+)"[^>]*+(?<!/)>'
SPARSE_CELLS, SPARSENESS = 2_000_000, 100
"""Past so many cells, a sheet must have a value in one of so many."""


class Span(NamedTuple):
    """Fields count from 0, and rows from 1."""

    field: int
    row: int
    last_field: int
    last_row: int


def _field(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


class Markup:
    """Of one sheet. For another format than xlsx it is empty, and finds nothing."""

    def __init__(self, file: File, title: str) -> None:
        self._xml = self._book = self._styles = b""
        if not file.start.startswith(b"PK"):
            return
        with zipfile.ZipFile(file.path) as archive:
            if {"xl/workbook.xml", "xl/styles.xml"} <= set(archive.namelist()):
                self._book, self._styles = archive.read("xl/workbook.xml"), archive.read("xl/styles.xml")
                self._xml = archive.read(_member(archive, self._book, title))
        self._require_modest(f"The sheet {quoted(title)} of {file.name}")

    def _require_modest(self, sheet: str) -> None:
        """The whole rectangle up to the last cell is held in memory."""
        corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', self._xml[:4096])
        if corner and (_field(corner[1]) + 1) * int(corner[2]) < SPARSE_CELLS:
            return
        letters, last_row, filled = set[bytes](), 0, 0
        for filled, cell in enumerate(re.finditer(_CELL, self._xml), 1):  # noqa: B007
            letters.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        widest = max(letters, key=_field, default=b"A")
        span = (_field(widest) + 1) * last_row
        if span > min(WORKBOOK_CELLS, max(SPARSE_CELLS, SPARSENESS * filled)):
            raise DataError(
                f"{sheet} spans over {span - 1:,} cells, as far as column {widest.decode()} and row {last_row:,}, "
                f"and has {filled:,} values. Delete any stray cell out there, or save the table as CSV."
            )

    @property
    def corner(self) -> tuple[int, int] | None:
        """The field and the row of the first value."""
        cell = re.search(_CELL, self._xml)
        return cell and (_field(cell[1]), int(cell[2]))

    @cached_property
    def leftmost(self) -> int:
        """The first field that has a value. Those to its left are not read."""
        return next((j for j in range(26) if re.search(rb'<c r="%c\d+"[^>]*+(?<!/)>' % (65 + j), self._xml)), 0)

    @cached_property
    def has_durations(self) -> bool:
        return re.search(rb'(?i)formatCode="[^"]*\[(?:h+|m+|s+)\]|<xf numFmtId="46"', self._styles) is not None

    @cached_property
    def _has_formulas(self) -> bool:
        return b"<f" in self._xml

    def merged(self) -> list[Span]:
        tail = self._xml[self._xml.rfind(b"</sheetData>") :]
        found = re.findall(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"', tail)
        return [Span(_field(a), int(top), _field(b), int(bottom)) for a, top, b, bottom in found]

    def hidden_rows(self) -> list[int]:
        pattern = rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"'
        return list(map(int, re.findall(pattern, self._xml))) if b" hidden=" in self._xml else []

    def summarising_rows(self) -> list[int]:
        """Those with a formula that is a statistic of other rows of its own column, as =SUM(B2:B9) in B10 is."""
        statistic = rb"(?:_xlfn\.)?(?:SUM|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.SP]*|VAR[.SP]*|SUBTOTAL)\((?:\d+,)?"
        pattern = rb'<c r="([A-Z]+)(\d+)"[^>]*+><f[^>]*+>%b\$?\1\$?\d+:\$?\1\$?\d+\)</f>' % statistic
        return sorted({int(row) for _, row in re.findall(pattern, self._xml)}) if self._has_formulas else []

    def uncalculated(self) -> list[tuple[int, int]]:
        """The field and row of each formula with no result. Programs that cannot calculate write 0, and ask for it."""
        if not self._has_formulas:
            return []
        zero = rb"|<v>0</v>" if re.search(rb'fullCalcOnLoad="(?:1|true)"', self._book) else b""
        formula = rb'<c r="([A-Z]+)(\d+)"(?:(?! t="str")[^>])*+><f[^>]*+(?:(?<=/)>|>[^<]*</f>)'
        found = re.findall(formula + rb"(?:<v\s*/>|<v></v>%b)?</c>" % zero, self._xml)
        return [(_field(letters), int(row)) for letters, row in found]


def _member(archive: zipfile.ZipFile, book: bytes, title: str) -> str:
    sheet = next(one for one in ElementTree.fromstring(book).iterfind(".//{*}sheet") if one.get("name") == title)
    key = next(value for name, value in sheet.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    return posixpath.join("/xl", next(link.attrib["Target"] for link in links if link.get("Id") == key)).lstrip("/")
