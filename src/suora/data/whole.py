"""All of a file, with each column read as what it plainly is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from suora.data.block import Block, concatenate
from suora.data.files.formats import open_files
from suora.data.options import ReadOptions
from suora.data.source import Source, Wanted
from suora.messages import Message


class Whole(NamedTuple):
    block: Block
    source: Source
    refusals: list[Message]
    """Why some columns were left as text."""
    sheets: Sequence[str]


def read_whole(path: Any, options: ReadOptions, exclude_lines: Sequence[int] = ()) -> Whole:
    data = open_files(path, options)
    stream = data.stream(Wanted((), carry=True, interpret=True, ignored_lines=tuple(exclude_lines)))
    source = stream.load()
    source.remarks = stream.notations.described()
    blocks = (
        block.take(np.flatnonzero(~np.isin(block.line_numbers, exclude_lines))) if len(exclude_lines) else block
        for block in source.blocks()
    )
    return Whole(concatenate(list(blocks)), source, list(stream.notations.refusals.values()), data.feeds[0].sheets)
