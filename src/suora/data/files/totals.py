"""Rows that sum up other rows. A label alone could be a real name, so the numbers must agree too."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from suora.core.types import Mask, Matrix, Vector
from suora.data.files.layout import Body, Row
from suora.data.values.marks import is_word
from suora.data.values.notation import COMMA, POINT, Notation

TOTAL = re.compile(
    r"(?i)\b(?:(?:sub|sous-)?tota+l[est]?|sum|summ[ae]|\w*gesamt\w*|ergebnis|yhteensä|i alt|razem|celkem|ensemble)\b"
    r"|^(?:over)?all\b|合計|合计|итого"
)
TOTAL_BYTES = (b"otal", b"OTAL", b"umme", b"rgebnis", b"hteens", "合".encode())
"""Enough of those words to send a chunk of a large file to be read row by row."""
STATISTIC = re.compile(
    r"(?i)(?:mean|average|avg|keskiarvo|mittelwert|moyenne|平均|median"
    r"|s\.?d|st(?:an)?d\w*\.? ?(?:dev\w*)?|min(?:imum)?|max(?:imum)?)[.:]?"
)
_STATISTICS: dict[str, Sequence[Callable[..., Any]]] = dict.fromkeys(
    ("sd", "s.", "st"), (partial(np.std, ddof=1), np.std)
)
_STATISTICS |= {"mi": (np.min, np.mean), "ma": (np.max,)}
"""By the first letters of their labels; any other is a mean or a median."""
CLOSING_ROWS = 8
Sums = Callable[[Notation], Vector]
"""The sum of each numeric column over the whole file."""


def numbers_of(rows: Sequence[Row], columns: Sequence[int], notation: Notation) -> Matrix:
    cells = pl.Series([row.cell(j) for row in rows for j in columns], dtype=pl.String)
    values = notation.apply(cells)[0].to_numpy().reshape(len(rows), len(columns))
    return np.where(np.isfinite(values), values, np.nan)


def summaries(rows: Sequence[Row], body: Body, is_first: bool, is_last: bool, whole_sums: Sums | None) -> list[int]:
    """`whole_sums` is there if these are not all the rows."""
    if len(rows) < 3 or not body.numeric:
        return []
    leads = sorted({*body.filled[:1], *(j for j in body.filled if j not in body.numeric), *range(body.filled[0])})[:4]
    words = {cell for j in leads for cell in {row.cell(j) for row in rows} if cell[:1].isalpha()}

    def labelled(test: Callable[[str], object]) -> Mask:
        labels = set(filter(test, words))
        found = (
            np.array([any(row.cell(j) in labels for j in leads) for row in rows])
            if labels
            else np.zeros(len(rows), bool)
        )
        return np.asarray(found & (2 * found.sum() <= len(rows)))

    totals, statistics = labelled(TOTAL.search), labelled(STATISTIC.fullmatch)
    has_commas = any("," in row.cell(j) for row in (*rows[:50], *rows[-CLOSING_ROWS:]) for j in body.numeric)
    has_groups = any(
        re.search(r"\d\.\d{3}$", row.cell(j)) for row in (rows[0], *rows[-CLOSING_ROWS:]) for j in body.numeric
    )
    for notation in [POINT, COMMA] if has_commas or (has_groups and totals.any()) else [POINT]:
        search = _Search(rows, body, numbers_of(rows, body.numeric, notation), totals, ~totals & ~statistics)
        sums = (lambda notation=notation: whole_sums(notation)) if whole_sums else None
        with np.errstate(all="ignore"):
            if found := search.run(is_first, is_last, sums):
                return found
    return []


@dataclass
class _Search:
    rows: Sequence[Row]
    body: Body
    values: Matrix
    totals: Mask
    ordinary: Mask

    def run(self, is_first: bool, is_last: bool, sums: Callable[[], Vector] | None) -> list[int]:
        size = len(self.rows)
        closing = range(max(size - CLOSING_ROWS, 3), size) if is_last else range(0)
        found = self._labelled_summaries(sums is not None)
        for k in [0] * is_first + list(closing)[-3:]:
            others = self.ordinary & (np.arange(size) < k if k else np.arange(size) > 0)
            if self.ordinary[k] and (self._is_whole_total(k, others, sums) if sums else self._is_unlabelled(k, others)):
                found.add(k)
        # What follows a closing summary is more of them: a count, a standard error.
        last = [
            k
            for k in closing
            if k in found and not any(self._has_usual_label(j) for j in range(k + 1, size) if j not in found)
        ]
        return sorted(found | set(range(last[0], size) if last else ()))

    def _labelled_summaries(self, is_part: bool) -> set[int]:
        """A label that most of its rows do not bear out is a name like any other, whatever a few do by chance."""
        alike: dict[str, list[int]] = {}
        for k in np.flatnonzero(~self.ordinary).tolist():
            alike.setdefault(self._label(k, TOTAL.search if self.totals[k] else STATISTIC.fullmatch), []).append(k)
        found: set[int] = set()
        for rows in alike.values():
            borne = [k for k in rows[:20] if self._bears_out_label(k, is_part, len(rows) == 1)]
            if 3 * len(borne) > 2 * len(rows[:20]):
                found.update(borne, (k for k in rows[20:] if self._bears_out_label(k, is_part, False)))
        return found

    def _label(self, k: int, test: Callable[[str], object] = is_word) -> str:
        return next(filter(test, self.rows[k].cells), "")

    def _has_usual_label(self, k: int) -> bool:
        return not re.fullmatch(
            r"(?i)n|count|obs\w*|s\.?e\.?m?|cv.?%?|rsd.?%?|var\w*|range|\W{1,3}|.*\b(?:error|ci)\b.*", self._label(k)
        ) and bool(self.ordinary[k])

    def _sums_up(self, k: int, others: Mask, slack: float) -> Mask:
        """For each column, whether the row holds the sum of the others, to within their rounding."""
        row, rest = self.values[k], self.values[others]
        room = np.minimum(_half_unit(row) * np.sqrt(len(rest) + 1), slack * np.abs(row)) + 1e-9 * np.abs(row)
        return np.asarray((np.abs(np.nansum(rest, axis=0) - row) <= room) & (row != 0) & np.isfinite(rest).any(axis=0))

    def _is_statistic(
        self, k: int, others: Mask, statistics: Sequence[Callable[..., Any]], roughly: bool = False
    ) -> bool:
        """`roughly`, if the others are only some of the rows that it would be the statistic of."""
        usable = []
        for value, room, column in zip(self.values[k], _half_unit(self.values[k]), self.values[others].T, strict=True):
            if np.isfinite(value) and len(rest := column[np.isfinite(column)]) > 1:
                usable.append((value, room + roughly * 4 * rest.std() / np.sqrt(len(rest)), rest))
        agreeing = (sum(abs(of(rest) - value) <= room for value, room, rest in usable) for of in statistics)
        return 3 * max(agreeing) > 2 * len(usable)

    def _bears_out_label(self, k: int, is_part: bool, is_only: bool) -> bool:
        """Against all ordinary rows, or the run of them just above or below."""
        run, row = np.cumsum(~self.ordinary), self.values[k]
        above, below = (
            self.ordinary & (run == number) for number in (run[:k][self.ordinary[:k]].max(initial=-1), run[k])
        )
        is_closing = is_only and not self.ordinary[k:].any()
        if not self.totals[k]:
            of = _STATISTICS.get(self._label(k, STATISTIC.fullmatch).lower()[:2], (np.mean, np.median))
            return self._is_statistic(k, self.ordinary, of, is_part and is_closing) or self._is_statistic(k, above, of)
        if any(
            self._sums_up(k, near, 0.01).sum() >= min(2, np.isfinite(row).sum()) > 0
            for near in (self.ordinary, above, below)
        ):
            return True
        rest = self.values[self.ordinary]
        # With rows unseen or cells suppressed, a total can only be known to exceed what is there.
        bound = 5 * np.nanmax(np.abs(rest), axis=0, initial=0) if is_part else np.abs(np.nansum(rest, axis=0))
        exceeds = (np.abs(row) > bound) & (is_part | (is_only & np.isnan(rest).any(axis=0)))
        agrees = self._sums_up(k, self.ordinary, 0.01).any() or self._is_statistic(k, self.ordinary, [np.mean])
        return bool(2 * exceeds.sum() >= len(row) or (is_only and agrees))

    def _is_unlabelled(self, k: int, others: Mask) -> bool:
        """Under any label or none, a first or last row that holds the sums, or a row set apart that holds the means."""
        if others.sum() < 4:
            return False
        is_blank = self.rows[k].filled < len(self.body.filled) and not self._label(k)
        has_labels = len(self.body.filled) > len(self.body.numeric) or is_blank
        agreeing = self._sums_up(k, others, 0.005 if has_labels else 0)
        rest = np.nan_to_num(self.values[others][:, agreeing])
        if agreeing.sum() > 1 and np.linalg.matrix_rank(rest / np.abs(rest).max(axis=0), 1e-9) > 1:
            return bool(has_labels or agreeing.all())
        is_apart = (
            k > 0
            and self.rows[k].line > self.rows[k - 1].line + 1
            and self.rows[k - 1].line - self.rows[0].line == k - 1
        )
        return (is_blank and bool(agreeing.any())) or (
            (is_apart or (is_blank and has_labels and len(self.body.filled) > len(self.body.numeric)))
            and self._is_statistic(k, others, [np.mean])
        )

    def _is_whole_total(self, k: int, others: Mask, sums: Callable[[], Vector]) -> bool:
        """A row that dwarfs those near it is worth a pass over the file. A total is half the sum of its column."""
        row = self.values[k]
        if not (np.abs(row) > 10 * np.nanmax(np.abs(self.values[others]), axis=0, initial=0)).any():
            return False
        agreeing = np.isclose(sums(), 2 * row, 1e-4, 0) & (row != 0)
        return bool(agreeing.sum() >= min(2, np.isfinite(row).sum()) > 0)


def _half_unit(values: Vector) -> Vector:
    """Of the last decimal shown."""
    decimals = [len(np.format_float_positional(value).partition(".")[2]) for value in values]
    return np.array([0.5001 * 10.0**-count for count in decimals])
