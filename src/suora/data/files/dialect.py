"""Which character separates the fields of a text file, and its lines as rows of cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from suora.data.files.layout import Row
from suora.data.files.options import SPACES
from suora.data.values.marks import is_value
from suora.errors import DataError
from suora.limits import LINE_BYTES

GAPS = "  "
"""Two spaces or more, so that a single one may stand inside a name."""
SEPARATORS = ("\t", ";", "|", ",", GAPS, SPACES)
DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_GAP = re.compile(r" {2,}| *\t[ \t]*")


def lines_of(data: bytes) -> list[str]:
    text = data.decode(errors="replace").rstrip("\x1a").replace("\ufeff", "")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def split(lines: Sequence[str], separator: str, first_line: int = 1, name: str = "") -> Iterator[Row]:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif separator == GAPS:
        lines, separator = [_GAP.sub("\t", line.strip()) for line in lines], "\t"
    # A quote in a comment opens nothing.
    fed = (line.replace('"', "'") + "\n" if line[:1] == "#" and line.count('"') % 2 else line + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), LINE_BYTES))
    reader, done = csv.reader(fed, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield Row(first_line + done, [cell.strip() for cell in cells])
            done = reader.line_num
    except csv.Error as error:
        raise DataError(f"Cannot read line {first_line + done} of {name}: {error}. Is a quote left open?") from None


def detect_separator(lines: Sequence[str], name: str) -> str:
    """The one that gives most lines the same number of fields, a header among them."""
    if declared := DECLARATION.fullmatch(lines[0]):
        return declared[1]
    plain = [line for line in lines if line.strip() and not line.startswith(("#", "//"))] or list(lines)
    sample = plain if len(plain) < 120 else plain[:60] + plain[-60:]
    text = "\n".join(sample)
    scores = {sep: _score(sample, sep, name) for sep in SEPARATORS if sep in text or (sep == SPACES and "\t" in text)}
    best = max((count for count, _ in scores.values()), default=0)
    good = [sep for sep, (count, _) in scores.items() if count >= max(0.7 * best, min(len(sample) / 4, 4))]
    if SPACES in good and GAPS in good and scores[SPACES] >= scores[GAPS]:
        good.remove(GAPS)
    if "\t" in good and SPACES in good and scores[SPACES][0] > scores["\t"][0] + 1:
        good.remove("\t")
    return max(good, key=lambda sep: scores[sep][1], default=",")


def _score(lines: Sequence[str], separator: str, name: str) -> tuple[int, bool]:
    rows = [row for row in split(lines, separator, name=name) if len(row.cells) > 1]
    valued = [row for row in rows if any(map(is_value, row.cells))] or rows
    if not valued:
        return 0, False
    width = Counter(len(row.cells) for row in valued[len(valued) // 4 :]).most_common(1)[0][0]
    alike = [row for row in rows if len(row.cells) == width]
    has_header = any(
        width - 1 <= len(row.cells) <= width + 1 and not any(map(is_value, row.cells[1:2]))
        for row in rows
        if row.line < valued[0].line
    )
    return len(alike), has_header or alike[0].line == 1
