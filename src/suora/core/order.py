"""Whether values that come in pieces are sorted."""

from dataclasses import dataclass

import numpy as np

from suora.core.types import Vector


@dataclass
class Run:
    """The ends of some consecutive values, and whether they ever rise, fall or repeat."""

    first: float = np.nan
    last: float = np.nan
    rises: bool = False
    falls: bool = False
    repeats: bool = False

    @classmethod
    def of(cls, values: Vector) -> Run:
        if not len(values):
            return cls()
        steps = (bool(compare(values[1:], values[:-1]).any()) for compare in (np.greater, np.less, np.equal))
        return cls(values[0], values[-1], *steps)

    def __add__(self, other: Run) -> Run:
        if np.isnan(self.first) or np.isnan(other.first):
            return other if np.isnan(self.first) else self
        rises = self.rises or other.rises or other.first > self.last
        falls = self.falls or other.falls or other.first < self.last
        return Run(self.first, other.last, rises, falls, self.repeats or other.repeats or other.first == self.last)

    @property
    def is_sorted(self) -> bool:
        return not (self.rises and self.falls)
