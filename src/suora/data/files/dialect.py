"""Which character separates the fields of a text file. Lines are split here only to find that and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from suora.data.files.layout import Row, RowNames
from suora.data.files.quoting import GAPS, SPACES
from suora.data.values.marks import is_missing, is_value, is_word
from suora.errors import DataError
from suora.limits import LINE_BYTES

SEPARATORS = ("\t", ";", "|", ",", GAPS, SPACES)
DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_GAP = re.compile(r" {2,}| *\t[ \t]*")


def split(lines: Sequence[str], separator: str, first_line: int = 1, name: str = "") -> Iterator[Row]:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif separator == GAPS:
        lines, separator = [_GAP.sub("\t", line.strip()) for line in lines], "\t"

    def fed() -> Iterator[str]:
        """A quote in a comment opens nothing."""
        for k, line in enumerate(lines):
            is_comment = k == done and line[:1] == "#" and line.count('"') % 2
            yield (line.replace('"', "'") if is_comment else line) + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), LINE_BYTES))
    reader, done = csv.reader(fed(), delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield Row(first_line + done, list(map(str.strip, cells)))
            done = reader.line_num
    except csv.Error as error:
        raise DataError(f"Cannot read line {first_line + done} of {name}: {error}. Is a quote left open?") from None


def detect_separator(lines: Sequence[str], name: str) -> str:
    """The one that gives most lines the same number of fields, a header among them."""
    if declared := DECLARATION.fullmatch(lines[0]):
        return declared[1]
    plain = [line for line in lines if '"' in line or (line.strip() and not line.startswith(("#", "//")))]
    plain = plain or list(lines)
    sample = plain if len(plain) < 120 else plain[:60] + plain[-60:]
    text = "\n".join(sample)
    if _is_one_column(sample):
        return "\t"
    scores = {sep: _score(sample, sep, name) for sep in SEPARATORS if sep in text or (sep == SPACES and "\t" in text)}
    best = max((count for count, _ in scores.values()), default=0)
    good = [sep for sep, (count, _) in scores.items() if count >= max(0.7 * best, min(len(sample) / 4, 4))]
    # Spaces and tabs are taken as one separator only if that makes more lines alike.
    if SPACES in good and GAPS in good and scores[SPACES] >= scores[GAPS]:
        good.remove(GAPS)
    if "\t" in good and SPACES in good and scores[SPACES][0] > scores["\t"][0] + 1:
        good.remove("\t")
    return max(good, key=lambda sep: scores[sep][1], default=",")


def _is_one_column(lines: Sequence[str]) -> bool:
    """A name above single values, where the commas and spaces are either in the name or in the values."""
    name, rest = lines[0].strip(), [line.strip() for line in lines[1:]]
    text = "\n".join(rest)
    if not is_word(name) or re.search(r'[\t;|"]', name + text) or any(own in name and own in text for own in ", "):
        return False
    return not re.search(r"[\d,]", name + text) or all(is_value(cell) or is_missing(cell) for cell in rest)


def row_names(line: str, separator: str) -> RowNames:
    if line.startswith('"') and re.search(r'[,;\s]-?\d[^"]*(?:"|$)', re.sub(r'"[^"]*"', '""', line)):
        return "quoted"
    return "possible" if separator.isspace() or line.startswith('"') else None


def _score(lines: Sequence[str], separator: str, name: str) -> tuple[int, bool]:
    rows = [row for row in split(lines, separator, name=name) if len(row.cells) > 1]
    valued = [row for row in rows if any(map(is_value, row.cells))] or rows
    if not valued:
        return 0, False
    width = Counter(len(row.cells) for row in valued[len(valued) // 8 :]).most_common(1)[0][0]
    alike = [row for row in rows if len(row.cells) == width]
    has_header = any(
        width - 1 <= len(row.cells) <= width + 1 and not any(map(is_value, row.cells[1:2]))
        for row in rows
        if row.line < valued[0].line
    )
    return len(alike), has_header or alike[0].line == 1


def quotes_all_text(lines: Sequence[str], separator: str) -> bool:
    """As R does, whose NA is then the only word without quotes."""
    text = "\n".join(lines)
    bare = re.sub(r'"[^"]*"', "", text).replace("\n", separator).split(separator)
    words = {cell.strip() for cell in bare} - {"NA", "TRUE", "FALSE"}
    return '"' in text and not any(map(is_word, words))
