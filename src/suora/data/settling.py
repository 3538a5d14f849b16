"""Turns the text columns of blocks into what they mean."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from suora.data.block import Block
from suora.data.column import as_series
from suora.data.options import ReadOptions, missing_values, styles
from suora.data.source import Wanted
from suora.data.values import dates, marks
from suora.data.values.choice import Context, explain, proven_mark, settle
from suora.data.values.evidence import DRESSED, Evidence, examine
from suora.data.values.notation import DATES, TEXT, Notation, is_missing, without
from suora.errors import DataError
from suora.messages import Message, Option
from suora.wording import listing, quoted
lazy from suora.data.column import Column


class Unsettled(Exception):  # noqa: N818
    """A block does not fit the notation that the first ones suggested."""


def is_text(column: Column) -> bool:
    return not isinstance(column, np.ndarray) and column.dtype == pl.String


class Notations:
    """The notation of each text column, with what there is to say of it."""

    def __init__(
        self,
        evidence: Mapping[str, Evidence],
        wanted: Wanted,
        context: Context,
        is_final: bool,
        plain: Mapping[str, Notation] | None = None,
    ) -> None:
        """`plain` are the columns that were found to need no evidence."""
        self.wanted, self.context, self.is_final = wanted, context, is_final
        self.of = dict(plain or {})
        self.evidence = dict.fromkeys(self.of, Evidence()) | dict(evidence)
        proven = {notation.style for notation in self.of.values() if notation.grouped} | {
            proven_mark(evidence.values())
        }
        proven.discard(None)
        context = context._replace(fellows=proven.pop() if len(proven) == 1 else None)
        self.refusals: dict[str, Message] = {}
        for name, found in evidence.items():
            try:
                self.of[name] = settle(name, found, context)
            except DataError as error:
                if name in wanted.used:
                    raise
                self.refusals[name] = error.message

    def remarks(self, name: str) -> list[str]:
        return explain(self.of[name], self.evidence[name], self.is_final) if name in self.of else []

    @property
    def has_utc_times(self) -> bool:
        return any("zoned" in found.examples for found in self.evidence.values())

    @property
    def units(self) -> dict[str, str]:
        numeric = (name for name, notation in self.of.items() if notation.kind == "number")
        return {name: unit for name in numeric for unit in self.evidence[name].units}

    def described(self) -> dict[str, str]:
        doubts = {name: f"left as text: {message.splitlines()[0]}" for name, message in self.refusals.items()}
        return {name: ", ".join(self.remarks(name)) for name in self.of} | doubts

    def notes(self) -> list[Message]:
        names: dict[str, list[str]] = {}
        for name in self.wanted.used:
            for remark in self.remarks(name):
                names.setdefault(remark, []).append(quoted(name))
        return [Message(f"Read {listing(columns)}: {remark}.") for remark, columns in names.items()]

    def conversions(self) -> list[Message]:
        """For a table in memory, whose text a user may not expect to change."""
        return [
            Message(f"Read the text in {quoted(name)} as {own.kind}s.") for name, own in self.of.items() if own != TEXT
        ]

    def apply(self, block: Block) -> Block:
        for name, column in block.columns.items():
            if self.context.na:
                block.columns[name] = column = without(as_series(column), self.context.na)
            if is_text(column):
                block.columns[name] = self._read(name, as_series(column), block)
        return block

    def _read(self, name: str, text: pl.Series, block: Block) -> pl.Series:
        notation = self.of.get(name, TEXT)
        if notation == TEXT and name in self.wanted.used and self.context.separator:
            _require_decoded(name, text, block)
        if notation == TEXT and self.context.bare_na and name in self.wanted.used and name in self.of:
            _require_no_bare_na(name, text, block)
        if not self.is_final and name in self.of and _is_news(notation, text, self.evidence[name], block):
            raise Unsettled
        values, strays = notation.apply(text)
        if len(strays):
            raise Unsettled
        return values


def _is_news(notation: Notation, text: pl.Series, known: Evidence, block: Block) -> bool:
    """Whether a block that the notation could take should still change our mind."""
    if notation == TEXT:
        return sum(marks.is_value(cell or "") for cell in text.head(32)) > 16
    if notation.kind == "date":
        has_misfits = any(own in known.misfits for own in DATES.values())
        has_disputes = any(" or " in sort for sort in known.examples)
        return not (has_misfits or has_disputes) and dates.bears_on(notation.style, text)
    is_dressed = notation.kind == "number" and text.filter(~is_missing(text)).str.contains(DRESSED).any()
    if not is_dressed:
        return False
    found = examine(text, block)
    return not set(found.units) <= set(known.units) or "flagged" in found.examples.keys() - known.examples.keys()


def _require_decoded(name: str, text: pl.Series, block: Block) -> None:
    garbled = text.str.contains("\N{REPLACEMENT CHARACTER}", literal=True)
    if garbled.any():
        raise DataError(
            f"Column {quoted(name)} has a character that cannot be decoded on {block.place(garbled.arg_true()[0])}. "
            "Name the file's encoding with ",
            Option("encoding"),
            ".",
        )


def _require_no_bare_na(name: str, text: pl.Series, block: Block) -> None:
    if (is_na := text.str.strip_chars() == "NA").any():
        raise DataError(
            f'Column {quoted(name)} has "NA" among its text on {block.place(is_na.arg_true()[0])}. Pass ',
            Option("na", "NA"), f" if it means a missing value, or write C({name}) if it is a level.",
        )  # fmt: skip


def gather_evidence(blocks: Iterable[Block], wanted: Wanted, context: Context) -> dict[str, Evidence]:
    evidence: dict[str, Evidence] = {}
    textual: set[str] = set()
    for block in blocks:
        for name, column in block.columns.items():
            if wanted.interprets(name):
                if is_text(column):
                    textual.add(name)
                evidence[name] = evidence.get(name, Evidence()) + examine(without(as_series(column), context.na), block)
    return {name: found for name, found in evidence.items() if name in textual}


def settle_block(block: Block, wanted: Wanted) -> Notations | None:
    """A table in memory: text that holds numbers or dates becomes them, and other text stays as it is."""
    names = block.columns if wanted.interpret else wanted.used
    texts = {name: as_series(block.columns[name]) for name in names if is_text(block.columns[name])}
    suspects = {name: text for name, text in texts.items() if name not in wanted.verbatim and _has_digits(text)}
    if not suspects:
        return None
    context, part = Context(), Block(dict(suspects), block.size, block.rows, block.lines, block.origin)
    notations = Notations(gather_evidence([part], wanted, context), wanted, context, is_final=True)
    converted = {name: notation for name, notation in notations.of.items() if notation != TEXT}
    block.columns.update({name: notation.apply(suspects[name])[0] for name, notation in converted.items()})
    return notations


def _has_digits(text: pl.Series) -> bool:
    """Whether a spread of its cells has any number or date, without which it is plainly text."""
    present = text.drop_nulls() if text.has_nulls() else text
    cells = present if len(present) < 400 else present.gather(np.arange(0, len(present), len(present) // 200))
    return any(marks.is_value(cell.strip()) for cell in set(cells.to_list()))


def context_of(options: ReadOptions) -> Context:
    return Context(options.get("decimal"), styles(options), na=missing_values(options))
