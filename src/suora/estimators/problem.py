"""All rows in memory, as the other estimators take them, and their answers as a model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from suora.core.products import cross
from suora.core.solve import coefficients, unshift
from suora.core.types import Matrix, Vector
from suora.errors import ModelError
from suora.estimators.sandwich import root_of
from suora.model.model import Errors, Method, Model
from suora.model.rows import Rows, gather

MAX_ITERATIONS = 1000


def not_converged(name: str) -> ModelError:
    return ModelError(f'method="{name}" did not converge on these data. Try another method.')


@dataclass
class Problem:
    """In an orthonormal basis of the design, so that no estimator sees units, offsets or collinearity."""

    model: Model
    table: Matrix
    """The basis, then the response."""

    @classmethod
    def of(cls, model: Model, name: str, weight_power: float = 0.5) -> Problem:
        live = ~model.solution.aliased

        def table(rows: Rows) -> Matrix:
            both = np.vstack([rows.matrix.mapped(rows.evaluator.root[:, live]), rows.matrix.response])
            return both if rows.columns.weights is None else both * rows.columns.weights**weight_power

        if model.df_resid < 1:
            raise ModelError(f'method="{name}" needs more rows than terms.')
        return cls(model, gather(model, table, int(live.sum()) + 1, f'method="{name}"'))

    @property
    def x(self) -> Matrix:
        return self.table[:-1]

    @property
    def y(self) -> Vector:
        return np.asarray(self.table[-1])

    @property
    def start(self) -> Vector:
        """The least-squares answer."""
        return self.model.effects[~self.model.solution.aliased]

    def residual(self, effects: Vector) -> Vector:
        return self.y - effects @ self.x

    def answer(self, effects: Vector, covariance: Matrix, method: Method, label: str) -> Model:
        placed = np.eye(len(self.model.terms))[:, ~self.model.solution.aliased]
        root = placed @ root_of(covariance) @ placed.T if np.isfinite(covariance).all() else placed @ placed.T * np.nan
        coef = self.model.solution.inverse[:-1, :-1] @ (placed @ effects)
        return _with_coefficients(self.model, coef, Errors(method.name, label, root, self.model.df_resid), method)


def weighted_step(x: Matrix, residual: Vector, weights: Vector) -> Vector:
    """The weighted least-squares coefficients of the residual."""
    z = np.empty((len(x) + 1, len(residual)))
    root = np.sqrt(weights)
    np.multiply(x, root, out=z[:-1])
    np.multiply(residual, root, out=z[-1])
    return coefficients(cross(z))


@dataclass
class Line:
    """One predictor and the response, less their shifts."""

    model: Model
    x: Vector
    y: Vector

    @classmethod
    def of(cls, model: Model, name: str) -> Line:
        if not (model.is_line and model.intercept) or model.design.plan.factors or model.design.is_weighted:
            raise ModelError(f'method="{name}" fits a line: an intercept and one numeric term, without weights.')
        if model.solution.n < 3:
            raise ModelError(f'method="{name}" needs at least 3 rows.')
        return cls(model, *gather(model, lambda rows: rows.matrix.z[1:], 2, f'method="{name}"'))

    @property
    def origin(self) -> tuple[float, float]:
        """Where x and y are measured from."""
        return float(self.model.solution.shift[1]), float(self.model.solution.shift[2])

    def answer(
        self, level: float, slope: float, root: Matrix, method: Method, label: str, df: float | None = None
    ) -> Model:
        """`level` is the line's height at the origin, and root root' the covariance of that and the slope."""
        if not np.isfinite([level, slope]).all():
            raise ModelError(f'method="{method.name}" finds no finite slope: x and y are too weakly related.')
        errors = Errors(method.name, label, self.model.solution.factor[:-1, :-1] @ root, df or self.model.df_resid)
        return _with_coefficients(self.model, np.array([level, slope]), errors, method)


def _with_coefficients(model: Model, coef: Vector, errors: Errors, method: Method) -> Model:
    factor, inverse = model.solution.factor.copy(), model.solution.inverse.copy()
    inverse[:-1, -1], factor[:-1, -1] = coef, factor[:-1, :-1] @ coef
    unshifted = unshift(inverse, model.solution.shift, model.design.layout.coding)
    solution = replace(model.solution, factor=factor, inverse=inverse, unshifted=unshifted, sse=np.nan)
    method = method._replace(variation=float(model.effects[1:] @ model.effects[1:] + model.solution.sse))
    return Model(
        model.design,
        solution,
        model.source,
        model.missing,
        errors,
        method,
        model.notes,
        {"least squares": model.cache["least squares"]},
    )
