"""Fits to columns that were derived from a design's own, so that the engine and every sandwich serve as they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from suora.core.types import Index, Matrix, Vector
from suora.data.block import Block
from suora.data.memory import MemorySource
from suora.errors import ModelError
from suora.estimators.least_squares import least_squares
from suora.formula.design import Design
from suora.formula.plan import Plan
from suora.formula.spec import Spec
from suora.formula.syntax import Formula, name
from suora.model.absorption import NONE_ABSORBED, AbsorbedCount
from suora.model.covariance import Classical
from suora.model.model import Model

RESPONSE, ROW_WEIGHTS = "(response)", "(weights of rows)"


class WithinSource(MemorySource):
    """Rows from which absorbed effects have been taken out."""

    beside: Callable[[Index], Matrix | None] | None = None
    """Given each row's cluster: an orthonormal basis of the effects that reach across clusters."""


@dataclass(frozen=True)
class Workbench:
    design: Design
    keys: Block
    """The rows, with what the errors need: clusters, time and weights."""
    absorbed: AbsorbedCount = NONE_ABSORBED
    beside: Callable[[Index], Matrix | None] | None = None

    def fit(self, response: Vector, columns: Sequence[tuple[str, Vector]]) -> Model:
        """With the design's intercept, if it has one, and classical errors."""
        design, named = self.design, {RESPONSE: response}
        for label, values in columns:
            while label in named or label in self.keys.columns:
                label += " "
            named[label] = values
        terms = tuple((name(label),) for label in list(named)[1:])
        weights = name(ROW_WEIGHTS) if ROW_WEIGHTS in self.keys.columns else None
        spec = Spec(
            Formula(name(RESPONSE), terms, design.formula.intercept),
            weights,
            clusters=design.clusters,
            time=design.time,
        )
        source = WithinSource([replace(self.keys, columns={**self.keys.columns, **named})], ())
        source.beside = self.beside
        model = least_squares(
            Design(Plan(spec, dict.fromkeys(spec.required, "number")), is_complete=not weights), source
        )
        estimate = replace(model.estimate, absorbed=self.absorbed)
        if self.absorbed.rank and estimate.df_resid < 1:
            raise ModelError(f"The terms and the absorbed effects use up all {estimate.n:,} rows.")
        return replace(model, estimate=replace(estimate, covariance=Classical(estimate.sigma, estimate.df_resid)))
