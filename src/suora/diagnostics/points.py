"""What the plots of a model show, computed apart from drawing it."""

from __future__ import annotations

from dataclasses import dataclass, replace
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
from suora.diagnostics.survey import Survey, is_sampled, survey_of
from suora.inference.prediction import Predictor, mean_at
from suora.model.extent import extent_of, ranged
from suora.model.model import Model
from suora.model.serial import time_variable

CURVE_POINTS = 200


class Variable(NamedTuple):
    name: str
    values: Vector
    is_date: bool = False
    levels: tuple[str, ...] = ()
    """Of a category, whose values are then codes."""


def _plotted(model: Model) -> Survey:
    """Beside a sample, rows that are only the largest of a great many would look like a ring of outliers."""
    survey = survey_of(model)
    if survey.is_complete:
        return survey
    found = survey.measures
    is_far = ~(np.abs(found["std_residual"]) < -special.ndtri(0.1 / survey.n))
    is_remote = found["leverage"] > 3 * found["leverage"][survey.sampled].max()
    shown = survey.rows.used.take(np.flatnonzero(survey.sampled | is_far | is_remote))
    return replace(survey, rows=survey.rows.evaluator.rows(shown))


@dataclass
class Points:
    model: Model

    def __post_init__(self) -> None:
        self.survey: Survey = self.model.cached("plotted", _plotted)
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
        kinds = self.model.design.plan.kinds
        return [Variable(name, self.rows.variable(name), kinds[name] == "date") for name in ranged(self.model.design)]

    @cached_property
    def categories(self) -> list[Variable]:
        design = self.model.design
        each = zip(design.plan.factors, self.rows.columns.factors, design.levels or (), strict=True)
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
            for v, node in zip(self.categories, self.model.design.plan.factors, strict=True)
            if not set(node.variables) <= own
        ]

    @cached_property
    def response(self) -> Variable:
        """On its own scale where the transform can be undone."""
        response = self.model.response
        if response.is_transformed and not self._predictor(0.95).undoes:
            return Variable(response.node.label, self.rows.fitted + self.rows.residual)
        return Variable(response.node.variables[0], self.rows.variable(response.node.variables[0]))

    @property
    def fitted(self) -> Vector:
        """On the same scale."""
        return self.model.response.undo(self.rows.fitted) if self._predictor(0.95).undoes else self.rows.fitted

    @property
    def order(self) -> Variable:
        if time := time_variable(self.model):
            return Variable(time, self.rows.variable(time), True)
        origin = self.rows.used.origin
        return Variable(origin.noun.capitalize() if origin else "Row", self.rows.used.line_numbers.astype(float))

    @property
    def downweighted(self) -> Mask:
        method = self.model.method
        return np.abs(self.rows.weighted(self.rows.residual)) > (method.cutoff if method else np.inf)

    def _predictor(self, level: float, model: Model | None = None) -> Predictor:
        model = model or self.model
        weights = model.design.plan.spec.weights
        return Predictor(
            model,
            level,
            "original",
            weights if weights and set(weights.variables) <= set(model.design.plan.spec.predictors) else None,
        )

    def curve(self, level: float, like: int, model: Model | None = None) -> dict[str, Vector]:
        """Predictions along the numeric variable, for rows of the same level as row `like`."""
        x = self.numbers[0]
        alike = (
            np.ones(len(x.values), bool) if not self.groups else self.groups[0].values == self.groups[0].values[like]
        )
        extent = extent_of(self.model)
        ends = (x.values[alike].min(), x.values[alike].max()) if self.groups else (extent.low[0], extent.high[0])
        grid = np.union1d(np.linspace(*ends, CURVE_POINTS), np.quantile(x.values[alike], np.linspace(0, 1, 50)))
        block = self.rows.used.take(np.full(len(grid), like))
        return {"x": grid} | self._predictor(level, model)(
            Block(block.columns | {x.name: grid}, len(grid)), checked=False
        )

    def smoothed(self) -> tuple[Vector, Vector]:
        """LOWESS along the numeric variable. It smooths about the fit, so that a sharp curve does not bias it."""
        x, sampled = self.numbers[0], self.survey.sampled
        grid, offset = lowess(x.values[sampled], self.rows.residual[sampled])
        if not len(grid) or self.categories:
            return np.empty(0), np.empty(0)
        smooth = mean_at(self.model, Block({x.name: grid}, len(grid)), checked=False).value + offset
        return grid, self.model.response.undo(smooth) if self._predictor(0.95).undoes else smooth

    def at(self, level: float, rows: Index) -> dict[str, Vector]:
        return self._predictor(level)(self.rows.used.take(rows))

    def labels(self, scores: Vector, least: float, most: int = 4) -> dict[int, str]:
        """The rows with the highest scores above a bound, by the numbers that the user knows them by."""
        top = np.argsort(-np.nan_to_num(scores))[:most]
        top = top[scores[top] > least]
        found = self.model.require_rows().locate(self.rows.positions[top])
        return {int(row): str(block.line_numbers[0]) for row, block in zip(top, found, strict=True)}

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
        root = self.model.solution.unshifted[column, :-1]
        own = self.rows.weighted(self.rows.matrix.times(self.model.solution.inverse[:-1, :-1] @ root)) / (root @ root)
        return own, self.rows.weighted(self.rows.residual) + self.model.coef[column] * own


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
