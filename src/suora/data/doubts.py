"""What the reader suspects but cannot prove. It is a question for the user if it touches a row that is used."""

from typing import NamedTuple

import numpy as np

from suora.data.block import Block, Origin
from suora.data.column import as_numbers
from suora.messages import Message


class Doubt(NamedTuple):
    question: Message
    origin: Origin | None
    lines: tuple[int, ...] = ()
    code: tuple[str, float] | None = None
    """A column, and a value in it that may stand for a missing one."""

    def touches(self, block: Block) -> bool:
        if self.code:
            return bool((as_numbers(block.columns[self.code[0]]) == self.code[1]).any())
        return block.origin in (None, self.origin) and bool(np.isin(block.line_numbers, self.lines).any())
