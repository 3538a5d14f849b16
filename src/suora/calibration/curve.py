"""A model of one numeric variable as a curve with a band, to be solved for x."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from suora.core.types import Vector
from suora.data.block import Block
from suora.errors import ModelError, SuoraError
from suora.formula import evaluate
from suora.formula.expressions import parse_expression
from suora.formula.syntax import Node
from suora.inference.prediction import why_no_scatter
from suora.model.model import Model
from suora.wording import listing, quoted


class Curve:
    def __init__(
        self, model: Model, what: str, weights: Any = None, columns: tuple[str, ...] = (), held: Block | None = None
    ) -> None:
        """`columns` come with the readings, for the weights to use. `held` has one value of each other variable."""
        model.estimate.require_plain(what)
        design, self._held = model.design, held
        name = design.ranged[0] if held else design.sole_variable
        if name is None or (model.design.factors and not held):
            found = listing([quoted(name) for name in design.predictors]) or "none"
            raise ModelError(f"{what} needs a model of one numeric variable, but this one has {found}.")
        if model.design.response.is_transformed and not model.can_undo:
            raise ModelError(f"{what} needs a response that can be undone, unlike {model.design.response.node.label}.")
        self.model, self.name, self.reading = model, name, design.response.column
        extent = model.extent
        self.low, self.high = float(extent.low[0]), float(extent.high[0])
        self.centre, self.span = (self.low + self.high) / 2, self.high - self.low or abs(self.high)
        if np.isnan(self.low):
            # A fit from summary statistics knows no range.
            (root_n, scaled_mean), (_, root_squares) = model.estimate.condensed[:2, :2].tolist()
            self.centre, self.span = scaled_mean / root_n, root_squares
        known = (name, self.reading, *columns)
        self.given: dict[str, Vector] = {}
        """The values of `weight_columns` for each reading."""
        self._weights = parse_expression(weights, known) if isinstance(weights, str) else weights
        if weights is None and design.weights and set(design.weights.variables) <= set(known):
            self._weights = design.weights
        elif weights is not None and not isinstance(weights, str) and not np.all(np.asarray(weights, float) > 0):
            raise SuoraError("The weights of the readings must be positive numbers.")
        self.no_scatter = why_no_scatter(model.estimate, self._weights is not None)

    @np.errstate(all="ignore")
    def at(self, x: Vector) -> tuple[Vector, Vector]:
        """The mean and its standard error; NaN where the model is undefined."""
        others = self._held.take(np.zeros(len(x), np.intp)).columns if self._held else {}
        mean = self.model.estimate.at(Block({**others, self.name: x}, len(x)), checked=False)
        return mean.value, mean.se

    def slope(self, x: Vector) -> Vector:
        if self.is_straight:
            return np.full(len(x), self.model.estimate.coef[-1])
        step = 1e-5 * np.minimum(self.span, np.where(x == 0, self.span, np.abs(x)))
        return (self.at(x + step)[0] - self.at(x - step)[0]) / ((x + step) - (x - step))

    @property
    def is_straight(self) -> bool:
        return self.model.design.formula.terms == ((Node("name", self.name),),)

    def require_straight(self, what: str) -> None:
        if not self.is_straight or self.model.design.response.is_transformed:
            raise ModelError(f"{what} needs a straight line, such as {self.reading} ~ {self.name}.")

    @property
    def weight_columns(self) -> list[str]:
        names = self._weights.variables if isinstance(self._weights, Node) else ()
        return [name for name in names if name not in (self.name, self.reading)]

    def change_listed_weights(self, change: Callable[[Vector], Vector]) -> None:
        """If they were given as a number for each reading."""
        if not isinstance(self._weights, Node) and np.ndim(self._weights):
            self._weights = change(np.asarray(self._weights, float))

    def to_model_scale(self, y: Vector) -> Vector:
        block = Block({self.reading: y}, len(y))
        return evaluate.numbers(self.model.design.response.node, block, self.model.design.learnt).astype(float)

    @np.errstate(all="ignore")
    def scatter(self, x: Vector, y: Vector, which: Any = ...) -> Vector:
        """The variance of one reading y at x. `which` picks among weights that were given for each reading."""
        if self.no_scatter:
            return np.full(len(x), np.nan)
        weights = 1.0 if self._weights is None else self._weights
        if isinstance(weights, Node):
            given = {name: values[which] for name, values in self.given.items()}
            block = Block({self.name: x, self.reading: y, **given}, len(x))
            # Below zero, 1/x stands for the spread that the same distance above zero would have.
            weights = np.abs(evaluate.numbers(self._weights, block, self.model.design.learnt))
        elif np.ndim(weights):
            weights = np.asarray(weights, float)[which]
        return np.broadcast_to(self.model.estimate.sigma**2 / weights, len(x))

    def is_outside(self, x: Vector) -> Any:
        hair = 1e-12 * self.span
        return (x < self.low - hair) | (x > self.high + hair)

    @cached_property
    def grid(self) -> Vector:
        """Dense over the data, then ever sparser out to either side, as far as the model is defined."""
        inside = self.centre + self.span * np.linspace(-0.5, 0.5, 513)
        out = self.span * np.geomspace(2e-3, 1e12, 300)
        tiny = self.span * np.geomspace(1e-30, 1, 150)
        x = np.unique(np.concatenate([inside[0] - out, inside, inside[-1] + out, tiny, -tiny]))
        x = x[np.isfinite(self.at(x)[0])]
        if self.is_straight or np.isfinite(self.at(np.zeros(1))[0][0]):
            return x
        # A curve such as 1/x is broken at zero, and only the side that has the data counts.
        return x[np.sign(x) * np.sign(self.centre) >= 0]
