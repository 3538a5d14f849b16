"""A table in a text file or a sheet: the same rules decide its rows, wherever they stand."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from itertools import zip_longest
from typing import Any, Self

import numpy as np
import polars as pl

from suora.core.types import Index
from suora.data.block import Block, Origin
from suora.data.doubts import Doubt
from suora.data.files.layout import Layout
from suora.data.files.sieve import Sieve, suspects
from suora.data.files.slab import Slab
from suora.data.settling import Unsettled
from suora.data.source import Keeping, Wanted
from suora.data.stream import KEEP_BELOW, Feed
from suora.data.summaries.chance import units_of
from suora.data.summaries.judging import Ruling, judge
from suora.data.summaries.ledger import Candidate, Ledger
from suora.data.summaries.words import labelled
from suora.data.values import numbers
from suora.data.values.choice import plain_notation
from suora.data.values.marks import is_word
from suora.data.values.notation import Notation
from suora.errors import DataError
from suora.messages import Message, Option
from suora.wording import quoted

WITNESSES, LABELS = 3, 3
"""How many columns of numbers and of text are read besides the wanted ones, to tell summaries by."""


class TableFeed(Feed):
    layout: Layout
    origin: Origin
    separator: str | None = None
    stated_summaries: Sequence[int] = ()
    """The lines that the file itself shows to be summaries."""
    wanted: Wanted
    _keeps: Keeping
    _ignored: Index
    _summaries: Index | None
    """Their lines, once a whole pass has found them."""

    @abstractmethod
    def slabs(self, fields: Collection[int], marks: Mapping[int, str]) -> Iterator[Slab]: ...

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.layout.names

    def plain_numbers(self, names: Sequence[str]) -> dict[str, Notation]:
        found = {
            name: plain_notation(self.layout.body.cells(self.layout.field_of(name)), self.context) for name in names
        }
        return {name: notation for name, notation in found.items() if notation}

    def suited(self, wanted: Wanted) -> Self:
        feed = copy(self)
        feed.wanted, feed._keeps = wanted, "as is" if self.as_is else wanted.keeps
        feed._ignored = np.array(wanted.ignored_lines, np.intp)
        feed._summaries, feed.notes = None, [*self.opening_notes, *self.layout.notes]
        return feed

    def blocks(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        """The first whole pass looks for summaries. If it finds some it must start again, unless it is held back."""
        if self._summaries is not None:
            return self._pass(names, marks, None)
        return self._searching(names, marks)

    def _searching(self, names: Sequence[str], marks: Mapping[str, str]) -> Iterator[Block]:
        search = _Search(self.layout, names) if self._keeps == "observations" else None
        if search and not search.numeric:
            search = None
        blocks = self._pass(names, marks, search)
        is_held = self.size <= KEEP_BELOW
        held = list(blocks) if is_held else []
        yield from blocks
        ruling = judge(search.ledger) if search else Ruling([], [], [])
        if self.stretch and (self._sifted or any(ruling) or (search and search.ledger.may_sum_up_others())):
            raise DataError(f"Some lines of {self.name} can only be judged with the whole file.")
        self._rule(ruling)
        if self._summaries is not None and len(self._summaries) and not is_held:
            raise Unsettled
        yield from map(self._without_summaries, held)

    def _pass(self, names: Sequence[str], marks: Mapping[str, str], search: _Search | None) -> Iterator[Block]:
        layout = self.layout
        fields = {name: layout.field_of(name) for name in names}
        sieve, last_line = Sieve(layout, self.origin, self.separator, self._ignored, self._keeps), 0
        read = {
            0,
            *fields.values(),
            *[j for j in layout.body.numeric if j < layout.width][:2],
            *layout.unnamed,
            *(search.fields if search else ()),
        }
        typed = {fields[name]: mark for name, mark in marks.items() if name in fields}
        for slab in self.slabs(read, typed):
            block = self._rows_of(slab, sieve)
            last_line = slab.lines + slab.size - 1 if isinstance(slab.lines, int) else int(slab.lines[-1])
            if search and block.size:
                search.add(block)
            block.columns = {name: block.columns[str(j)] for name, j in fields.items()}
            if block.size and sieve.second_table is None:
                yield self._without_summaries(block)
        if sieve.second_table is not None:
            raise sieve.second_table_error(last_line)
        self._sifted = sieve.notes()

    def _rows_of(self, slab: Slab, sieve: Sieve) -> Block:
        """A line that the user left out stays in its place, with nothing in it."""
        block = Block({str(j): column for j, column in slab.columns.items()}, slab.size, 0, slab.lines, self.origin)
        if len(self._ignored) and len(ignored := np.flatnonzero(np.isin(slab.line_numbers, self._ignored))):
            block.columns = {str(j): column.clone().scatter(ignored, None) for j, column in slab.columns.items()}
        others = sieve.others(slab, suspects(slab, self.layout))
        return block.take(np.delete(np.arange(slab.size), others)) if others else block

    def _without_summaries(self, block: Block) -> Block:
        if self._summaries is None or not len(self._summaries):
            return block
        return block.take(np.flatnonzero(~np.isin(block.line_numbers, self._summaries)))

    def _rule(self, ruling: Ruling) -> None:
        """Sets the summaries aside for later passes, and says what was done and what is in doubt."""
        stated = set(self.stated_summaries if self._keeps == "observations" else ()) - set(self._ignored.tolist())
        summaries = sorted(stated | {row.line for row in ruling.proven})
        self._summaries, self.notes = np.array(summaries, np.intp), [*self.notes, *self._sifted]
        if summaries:
            are_proven = len(ruling.proven) == len(summaries)
            place = self._naming(ruling.proven) if are_proven else self.origin.naming(summaries)
            skipped = f"Skipped {place}: a summary of other rows. "
            self.notes.append(Message(skipped, Option("as_is", True), " takes every line as a row."))
        for row in ruling.kept:
            if row.line not in stated:
                kept = f"Kept {self._naming([row])}, since its numbers are not the sums of the others. "
                advice = "If it is no observation, pass "
                self.notes.append(Message(kept + advice, Option("exclude_lines", [row.line]), "."))
        if doubtful := [row for row in ruling.doubtful if row.line not in stated]:
            lines = [row.line for row in doubtful]
            question = Message(
                f"There may be a summary of other rows on {self._naming(doubtful)}. Pass ",
                Option("exclude_lines", sorted([*self._ignored.tolist(), *lines])), " to leave it out, or ",
                Option("as_is", True), " to take every line as a row.",
            )  # fmt: skip
            self.doubts = [Doubt(question, self.origin, lines=tuple(lines))]

    def _naming(self, rows: Sequence[Candidate]) -> str:
        place = self.origin.naming([row.line for row in rows])
        return f"{place} ({quoted(rows[0].label)})" if rows[0].label else place


class _Search:
    """Feeds the ledger with the numbers and labels of a few columns."""

    def __init__(self, layout: Layout, names: Sequence[str]) -> None:
        body, wanted = layout.body, {layout.field_of(name) for name in names}
        self._mark = body.decimal_mark
        samples = {j: values for j in body.numeric if j in layout.columns and (values := body.numbers(j))}
        table = np.array(list(zip_longest(*samples.values(), fillvalue=0)) or [()], float)
        units = dict(zip(samples, units_of(table).tolist(), strict=True))
        # The more values a column could take, the more its agreeing proves.
        ranked = sorted(units, key=lambda j: (min(samples[j]) - max(samples[j])) / units[j])
        asked, unasked = [j for j in ranked if j in wanted], [j for j in ranked if j not in wanted]
        chosen = asked[: 4 * WITNESSES] + unasked[:WITNESSES]
        self.numeric = [j for j in ranked if j in chosen]
        texts = [j for j in layout.columns if j not in body.numeric and j < max(body.numeric, default=0)]
        self._labels = sorted({0, *texts[:LABELS], *body.filled[:1]})
        self.fields, self.ledger = {*self.numeric, *self._labels}, Ledger([units[j] for j in self.numeric])

    def add(self, block: Block) -> None:
        columns: Any = block.columns
        texts = [columns[str(j)] for j in self._labels if columns[str(j)].dtype == pl.String]
        labels = {row: label for text in reversed(texts) for row, label in labelled(text).items()}

        def name(row: int) -> str:
            cells = (text[row] or "" for text in texts)
            return (labels.get(row) or next(filter(is_word, cells), "")).strip()

        values = [numbers.lenient(columns[str(j)], self._mark) for j in self.numeric]
        self.ledger.add(values, block.line_of, labels, name)
