"""Rows inside and below a table that are not observations: comments, repeated headers, footnotes and totals."""

from __future__ import annotations

import re
from collections.abc import Sequence

from suora.data.block import Origin
from suora.data.files.layout import Body, Layout, Row
from suora.data.files.totals import Sums, summaries
from suora.data.values.marks import is_value, is_word
from suora.wording import counted, listing, quoted

_SOURCE = re.compile(r"(?i)©|(?:source|note|copyright|lähde|kilde|källa|quelle|fuente)s?\s*:")
_FOOTNOTE = re.compile(r"[*†]|\(?\d\)|\w[\w ]*:(?:\s|$)")
FOOTER_ROWS = 300


def observations(
    rows: Sequence[Row],
    layout: Layout,
    origin: Origin,
    is_first: bool = True,
    is_last: bool = True,
    whole_sums: Sums | None = None,
) -> tuple[list[Row], list[str]]:
    """The rows that are data, and notes on the others."""
    notes = []
    comments = _comments(rows, layout.body)
    skipped = set(comments)
    kept = [row for row in rows if any(row.cells) and row.cells not in layout.headers and row.line not in skipped]
    kept = [row for row in kept if not (row.cells[0][:1] in "-=_+" and row.is_rule)]
    if comments:
        notes.append(f"Skipped the comments on {_lines(comments, origin)}.")
    if repeats := [row.line for row in rows if len(kept) < len(rows) and row.cells in layout.headers]:
        notes.append(f"Skipped the header again on {_lines(repeats, origin)}.")
    if is_last and (end := _end_of_data(kept, layout.body)) < len(kept):
        notes.append(f"Skipped {counted(len(kept) - end, origin.noun)} below the table in {origin.name}.")
        del kept[end:]
    if found := summaries(kept, layout.body, is_first, is_last, whole_sums):
        label = next((f" ({quoted(cell)})" for cell in kept[found[0]].cells if is_word(cell)), "")
        notes.append(f"Skipped {_lines([kept[k].line for k in found], origin)}{label}: a summary of other rows.")
        for k in reversed(found):
            del kept[k]
    return kept, notes


def _lines(numbers: Sequence[int], origin: Origin) -> str:
    return f"{origin.noun}{'s' * (len(numbers) > 1)} {listing(numbers, 4)} of {origin.name}"


def _comments(rows: Sequence[Row], body: Body) -> list[int]:
    """A few rows that would fit have been commented out. Many of them are labels such as #1."""
    marked = [row for row in rows if row.cell(0)[:1] in "#/%" and row.is_comment]
    fitting = {
        row.line for row in marked if body.fits(row) and 0 not in body.numeric and not row.cell(0).startswith("# ")
    }
    are_labels = len(fitting) > max(3, len(rows) // 1000)
    return [
        row.line
        for row in marked
        if not ((are_labels and row.line in fitting) or (body.has_hashed_labels and body.fits(row)))
    ]


def _end_of_data(rows: Sequence[Row], body: Body) -> int:
    if not body.numeric:
        return len(rows)

    def is_data(row: Row) -> bool:
        is_known_label = row.filled == 1 and len(row.cells) > 1 and row.cell(0) in labels
        return is_known_label or (body.fits(row) and not _SOURCE.match(row.cell(0)))

    labels = {
        row.cell(0) for row in rows[-2 * FOOTER_ROWS :] if 0 not in body.numeric and is_value(row.cell(body.numeric[0]))
    }

    # A gap, then words, and no table after that: whatever numbers follow belong to the footer.
    for k in range(max(len(rows) - FOOTER_ROWS, 1), len(rows)):
        if rows[k].line > rows[k - 1].line + 1 and not is_data(rows[k]) and is_word(next(filter(None, rows[k].cells))):
            tabular = [is_data(row) and body.is_full(row) and not body.words(row) for row in rows[k:]]
            if sum(tabular) < (3 if len(body.numeric) == 1 and rows[k].filled < len(body.filled) else 1):
                return min(k, _end_of_data(rows[:k], body))
    end = next((k + 1 for k in reversed(range(len(rows))) if is_data(rows[k])), 0)
    while end < len(rows) and _continues(rows[end], rows[end - 1] if end else None, body):
        end += 1
    return end


def _continues(row: Row, before: Row | None, body: Body) -> bool:
    """Whether a last row that does not fit is still data, to be refused for its stray words rather than skipped."""
    lead = next(filter(None, row.cells))
    if is_word(lead) and (_SOURCE.match(lead) or _FOOTNOTE.match(lead)):
        return False
    starts_like_text = (
        body.numeric[0] == body.filled[0] and len(body.filled) > 1 and lead[0].isalpha() and is_word(lead)
    )
    return bool(body.values(row)) or (
        (before is None or row.line == before.line + 1) and body.is_full(row) and not starts_like_text
    )
