"""Numbers such as -999 that may stand for a missing value."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from suora.data.block import Block
from suora.data.doubts import Doubt
from suora.messages import Message, Option
from suora.wording import quoted

_CODE = re.compile(r"-?9{2,}(?:\.9+|\.25)?|-9(?:\.9+)?|-?32767|-32768|-?(?:1|9\.9+\d*)e\+[23]\d")
FAR, LEAST_OTHERS = 5, 4
"""A code lies this many ranges beyond so many other values."""


def _is_code(value: float, is_single: bool) -> bool:
    if is_single:
        # Widened to a double, -99.9 would be -99.90000153.
        value = float(str(np.float32(value)))
    return _CODE.fullmatch(f"{value:.7g}" if abs(value) > 1e15 else f"{value:.10g}") is not None


@dataclass
class Extremes:
    """Of one column: the codes at its ends, each with its first place, and the range of its other values."""

    codes: dict[float, str] = field(default_factory=dict)
    low: float = math.inf
    high: float = -math.inf
    others: int = 0

    def add(self, column: pl.Series, block: Block) -> None:
        rest = column
        while len(rest) > rest.null_count():
            low, high = float(rest.min()), float(rest.max())  # type: ignore[arg-type]
            codes = [end for end in (low, high) if _is_code(end, column.dtype == pl.Float32)]
            if not codes:
                self.low, self.high = min(self.low, low), max(self.high, high)
                self.others += len(rest) - rest.null_count()
                return
            self.codes.setdefault(codes[0], block.place(int((column == codes[0]).arg_max() or 0)))
            rest = rest.filter(rest != codes[0])

    def doubts(self, name: str) -> Iterator[Doubt]:
        """A code is suspected if it is far from all other values, or negative where none of many is."""
        for code, place in self.codes.items() if self.others >= LEAST_OTHERS else ():
            # Prices often end in nines, but they are not negative.
            reach = (1 if code <= -999 else FAR) * (self.high - self.low)
            is_odd_sign = code < 0 <= self.low and self.others >= 4 * LEAST_OTHERS and (code <= -99 or self.low > 0)
            if is_odd_sign or not self.low - reach <= code <= self.high + reach:
                written = f"{code:.7g}"
                others = f"far from its other values, which run from {self.low:g} to {self.high:g}"
                question = Message(
                    f"Column {quoted(name)} has {written} on {place}, {others}. Pass ",
                    Option("na", written), " if it stands for a missing one, or ",
                    Option("as_is", True), " if it is real.",
                )  # fmt: skip
                yield Doubt(question, None, code=(name, code))
