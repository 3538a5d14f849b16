"""What predictions and the likelihood need of the fitted rows beyond their moments. Found when first asked for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from suora.core.types import Matrix, PerGroup, Vector
from suora.data.column import zone_of
from suora.model.rows import Rows


@dataclass
class Extent:
    low: Matrix
    high: Matrix
    """Of each ranged variable."""
    distance: PerGroup
    """The largest x'(X'WX)⁻¹x."""
    smearing: PerGroup = 0.0
    """The sum of the residuals with the logarithm undone (Duan 1983)."""
    log_weights: PerGroup = 0.0
    log_jacobian: PerGroup = 0.0
    can_undo: bool = True
    zones: dict[str, str] = field(default_factory=dict)
    """Of the predictors that are times in a zone."""

    def __add__(self, other: Extent) -> Extent:
        return Extent(
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.maximum(self.distance, other.distance),
            self.smearing + other.smearing,
            self.log_weights + other.log_weights,
            self.log_jacobian + other.log_jacobian,
            self.can_undo and other.can_undo,
            self.zones,
        )


def measure(rows: Rows) -> Extent:
    design, weights = rows.design, rows.columns.weights
    variables = [rows.variable(name) for name in design.ranged]
    extent = Extent(
        np.array([_fold(np.minimum, values, np.inf, rows) for values in variables]),
        np.array([_fold(np.maximum, values, -np.inf, rows) for values in variables]),
        _fold(np.maximum, rows.distance, 0.0, rows),
    )
    extent.zones = {name: zone for name in design.predictors if (zone := zone_of(rows.block.columns[name]))}
    response = design.response
    if response.log_base:
        extent.smearing = _fold(np.add, response.undo(rows.residual), 0.0, rows)
    if weights is not None:
        extent.log_weights = _fold(np.add, np.log(weights), 0.0, rows)
    if response.is_transformed:
        log_slopes, extent.can_undo = response.log_jacobian(rows.used)
        extent.log_jacobian = _fold(np.add, log_slopes, 0.0, rows)
    return extent


def _fold(operation: np.ufunc, values: Vector, initial: float, rows: Rows) -> Any:
    group = rows.columns.group
    if group is None:
        return operation.reduce(values, initial=initial)
    folded = np.full(len(group.labels), initial)
    operation.at(folded, group.codes, values)
    return folded
