"""A least-squares fit of rows in memory, to look at and to try repairs on."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from suora.core.types import Index, Matrix, Vector
from suora.data.block import Block
from suora.data.memory import MemorySource
from suora.diagnostics.influence import standardised, studentised
from suora.estimators.least_squares import least_squares
from suora.formula import evaluate
from suora.formula.design import Design
from suora.formula.selection import GIVEN
from suora.formula.syntax import Formula, Node
from suora.model.estimate import Estimate
from suora.model.rows import Rows

NARROW = 64
"""With up to this many columns, the design is written out so that it can be refitted at will."""
FITTED = "the fitted value"
type Remedy = dict[str, Any]
"""The arguments of `fit` to change."""


class Axis(NamedTuple):
    """Something that residuals might vary with."""

    name: str
    values: Vector
    node: Node | None = None
    degree: int = 1
    """The highest power of it that the model has; 0 if it has a spline of it."""


class Study:
    def __init__(self, estimate: Estimate, block: Block, changes: Remedy, run: int = 0) -> None:
        """`changes` lead here from the user's model. Of a sample, rows are neighbours only within a `run`."""
        self.estimate, self.design, self.block, self.changes, self.run = estimate, estimate.design, block, changes, run
        self.n, self.df = int(estimate.n), int(estimate.df_resid)
        self.own: Vector | None = None
        """The residuals of another estimator, if that is what is being judged."""

    @classmethod
    def of(cls, design: Design, block: Block, changes: Remedy, run: int = 0) -> Study:
        return cls(least_squares(design, MemorySource([block], ())).estimate, block, changes, run)

    @property
    def weights(self) -> Node | None:
        return GIVEN if self.design.has_given_weights else self.design.weights

    def rewritten(self, formula: Formula, weights: Node | None, changes: Remedy) -> Study:
        return Study.of(self.design.rewritten(formula, weights), self.block, self.changes | changes, self.run)

    def without(self, rows: Index) -> Study:
        block = self.block.take(np.delete(np.arange(self.n), rows))
        return Study.of(self.design.rewritten(self.design.formula, self.weights), block, self.changes, self.run)

    def reweighted(self, multipliers: Vector) -> Study:
        block = replace(self.block, columns=self.block.columns | {GIVEN.value: multipliers * self.root_weights**2})
        return Study.of(self.design.rewritten(self.design.formula, GIVEN), block, self.changes, self.run)

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.estimate, self.block)

    @cached_property
    def root_weights(self) -> Vector:
        return self.rows.weighted(np.ones(self.n))

    @cached_property
    def e(self) -> Vector:
        """On the weighted scale."""
        return self.rows.weighted(self.rows.residual)

    @cached_property
    def sse(self) -> float:
        return float(self.estimate.sse or 0)

    @cached_property
    def leverage(self) -> Vector:
        return self.rows.leverage

    @cached_property
    def std(self) -> Vector:
        """Zero for a row that has a column to itself."""
        e = self.e if self.own is None else self.own - np.median(self.own)
        return np.nan_to_num(standardised(e, self.leverage, float(np.sqrt(e @ e / self.df))))

    @cached_property
    def student(self) -> Vector:
        std = standardised(self.e, self.leverage, float(np.sqrt(self.sse / self.df)))
        return np.nan_to_num(studentised(std, self.df), posinf=1e150, neginf=-1e150)

    @cached_property
    def basis(self) -> Matrix | None:
        return self.rows.basis()[~self.estimate.aliased] if self.estimate.rank <= NARROW else None

    def left_of(self, vectors: Matrix) -> Matrix:
        """What the design does not span of each weighted vector."""
        if self.basis is not None:
            return np.asarray(vectors - (vectors @ self.basis.T) @ self.basis)
        return np.asarray(vectors - np.array([self.rows.along(own) for own in self.rows.projected(vectors).T]))

    @cached_property
    def deviance(self) -> float:
        """Minus twice the log-likelihood on the response's own scale, but for a constant."""
        response, weights = self.design.response, self.weights
        log_weights = np.log(evaluate.numbers(weights, self.rows.used, self.design.learnt)).sum() if weights else 0
        stretching = response.log_jacobian(self.block)[0].sum() if response.is_transformed else 0
        return float(self.n * np.log(max(self.sse, 1e-300)) - log_weights - 2 * stretching)

    @cached_property
    def axes(self) -> list[Axis]:
        """Each numeric operand without its power, and then the fitted value, if that is something else."""
        degrees = operand_degrees(self.design)
        axes = [
            Axis(node.label, evaluate.numbers(node, self.block, self.design.learnt).astype(float), node, degree)
            for node, degree in degrees.items()
        ]
        return axes + [Axis(FITTED, self.rows.fitted)] * (len(self.design.predictors) > 1)

    @cached_property
    def factors(self) -> dict[str, Index]:
        return {node.label: own.codes for node, own in zip(self.design.factors, self.rows.columns.factors, strict=True)}


def operand_degrees(design: Design) -> dict[Node, int]:
    """Each numeric operand, with its degree as `Axis` has it."""
    degrees: dict[Node, int] = {}
    for node in (node for term in design.formula.terms for node in term if node not in design.factors):
        if node.op == "column":
            degrees[node.args[0].args[0]] = 0
        elif node.calls("hinge"):
            degrees[node.args[0]] = 0
        elif node.op == "^" and node.args[1].value in range(2, 100) and (base := node.args[0]) in degrees:
            if degrees[base]:
                degrees[base] = max(degrees[base], int(node.args[1].value))
        else:
            degrees.setdefault(node, 1)
    return degrees
