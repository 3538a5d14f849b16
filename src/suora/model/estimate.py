"""What was estimated, and the few questions that all inference is written on. It serves one fit or many groups."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suora.core.arithmetic import lengths, ratio
from suora.core.solve import Solution
from suora.core.types import Index, Mask, Matrix, PerGroup, Vector
from suora.data.block import Block
from suora.errors import ModelError
from suora.formula.design import Design
from suora.messages import Message, Option
from suora.model import aliasing
from suora.model.absorption import NONE_ABSORBED, AbsorbedCount, AbsorbedFactor, Absorption
from suora.model.combinations import Combinations, FTest, f_test
from suora.model.covariance import Classical, Covariance, Fault
from suora.model.decomposition import Coefficients, Decomposition
from suora.model.means import Means
from suora.model.ranks import RankedLine, Ranks
from suora.model.stages import Stages, WeaklyInstrumented

SPAN_GAP = 1e-9
"""Unit columns that come this near to the span of others lie in it."""


class Method(NamedTuple):
    """What an estimator other than least squares found besides its coefficients."""

    name: str
    label: str
    variation: PerGroup
    """The response's sum of squares about its mean."""
    scale: PerGroup | None = None
    """Of one observation about the line."""
    cutoff: float | None = None
    """Residuals beyond this count for less than half."""
    ranks: Ranks | None = None
    withstands: frozenset[Fault] = frozenset()
    target: str | None = None
    """What of the response is fitted, such as its median."""


