"""A solved design with its errors: everything that inference starts from. It serves one fit or many groups."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from suora.core.solve import Solution
from suora.core.types import Matrix, PerGroup, Vector
from suora.data.source import Source
from suora.errors import ModelError
from suora.formula.design import Design
from suora.formula.response import Response

Value = TypeVar("Value")


class Errors(NamedTuple):
    """A covariance other than σ²(X'WX)⁻¹."""

    kind: str
    label: str
    root: Matrix
    """L, where LL' is the covariance of the effects Rb. The classical L would be σI."""
    df: PerGroup


class Method(NamedTuple):
    """An estimator other than least squares."""

    name: str
    label: str
    scale: PerGroup = np.nan
    """Of one observation about the line, where the method has such a thing."""
    cutoff: float = np.inf
    """Residuals beyond this count for less than half."""
    variation: PerGroup = np.nan
    """The response's sum of squares about its mean."""
    ranks: Any = None
    """Gives the intervals and tests of a method that is based on ranks."""


@dataclass(slots=True)
class Model:
    design: Design
    solution: Solution
    source: Source | None
    missing: PerGroup = 0
    errors: Errors | None = None
    method: Method | None = None
    notes: tuple[str, ...] = ()
    cache: dict[str, Any] = field(default_factory=dict)

    def cached(self, name: str, compute: Callable[[Model], Value]) -> Value:
        if name not in self.cache:
            self.cache[name] = compute(self)
        value: Value = self.cache[name]
        return value

    def require_rows(self, what: str = "This") -> Source:
        if self.source is None:
            raise ModelError(f"{what} needs the rows of data, which this model does not hold. Fit it from the data.")
        return self.source

    def require_least_squares(self, what: str) -> None:
        if self.method:
            raise ModelError(f'{what} is defined for least squares, not for method="{self.method.name}".')

    @property
    def terms(self) -> tuple[str, ...]:
        return self.design.layout.names

    @property
    def intercept(self) -> bool:
        return self.design.plan.spec.formula.intercept

    @property
    def response(self) -> Response:
        return Response(self.design.plan.spec.formula.response, self.design.learnt)

    @property
    def is_line(self) -> bool:
        """One column beside the intercept."""
        return len(self.terms) - self.intercept == 1

    @property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than the rounding of the response."""
        solution = self.solution
        offset = solution.shift[self.design.plan.response] * solution.factor[0, 0]
        return bool(solution.sse <= 1e-29 * (self.effects @ self.effects + offset**2))

    @property
    def is_unfitted(self) -> PerGroup:
        """Whether no term beyond the intercept could be estimated."""
        return self.solution.rank <= (self.intercept and bool(self.design.plan.entries))

    @property
    def df_resid(self) -> PerGroup:
        return self.solution.n - self.solution.rank

    @property
    def df(self) -> PerGroup:
        """Of the t and F distributions."""
        return self.errors.df if self.errors else self.solution.n - self.solution.rank

    @property
    def sigma(self) -> PerGroup:
        if self.method:
            return self.method.scale
        return ratio(self.solution.sse, self.solution.n - self.solution.rank) ** 0.5

    @property
    def effects(self) -> Vector:
        """Rb: the square of each is what its column adds to the model's sum of squares."""
        return self.solution.factor[:-1, -1]

    @property
    def coef(self) -> Vector:
        return self._unless_aliased(self.solution.unshifted[:-1, -1])

    def root(self, inverse: Matrix) -> Matrix:
        """A root of the covariance of the coefficients, given the solution's `inverse` or `unshifted`."""
        if self.errors is None:
            return np.asarray(inverse[:-1, :-1] * self.sigma)
        if inverse.ndim == 2:
            return inverse[:-1, :-1] @ self.errors.root
        return np.asarray(np.einsum("ijg,jkg->ikg", inverse[:-1, :-1], self.errors.root))

    @property
    def se(self) -> Vector:
        if "se" not in self.cache:
            root = self.root(self.solution.unshifted)
            length = (
                np.hypot.reduce(root, 1, initial=0.0)
                if root.size < 100
                else np.sqrt(np.einsum("ij...,ij...->i...", root, root))
            )
            self.cache["se"] = self._unless_aliased(length)
        se: Vector = self.cache["se"]
        return se

    @property
    def vcov(self) -> Matrix:
        root = self.root(self.solution.unshifted)
        return self._unless_aliased(self._unless_aliased(root @ root.T).T)

    def _unless_aliased(self, values: Matrix) -> Matrix:
        solution = self.solution
        return (
            values
            if isinstance(solution.rank, int) and solution.rank == len(values)
            else np.where(solution.aliased, np.nan, values)
        )


def ratio(numerator: Any, denominator: Any) -> Any:
    """Division in which 0/0 is NaN without a fuss."""
    if isinstance(denominator, int | float) and denominator:
        return numerator / denominator
    with np.errstate(all="ignore"):
        return np.divide(numerator, denominator)
