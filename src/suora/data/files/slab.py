"""Some lines of a text file or a sheet, split into columns, before any rule is applied."""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl

from suora.core.types import Index
from suora.data.files.layout import Row


class Slab(ABC):
    size: int
    columns: dict[int, pl.Series]
    """By field. Each is text, or numbers if it holds nothing else."""
    lines: int | Index
    """The number of the first, or of each."""
    widths: Index | None = None
    """The number of fields on each line, if some have not the usual."""
    is_cut_off = False

    @property
    def line_numbers(self) -> Index:
        return np.arange(self.lines, self.lines + self.size) if isinstance(self.lines, int) else self.lines

    @abstractmethod
    def rows(self, which: Index) -> list[Row]:
        """Some lines with all of their cells."""