@dataclass(frozen=True)
class Estimate:
    """It holds no rows, so it can be sent to a worker or saved."""

    design: Design
    decomposition: Decomposition
    solved: Coefficients
    covariance: Covariance
    n: PerGroup
    sse: PerGroup | None = None
    """Only least squares has sums of squares."""
    method: Method | None = None
    """None for least squares."""
    baseline: Estimate | None = None
    """Least squares on the same rows, beside another method."""
    failures: Mapping[int, Message] = field(default_factory=dict)
    """Why the method or the covariance could not be had for some groups."""
    remarks: Mapping[int, str] = field(default_factory=dict)
    """What some groups would have noted, had they been fitted alone."""
    absorbed: AbsorbedCount = NONE_ABSORBED
    stages: Stages | None = None

    @classmethod
    def of(cls, design: Design, solution: Solution) -> Estimate:
        """Least squares, with classical errors."""
        df = solution.n - solution.rank
        sse = solution.sse * (df > 0)
        covariance = Classical(ratio(sse, df) ** 0.5, df)
        decomposition = Decomposition.of(solution, design.schema.coding)
        return cls(design, decomposition, Coefficients.of(solution), covariance, solution.n, sse)

    # Counts

    @property
    def terms(self) -> tuple[str, ...]:
        return self.design.schema.names

    @property
    def intercept(self) -> bool:
        return self.decomposition.coding.intercept

    @property
    def absorption(self) -> Absorption | None:
        return self.decomposition.absorption

    @property
    def absorbed_factors(self) -> list[AbsorbedFactor]:
        return self.absorption.factors if self.absorption else []

    @property
    def is_centred(self) -> bool:
        """Whether R² is about the mean."""
        return self.intercept or self.absorption is not None

    @property
    def has_leverages(self) -> bool:
        """Whether those that `Rows` gives are exact."""
        return not self.stages and len(self.design.formula.absorbed) < 2

    @property
    def aliased(self) -> Mask:
        return self.decomposition.aliased

    @property
    def rank(self) -> PerGroup:
        """The number of coefficients estimated."""
        return self.decomposition.rank

    @property
    def df_resid(self) -> PerGroup:
        return self.n - self.rank - self.absorbed.rank

    @property
    def df_model(self) -> PerGroup:
        return self.rank - self.intercept

    @property
    def is_line(self) -> bool:
        """One column beside the intercept."""
        return len(self.terms) - self.intercept == 1

    @property
    def is_exact(self) -> PerGroup:
        """Whether it took the exact tier."""
        return self.decomposition.exact

    @cached_property
    def is_unfitted(self) -> PerGroup:
        """Whether nothing beyond the intercept could be estimated."""
        unfitted = self.rank <= (self.intercept and bool(self.design.formula.terms))
        if self.failures:
            unfitted[list(self.failures)] = True
        return unfitted

    # Sums of squares

    def require_least_squares(self, what: str) -> None:
        if self.stages:
            raise ModelError(f"{what} is defined for least squares, not for a fit with instruments.")
        if self.method:
            raise ModelError(f"{what} is defined for least squares, not for ", Option("method", self.method.name), ".")

    def require_plain(self, what: str) -> None:
        """For what knows only the design's own columns."""
        if self.stages:
            self.require_least_squares(what)
        if self.absorption:
            raise ModelError(f"{what} does not allow for absorbed effects. If their levels are few, write them as C().")

    @property
    def has_scale(self) -> bool:
        return self.method is None or self.method.scale is not None

    @cached_property
    def sigma(self) -> PerGroup:
        if self.method:
            return self.method.scale if self.has_scale else np.nan
        return ratio(self.sse, self.df_resid) ** 0.5

    @property
    def ssm(self) -> PerGroup:
        explained = self.solved.in_basis[self.intercept :]
        return float(explained.dot(explained)) if explained.ndim == 1 else np.einsum("jg,jg->g", explained, explained)

    @property
    def sst(self) -> PerGroup:
        """About the mean, or about zero without an intercept."""
        return self.method.variation if self.method else self.ssm + self.sse

    @property
    def is_perfect(self) -> bool:
        """Whether the least-squares residuals are no more than the rounding of the response."""
        decomposition, explained = self.decomposition, self.solved.in_basis
        offset = decomposition.shift[decomposition.coding.response] * decomposition.triangle[0, 0]
        return self.sse is not None and bool(self.sse <= 1e-29 * (explained @ explained + offset**2))

    @cached_property
    def condensed(self) -> Matrix:
        """A row for each column, with the cross-products of all the rows: the design, and last the fitted values.

        Any model of some of these columns can be fitted to it. Below an intercept's row, the columns are centred.
        """
        return self.decomposition.own_triangle(self.solved.in_basis)

    # Linear combinations

    @cached_property
    def coefficients(self) -> Combinations:
        """NaN for an aliased one."""
        value, directions = self.solved.own, self.decomposition.own_inverse
        if np.count_nonzero(self.aliased):
            value = np.where(self.aliased, np.nan, value)
            directions = np.where(self.aliased[:, None], np.nan, directions)
        if self.method and self.method.ranks:
            return RankedLine(value, directions, self.covariance, self.method.ranks)
        if self.stages and self.stages.weak:
            return WeaklyInstrumented(value, directions, self.covariance, self.stages.weak)
        return Combinations(value, directions, self.covariance)

    @property
    def coef(self) -> Vector:
        return self.coefficients.value

    @property
    def se(self) -> Vector:
        return self.coefficients.se

    def combine(self, multiples: Matrix) -> Combinations:
        """Each row has a multiple for each coefficient."""
        return Combinations(multiples @ self.solved.own, multiples @ self.decomposition.own_inverse, self.covariance)

    def at(self, block: Block, checked: bool = True) -> Means:
        """The fitted mean at some rows. Unchecked, an undefined value gives NaN."""
        columns = self.design.new_columns(block, checked)
        levels = self.absorbed_levels(block, columns.kept)
        matrix = self.decomposition.matrix(columns, levels)
        return Means(matrix, self.decomposition, self.solved, self.covariance, self.is_unfitted, levels)

    def absorbed_levels(self, block: Block, kept: Index | None) -> list[Index] | None:
        if self.absorption is None:
            return None
        return self.absorption.codes(block if kept is None else block.take(kept), self.design.learnt)

    def has_unseen_level(self, block: Block) -> Mask:
        unseen = self.design.has_unseen_level(block)
        for factor in self.absorbed_factors:
            unseen |= factor.codes(block, self.design.learnt) < 0
        return unseen

    def aliases(self) -> dict[int, list[int]]:
        """For each aliased column, those that determine it."""
        return aliasing.causes(self.decomposition)

    @cached_property
    def is_arbitrary(self) -> Mask:
        """The coefficients that would be different if another of the aliased columns had been dropped."""
        return np.asarray(aliasing.involved(self.decomposition).any(axis=1))

    # Sub-models

    @property
    def overall_f(self) -> PerGroup:
        """Of all columns but the intercept."""
        directions = np.eye(len(self.terms))[self.intercept :]
        return self.covariance.f(self.solved.in_basis[self.intercept :], directions, self.df_model)

    @property
    def overall_df(self) -> PerGroup:
        """Of its denominator."""
        return self.covariance.df_across(np.eye(len(self.terms))[self.intercept :])

    def test_along(self, directions: Matrix) -> FTest:
        """Against the sub-model that lacks these orthonormal directions."""
        values = directions @ self.solved.in_basis
        if self.sse == 0:
            # With no residual to compare it with, the least rounding would be infinitely significant.
            values[np.abs(values) <= 1e-12 * np.linalg.norm(self.solved.in_basis)] = 0
        return f_test(values, directions, self.covariance)

    def test_in_turn(self, columns: Mask) -> FTest:
        """What some adjacent columns add to those before them."""
        chosen = np.flatnonzero(columns & ~self.aliased)
        return self.test_along((chosen[:, None] == np.arange(len(columns))).astype(float))

    def test_of_term(self, term: int) -> FTest:
        """What a term adds to all those that do not contain it (type II)."""
        if term not in self._term_tests:
            self._term_tests[term] = self._test_of_term(term)
        return self._term_tests[term]

    def _test_of_term(self, term: int) -> FTest:
        terms, owner = self.design.schema.terms, self.design.schema.term
        containing = [k for k, other in enumerate(terms) if set(terms[term]) <= set(other)]
        own, related = owner == term, np.isin(owner, containing)
        is_last = own[own.argmax() :].all()
        if is_last and (related == own).all():
            return self.test_in_turn(own)
        return self.test_after(own, ~related, related & ~own)

    @cached_property
    def _term_tests(self) -> dict[int, FTest]:
        return {}

    def test_after(self, columns: Mask, others: Mask, relatives: Mask | None = None) -> FTest:
        """What some columns add to others. Under robust errors, it is made uncorrelated with what `relatives` add."""
        directions = self._added(columns, others)
        test = self.test_along(directions)
        if relatives is None or not relatives.any() or not test.df or isinstance(self.covariance, Classical):
            return test
        beyond, root = self._added(relatives, others | columns), np.nan_to_num(self.covariance.root)
        directions = directions - np.linalg.lstsq((beyond @ root).T, (directions @ root).T)[0].T @ beyond
        return self.test_along(np.linalg.qr(directions.T)[0].T)._replace(sum_sq=test.sum_sq)

    def _added(self, columns: Mask, others: Mask) -> Matrix:
        """Orthonormal directions for what some columns add to the span of others."""
        anchors = self.decomposition.coding.anchor[:-1]
        takes_other_shifts = columns[anchors[~columns]].any()
        if not takes_other_shifts and (columns | others).all() and not self.aliased.any():
            return np.linalg.qr(self.decomposition.inverse[columns].T)[0].T
        added, known = self._columns(columns, others | columns), self._columns(others, others)
        if not self.aliased.any():
            return np.linalg.qr(np.hstack([known, added]))[0].T[known.shape[1] :]
        span, added = _span(_unit(known)), _unit(added)
        return _span(added - span @ (span.T @ added)).T

    def _columns(self, chosen: Mask, among: Mask) -> Matrix:
        """In the basis. A working column spans the same as its own one only beside the column that took its shift."""
        is_anchored = among[self.decomposition.coding.anchor[:-1]]
        return np.where(is_anchored, self.decomposition.triangle, self.condensed[:, :-1])[:, chosen]


def _unit(columns: Matrix) -> Matrix:
    return np.asarray(np.nan_to_num(ratio(columns, lengths(columns.T))))


def _span(columns: Matrix) -> Matrix:
    left, values, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(left[:, values > SPAN_GAP])
