"""What the plots of a model show, computed apart from drawing it."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.types import Index, Mask, Vector
from suora.data.block import Block, concatenate
from suora.data.column import as_numbers, as_series, kind_of
from suora.data.source import Source
from suora.diagnostics.residuals import normal_scores
from suora.diagnostics.smoother import lowess
from suora.diagnostics.survey import Survey, is_sampled
from suora.formula import evaluate
from suora.formula.functions import function_of
from suora.formula.syntax import Node
from suora.inference.prediction import Predictor
from suora.model.model import Model
from suora.model.naming import row_names
from suora.model.rows import Rows

CURVE_POINTS = 200


class Variable(NamedTuple):
    name: str
    values: Vector
    is_date: bool = False
    levels: tuple[str, ...] = ()
    """Of a category, whose values are then codes."""


def _plotted(survey: Survey) -> Survey:
    """Beside a sample, rows that are only the largest of a great many would look like a ring of outliers."""
    if survey.is_complete:
        return survey
    found = survey.measures
    is_far = ~(np.abs(found["std_residual"]) < -special.ndtri(0.1 / survey.n))
    is_remote = found["leverage"] > 3 * found["leverage"][survey.sampled].max()
    shown = survey.rows.used.take(np.flatnonzero(survey.sampled | is_far | is_remote))
    return replace(survey, rows=Rows(survey.rows.estimate, shown))


class Points:
    def __init__(self, model: Model, survey: Survey, scale: str = "original") -> None:
        self.model, self.survey, self.scale = model, _plotted(survey), scale
        self.rows = self.survey.rows

    @property
    def notable(self) -> float:
        """A standardised residual that so many rows would seldom have."""
        return max(2.5, float(-special.ndtri(0.1 / self.survey.n)) * (self.survey.n > 1000))

    @property
    def measures(self) -> dict[str, Vector]:
        return self.survey.measures

    @cached_property
    def numbers(self) -> list[Variable]:
        kinds = self.model.design.kinds
        return [Variable(name, self.rows.variable(name), kinds[name] == "date") for name in self.model.design.ranged]

    @cached_property
    def operand(self) -> Node | None:
        """The one form in which the numbers enter the model, if there is only one."""
        design = self.model.design
        nodes = {node for term in design.formula.terms for node in term if node not in design.factors}
        return nodes.pop() if len(nodes) == 1 else None

    @cached_property
    def abscissa(self) -> Variable:
        """The first numeric variable, on the scale that is plotted."""
        x = self.numbers[0]
        is_changed = self.scale == "model" and self.operand and self.operand.op != "name"
        return Variable(self.operand.label, self.across(x.values)) if is_changed and self.operand else x

    def across(self, values: Vector) -> Vector:
        """Values of that variable on that scale."""
        if self.scale != "model" or self.operand is None:
            return values
        block = Block({self.numbers[0].name: values}, len(values))
        return evaluate.numbers(self.operand, block, self.model.design.learnt).astype(float)

    @property
    def is_power_law(self) -> bool:
        """Whether it is straight on logarithmic axes."""
        node = self.operand
        return bool(
            node and function_of(node).log_base and node.args[0].op == "name" and self.model.design.response.log_base
        )

    @cached_property
    def categories(self) -> list[Variable]:
        design = self.model.design
        each = zip(design.factors, self.rows.columns.factors, design.levels or (), strict=True)
        return [
            Variable((node.args[0] if node.calls("C") else node).label, codes.codes.astype(float), False, levels)
            for node, codes, levels in each
        ]

    @cached_property
    def groups(self) -> list[Variable]:
        """The categories that are not merely the seasons or ranges of a numeric variable."""
        own = {variable.name for variable in self.numbers}
        return [
            v
            for v, node in zip(self.categories, self.model.design.factors, strict=True)
            if not set(node.variables) <= own
        ]

    @cached_property
    def response(self) -> Variable:
        """On its own scale where the transform can be undone."""
        response = self.model.design.response
        if response.is_transformed and not self._predictor(0.95).undoes:
            return Variable(response.node.label, self.rows.fitted + self.rows.residual)
        return Variable(response.column, self.rows.variable(response.column))

    @property
    def fitted(self) -> Vector:
        """On the same scale."""
        return self.model.design.response.undo(self.rows.fitted) if self._predictor(0.95).undoes else self.rows.fitted

    @property
    def order(self) -> Variable:
        if time := self.model.design.time:
            return Variable(time, self.rows.variable(time), True)
        origin = self.rows.used.origin
        return Variable(origin.noun.capitalize() if origin else "Row", self.rows.used.line_numbers.astype(float))

    @property
    def downweighted(self) -> Mask:
        method = self.model.estimate.method
        return np.abs(self.rows.weighted(self.rows.residual)) > ((method and method.cutoff) or np.inf)

    def _predictor(self, level: float, model: Model | None = None) -> Predictor:
        model = model or self.model
        weights = model.design.weights
        follows_x = weights and set(weights.variables) <= set(model.design.predictors)
        return Predictor(model, level, self.scale, weights if follows_x else None)

    def curve(self, level: float, like: int, model: Model | None = None) -> dict[str, Vector]:
        """Predictions along the numeric variable, for rows of the same level as row `like`."""
        x = self.numbers[0]
        if self.groups:
            codes = self.groups[0].values
            values = x.values[codes == codes[like]]
            low, high = values.min(), values.max()
        else:
            values, extent = x.values, self.model.extent
            low, high = extent.low[0], extent.high[0]
        # The quantiles keep the curve smooth where the rows crowd.
        grid = np.union1d(np.linspace(low, high, CURVE_POINTS), np.quantile(values, np.linspace(0, 1, 50)))
        copies = self.rows.used.take(np.full(len(grid), like))
        block = Block(copies.columns | {x.name: grid}, len(grid))
        return {"x": self.across(grid)} | self._predictor(level, model)(block, checked=False)

    def smoothed(self) -> tuple[Vector, Vector]:
        """LOWESS along the numeric variable. It smooths about the fit, so that a sharp curve does not bias it."""
        x, sampled = self.numbers[0], self.survey.sampled
        is_logged = bool(self.operand and function_of(self.operand).log_base) and x.values.min() > 0
        grid, offset = lowess((np.log(x.values) if is_logged else x.values)[sampled], self.rows.residual[sampled])
        if not len(grid) or self.categories:
            return np.empty(0), np.empty(0)
        grid = np.exp(grid) if is_logged else grid
        smooth = self.model.estimate.at(Block({x.name: grid}, len(grid)), checked=False).value + offset
        return self.across(grid), self.model.design.response.undo(smooth) if self._predictor(0.95).undoes else smooth

    def at(self, level: float, rows: Index) -> dict[str, Vector]:
        return self._predictor(level)(self.rows.used.take(rows))

    def labels(self, scores: Vector, least: float, most: int = 4) -> dict[int, str]:
        """The rows with the highest scores above a bound, by the names that the user knows them by."""
        top = np.argsort(-np.nan_to_num(scores))[:most]
        top = top[scores[top] > least]
        names = row_names(self.model.passes().source, self.rows.used.take(top), self.model.design.label)
        return dict(zip(top.tolist(), names, strict=True))

    def quantiles(self) -> tuple[Index, Vector, Vector, Vector]:
        """For the normal quantile plot: the rows in order, their normal scores, and a pointwise 95% envelope."""
        std, survey = self.measures["std_residual"], self.survey
        rows = np.flatnonzero(np.isfinite(std) & survey.sampled)
        rows, n = rows[np.argsort(std[rows])], len(rows)
        at = np.unique(np.round(special.ndtr(np.linspace(-4, 4, 120)) * (n - 1))) + 1
        envelope = special.ndtri(special.betaincinv(at, n + 1 - at, [[0.025], [0.975]]))
        return rows, normal_scores(n), normal_scores(n)[at.astype(int) - 1], envelope

    def partial(self, column: int) -> tuple[Vector, Vector]:
        """A term and the response, each without what the other terms explain of it."""
        direction = self.model.estimate.coefficients.directions[column]
        own = self.rows.along(direction) / (direction @ direction)
        return own, self.rows.weighted(self.rows.residual) + self.model.estimate.coef[column] * own


def sampled_columns(source: Source, most: int = 6) -> list[Variable]:
    """The first few columns of numbers or dates, for a scatter matrix."""
    block = concatenate(
        [part.take(np.flatnonzero(is_sampled(part.positions, source.size))) for part in source.pieces()]
    )
    chosen = {
        name: column
        for name, column in block.columns.items()
        if as_series(column).dtype.is_numeric() or as_series(column).dtype.is_temporal()
    }
    variables = [
        Variable(name, as_numbers(column).astype(float), kind_of(column) == "date") for name, column in chosen.items()
    ]
    return [variable for variable in variables if np.isfinite(variable.values).any()][:most]
