"""Predictions, with the interval for the mean and the one for a new observation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from suora.core.columns import Columns
from suora.core.distributions import t_critical
from suora.core.types import Mask, Vector
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.data.tables import Cells, spread
from suora.errors import DataError, counted, require_choice
from suora.formula import evaluate
from suora.formula.selection import require_weights
from suora.formula.syntax import Node
from suora.model.aliasing import breaks_relation
from suora.model.extent import extent_of, ranged
from suora.model.model import Model, ratio
from suora.model.rows import Evaluator, per_row


class Mean(NamedTuple):
    """The fitted mean at some rows, on the model's scale."""

    columns: Columns
    value: Vector
    se: Vector
    distance: Vector
    unknowable: Mask | None


def mean_at(model: Model, block: Block, checked: bool = True) -> Mean:
    evaluator = model.cached("evaluator", Evaluator)
    columns = model.design.predictors(block, checked)
    matrix = evaluator.matrix(columns)
    value = matrix.times(evaluator.coef) + per_row(evaluator.shift[evaluator.coding.response], columns)
    distance = matrix.squared_length(evaluator.root, evaluator.square)
    if model.errors is None:
        se = np.sqrt(distance) * per_row(model.sigma, columns)
    else:
        se = np.sqrt(matrix.squared_length(model.cached("root", lambda model: model.root(model.solution.inverse))))
    if (unknowable := breaks_relation(model, matrix)) is not None:
        value[unknowable] = se[unknowable] = np.nan
    if columns.group is not None:
        value[per_row(model.is_unfitted, columns)] = se[per_row(model.is_unfitted, columns)] = np.nan
    return Mean(columns, value, se, distance, unknowable)


def why_no_scatter(model: Model, has_weights: bool) -> str | None:
    """The reason, if any, that the spread of a new observation is unknown."""
    lacking = "so there is no interval for a new observation"
    if model.method and np.isnan(model.method.scale).all():
        return f'method="{model.method.name}" estimates no scatter about the line, {lacking}.'
    if model.errors and model.errors.kind.startswith("HC"):
        return f"{model.errors.kind} errors deny that there is one σ, {lacking}. Try weights or a transform."
    if model.design.is_weighted and not has_weights:
        return f"The fit is weighted and the new rows have no weights, {lacking}. Pass weights=."
    return None


def can_undo(model: Model) -> bool:
    return model.response.steps is not None and extent_of(model).can_undo


@dataclass
class Predictor:
    """Predicts block after block."""

    model: Model
    level: float = 0.95
    scale: str = "original"
    weights: Node | Vector | float | None = None

    def __post_init__(self) -> None:
        require_choice("scale", self.scale, ("original", "model"))
        model = self.model
        self.t, self.extent = t_critical(self.level, model.df), extent_of(model)
        self.undoes = self.scale == "original" and model.response.is_transformed and can_undo(model)
        self.no_scatter = why_no_scatter(model, self.weights is not None)

    @np.errstate(all="ignore")
    def __call__(self, block: Block, checked: bool = True) -> Cells:
        model = self.model
        mean = mean_at(model, block, checked)
        kept = mean.columns.kept
        used = block if kept is None else block.take(kept)
        scatter = np.nan if self.no_scatter else per_row(model.sigma, mean.columns) ** 2 / self._weights(used)
        se_pred, t = np.sqrt(mean.se**2 + scatter), per_row(self.t, mean.columns)
        cells = {"fit": mean.value, "se_fit": mean.se, "se_pred": se_pred}
        for name, reach in (("conf", t * mean.se), ("pred", t * se_pred)):
            cells |= {f"{name}_low": mean.value - reach, f"{name}_high": mean.value + reach}
        if self.undoes:
            self._undo(cells, mean.columns)
        cells["extrapolated"] = self._is_outside(used, mean)
        return {name: spread(values, kept, block.size) for name, values in cells.items()}

    def _weights(self, block: Block) -> Any:
        if self.weights is None:
            return 1.0
        if isinstance(self.weights, Node):
            found = evaluate.numbers(self.weights, block, self.model.design.learnt)
            return np.where((found >= 0) & (found < np.inf), found, np.nan)
        if np.ndim(self.weights) and block.size and block.positions[-1] >= np.size(self.weights):
            raise DataError(f"There are {np.size(self.weights):,} weights, but more new rows than that.")
        weights = np.asarray(self.weights)[block.span] if np.ndim(self.weights) else np.full(block.size, self.weights)
        return require_weights(weights, "weights", block)

    def _undo(self, cells: Cells, columns: Columns) -> None:
        response = self.model.response
        stretch = response.stretch(cells["fit"])
        cells |= {
            "fit": response.undo(cells["fit"]),
            "se_fit": cells["se_fit"] * stretch,
            "se_pred": cells["se_pred"] * stretch,
        }
        for name in ("conf", "pred"):
            ends = response.undo(cells[f"{name}_low"]), response.undo(cells[f"{name}_high"])
            cells |= {f"{name}_low": np.minimum(*ends), f"{name}_high": np.maximum(*ends)}
        if response.log_base:
            cells["mean"] = cells["fit"] * per_row(ratio(self.extent.smearing, self.model.solution.n), columns)

    def _is_outside(self, block: Block, mean: Mean) -> Mask:
        extent, columns = self.extent, mean.columns
        outside: Mask = mean.distance > per_row(extent.distance, columns) * (
            1 + (1e-5 if np.any(self.model.solution.exact) else 1e-9)
        )
        for name, low, high in zip(ranged(self.model.design), extent.low, extent.high, strict=True):
            values = as_numbers(block.columns[name])
            outside |= (values < per_row(low, columns)) | (values > per_row(high, columns))
        return outside if mean.unknowable is None else outside | mean.unknowable

    def warnings(self, extrapolated: int, unknowable: int, total: int) -> list[str]:
        found = [self.no_scatter] if self.no_scatter else []
        if self.scale == "original" and self.model.response.is_transformed and not self.undoes:
            found.append(f"{self.model.response.node.label} cannot be undone, so the predictions are on its own scale.")
        if unknowable:
            found.append(
                f"{counted(unknowable, 'row')} broke the relation of an aliased term, and cannot be predicted."
            )
        if extrapolated > unknowable:
            which = "The new row lies" if total == 1 else f"{extrapolated - unknowable:,} of {total:,} new rows lie"
            found.append(f"{which} outside the fitted data, where the model may not hold.")
        return found
