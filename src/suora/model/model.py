"""An estimate together with the rows that it came from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from suora.core.descriptive import Spread
from suora.core.types import Index, Matrix, PerGroup
from suora.data.source import Source
from suora.errors import ModelError
from suora.formula.design import Design
from suora.messages import Message
from suora.model.estimate import Estimate
from suora.model.extent import Extent, measure
from suora.model.passes import Passes
from suora.model.rows import Rows


class Remembered(NamedTuple):
    """What a model without its rows knows of them."""

    extent: Extent
    spread: Spread | None = None


class StandIn(NamedTuple):
    """Plain least squares on derived columns, with the coefficients and residuals of a model that is not plain."""

    model: Model
    units: Index | None
    """The level of the first absorbed factor in each row."""
    take_out: Callable[[Matrix], Any] | None
    """Takes the absorbed effects out of further vectors."""
    tests: Callable[[], dict[str, tuple[float, float]]] | None
    """Of the instruments: statistics with their p-values."""


@dataclass(frozen=True)
class Model:
    estimate: Estimate
    origin: Source | Remembered
    missing: PerGroup = 0
    """The number of rows that lacked a value."""
    notes: tuple[Message, ...] = ()
    stand_in: StandIn | None = None

    @property
    def design(self) -> Design:
        return self.estimate.design

    @property
    def source(self) -> Source | None:
        return None if isinstance(self.origin, Remembered) else self.origin

    def passes(self, purpose: str = "This") -> Passes:
        if isinstance(self.origin, Remembered):
            raise ModelError(purpose, " needs the rows of data, which this model does not hold. Fit it from the data.")
        return Passes(self.estimate, self.origin, not np.any(self.missing), purpose)

    @cached_property
    def baseline(self) -> Model:
        """Least squares on the same rows."""
        return replace(self, estimate=self.estimate.baseline) if self.estimate.baseline else self

    @cached_property
    def extent(self) -> Extent:
        return self.origin.extent if isinstance(self.origin, Remembered) else self.passes().scan(measure)

    def range_of(self, name: str) -> tuple[float, float]:
        """Of a numeric variable in the fitted rows."""
        k = self.design.ranged.index(name)
        return float(self.extent.low[k]), float(self.extent.high[k])

    @cached_property
    def spread(self) -> Spread:
        """Of the response, then of each column but the intercept."""
        if isinstance(self.origin, Remembered) and self.origin.spread:
            return self.origin.spread
        passes = self.passes()
        return passes.scan(_spread, passes.block_rows(dense=True))

    @property
    def can_undo(self) -> bool:
        """Whether the response can be turned back into its column."""
        return self.design.response.steps is not None and self.extent.can_undo

    def without_rows(self) -> Model:
        origin = self.origin if isinstance(self.origin, Remembered) else Remembered(self.extent)
        return replace(self, origin=origin, stand_in=None)


def _spread(rows: Rows) -> Spread:
    return Spread.of(np.vstack([rows.response, rows.terms()[rows.estimate.intercept :]]), rows.columns.weights)
