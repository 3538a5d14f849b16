"""Rows by the one name that the user knows them by: a label, a line of the file, or a position."""

from suora.core.types import Index
from suora.data.block import Block, places
from suora.data.column import as_series, level_names
from suora.data.source import Source
from suora.wording import listing, quoted


def row_names(source: Source, used: Block, label: str | None) -> list[str]:
    labels = [None] * used.size if label is None else level_names(as_series(used.columns[label])).to_list()
    return [own or str(row.line_of(0)) for own, row in zip(labels, source.locate(used.positions), strict=True)]


def rows_named(source: Source, used: Block, label: str | None) -> str:
    """To start a sentence with."""
    if label is not None:
        return listing([quoted(name) for name in dict.fromkeys(row_names(source, used, label))], 6)
    text = places(source.locate(used.positions))
    return text[0].upper() + text[1:]


def leaving_out(source: Source, positions: Index) -> dict[str, list[int]]:
    """The option that leaves rows out, by the same numbers as name them."""
    rows = source.locate(positions)
    if len(source.paths) == 1 and rows[0].origin:
        return {"exclude_lines": [row.line_of(0) for row in rows]}
    return {"exclude": positions.tolist()}
