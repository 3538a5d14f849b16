"""Rows inside and below a table that are not observations: comments, footnotes and totals."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from suora.data.block import Origin
from suora.data.files.layout import Layout, Row
from suora.data.values.marks import decimal_shown, is_value, is_word
from suora.data.values.reading import COMMA, POINT
from suora.errors import counted, listing, quoted

SUMMARY = re.compile(
    r"(?i)(?:grand |sub-?|\w+ )?(?:totals?|sum|summe|summa|gesamt|insgesamt|yhteensä|totalt|totaal|totale|i alt|razem|celkem"
    r"|all|overall|mean|average|avg|keskiarvo|mittelwert|moyenne|median|std\.? ?(?:dev)?|stdev|sd|min|max)\b.{0,20}"
)
_FOOTNOTE = re.compile(r"(?i)[*†©]|\(?\d\)|\w[\w ]*:(?:\s|$)|(?:source|note|copyright|lähde|kilde|källa|quelle)s?\b")


def observations(
    rows: Sequence[Row], layout: Layout, origin: Origin, is_last: bool, is_all: bool
) -> tuple[list[Row], list[str]]:
    """The rows that are data, and notes on the others."""
    header, notes = list(layout.header), []
    kept = [row for row in rows if row.filled and row.cells != header and not _is_remark(row, layout)]
    comments = [row.line for row in rows if row.filled and row.is_comment and _is_remark(row, layout)]
    if comments:
        notes.append(f"Skipped the comments on {_lines(comments, origin)}.")
    if is_last and (end := _end_of_data(kept, layout)) < len(kept):
        notes.append(f"Skipped {counted(len(kept) - end, origin.noun)} below the table in {origin.name}.")
        del kept[end:]
    if summaries := _summaries(kept, layout, is_last, is_all):
        label = next((cell for cell in summaries[0].cells if is_word(cell)), "")
        named = f" ({quoted(label)})" if label else ""
        notes.append(f"Skipped {_lines([row.line for row in summaries], origin)}{named}: a summary of other rows.")
        lines = {row.line for row in summaries}
        kept = [row for row in kept if row.line not in lines]
    return kept, notes


def _lines(numbers: Sequence[int], origin: Origin) -> str:
    return f"{origin.noun}{'s' * (len(numbers) > 1)} {listing(numbers, 4)} of {origin.name}"


def _is_remark(row: Row, layout: Layout) -> bool:
    """A label may start with # too, but then its row fits the table."""
    first = row.cells[0]
    if first[:1] in "-=_+" and row.is_rule:
        return True
    return (
        first[:1] in "#/%"
        and row.is_comment
        and (0 in layout.body.numeric or first[1:2] == " " or not layout.body.fits(row))
    )


def _end_of_data(rows: Sequence[Row], layout: Layout) -> int:
    body = layout.body
    if not body.numeric:
        return len(rows)
    end = next((k + 1 for k in reversed(range(len(rows))) if body.fits(rows[k]) and not _is_footnote(rows[k])), 0)
    while end < len(rows) and not _is_footnote(rows[end]):
        row = rows[end]
        follows = end == 0 or row.line == rows[end - 1].line + 1
        has_lead = not (
            body.numeric[0] == body.filled[0] and is_word(row.cell(body.numeric[0])) and len(body.filled) > 1
        )
        if not (body.values(row) or (follows and body.is_full(row) and has_lead)):
            break
        end += 1
    return end


def _is_footnote(row: Row) -> bool:
    first = next(cell for cell in row.cells if cell)
    return (
        is_word(first) and _FOOTNOTE.match(first) is not None and sum(map(is_value, row.cells)) < max(2, row.filled - 1)
    )


def _summaries(rows: Sequence[Row], layout: Layout, is_last: bool, is_all: bool) -> list[Row]:
    """A label alone could be a real name, so where all rows are at hand the numbers must agree too."""
    body = layout.body
    if len(rows) < 3 or not body.numeric:
        return []
    leads = sorted({*body.filled[:1], *(j for j in body.filled if j not in body.numeric), *range(min(body.filled))})[:4]
    labels = {
        cell for j in leads for cell in {row.cell(j) for row in rows} if cell[:1].isalpha() and SUMMARY.fullmatch(cell)
    }
    labelled = [k for k, row in enumerate(rows) if any(row.cell(j) in labels for j in leads)] if labels else []
    if 2 * len(labelled) > len(rows):
        labelled = []
    if not is_all:
        closing = is_last and labelled == list(range(len(rows) - len(labelled), len(rows)))
        return [rows[k] for k in labelled] if closing else []
    if not labelled and not _may_total(rows, layout):
        return []
    values = _numbers(rows, body.numeric)
    ordinary = ~np.isin(np.arange(len(rows)), labelled)
    found = [k for k in labelled if _summarises(k, values, ordinary)]
    return [rows[k] for k in found or ([-1] if not labelled and _is_bare_total(rows, values, layout) else [])]


def _may_total(rows: Sequence[Row], layout: Layout) -> bool:
    """A glance at the last row: a total is no shorter than the values that it sums."""
    last, others = rows[-1], rows[-40:-1]
    digits = [j for j in layout.body.numeric if is_value(last.cell(j))]
    return (
        len(rows) > 4 and bool(digits) and not any(last.cell(j) == row.cell(j) != "0" for j in digits for row in others)
    )


def _numbers(rows: Sequence[Row], columns: Sequence[int]) -> np.ndarray:
    cells = [row.cell(j) for row in rows for j in columns]
    reading = COMMA if decimal_shown(cells[:2000]) == "," else POINT
    return reading.apply(pl.Series(cells, dtype=pl.String))[0].to_numpy().reshape(len(rows), len(columns))


def _summarises(k: int, values: np.ndarray, ordinary: np.ndarray) -> bool:
    """Whether row k sums up all ordinary rows, or the run of them just above or below it."""
    run = np.cumsum(~ordinary)
    for others in (values[ordinary], values[ordinary & (run == run[k] - 1)], values[ordinary & (run == run[k])]):
        agreeing = [
            _agrees(value, column[np.isfinite(column)]) for value, column in zip(values[k], others.T, strict=True)
        ]
        if 2 * sum(agreeing) >= np.isfinite(values[k]).sum() > 0 or (any(agreeing) and not ordinary[k:].any()):
            return True
    return False


def _agrees(value: float, others: np.ndarray) -> bool:
    if len(others) < 2 or not np.isfinite(value):
        return False
    shown = 0.5001 * 10.0 ** -len(repr(float(value)).removesuffix(".0").partition(".")[2])
    statistics = np.array([others.mean(), np.median(others), others.std(ddof=1), others.min(), others.max()])
    return bool(abs(value - others.sum()) <= shown + 0.005 * abs(value) or (np.abs(value - statistics) <= shown).any())


def _is_bare_total(rows: Sequence[Row], values: np.ndarray, layout: Layout) -> bool:
    """Under any label or none, a last row whose every number is the sum of those above it."""
    given = np.isfinite(values[-1]) & (values[-1] != 0)
    above = values[:-1, given]
    is_doubling = np.allclose(np.nansum(above[:-1], axis=0), above[-1])
    is_telling = given.sum() > 1 or rows[-1].filled < len(layout.body.filled)
    return bool(
        given.any()
        and is_telling
        and not is_doubling
        and np.allclose(np.nansum(above, axis=0), values[-1, given], 1e-9, 0)
    )
