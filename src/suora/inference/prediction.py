"""Predictions, with the interval for the mean and the one for a new observation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from suora.arguments import require_choice, require_level
from suora.core.arithmetic import ratio
from suora.core.columns import Columns, per_row
from suora.core.types import Mask, Vector
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.data.tables import Cells, among_all
from suora.errors import DataError
from suora.formula import evaluate
from suora.formula.selection import require_weights
from suora.formula.syntax import Node
from suora.messages import Message, Option, warning
from suora.model.estimate import Estimate
from suora.model.means import Means
from suora.model.model import Model
from suora.model.stages import WEAK
from suora.wording import counted

OUTSIDE = "outside the fitted data, where the model may not hold."


def why_no_scatter(estimate: Estimate, has_weights: bool) -> Message | None:
    """The reason, if any, that the spread of a new observation is unknown."""
    lacking = "so there is no interval for a new observation"
    if estimate.method and not estimate.has_scale:
        return warning(Option("method", estimate.method.name), f" estimates no scatter about the line, {lacking}.")
    if not estimate.covariance.has_one_sigma:
        cause = f"With {estimate.covariance.kind} errors the scatter may differ from row to row"
        return warning(f"{cause}, {lacking}. Try weights or a transform.")
    if estimate.design.is_weighted and not has_weights:
        option = Option("weights", of_new_rows=True)
        return warning(f"The fit is weighted and the new rows have no weights, {lacking}. Pass ", option, ".")
    return None


@dataclass
class Predictor:
    """Predicts block after block."""

    model: Model
    level: float = 0.95
    scale: str = "original"
    weights: Node | Vector | float | None = None
    together: int | None = None
    """The number of new rows, if the intervals are to hold for all at once."""

    def __post_init__(self) -> None:
        require_choice("scale", self.scale, ("original", "model"))
        model = self.model
        require_level(self.level)
        self.extent, self._is_withheld = model.extent, False
        self.undoes = self.scale == "original" and model.design.response.is_transformed and model.can_undo
        self.no_scatter = why_no_scatter(model.estimate, self.weights is not None)

    @np.errstate(all="ignore")
    def __call__(self, block: Block, checked: bool = True) -> Cells:
        model = self.model
        mean = model.estimate.at(block, checked)
        kept = mean.columns.kept
        used = block if kept is None else block.take(kept)
        scatter = np.nan if self.no_scatter else per_row(model.estimate.sigma, mean.columns) ** 2 / self._weights(used)
        se_pred = np.sqrt(mean.se**2 + scatter)
        for_mean, for_new = self._multiples(mean)
        band, reach = for_mean * mean.se, for_new * se_pred
        cells = {"fit": mean.value, "se_fit": mean.se, "se_pred": se_pred}
        cells["conf_low"], cells["conf_high"] = mean.value - band, mean.value + band
        cells["pred_low"], cells["pred_high"] = mean.value - reach, mean.value + reach
        self._is_withheld |= bool((np.isnan(mean.se) & ~np.isnan(mean.value)).any())
        if self.undoes:
            self._undo(cells, mean.columns)
        cells["extrapolated"] = self._is_outside(used, mean)
        return {name: among_all(values, kept, block.size) for name, values in cells.items()}

    def _multiples(self, mean: Means) -> tuple[Any, Any]:
        """Of the errors of the mean and of a new observation, that reach the ends of their intervals."""
        if not self.together:
            t = mean.critical(self.level)
            return t, t
        bonferroni = 1 - (1 - self.level) / self.together
        return mean.band(self.level, self.model.estimate.rank), mean.critical(bonferroni)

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
        response = self.model.design.response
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
            cells["mean"] = cells["fit"] * per_row(ratio(self.extent.smearing, self.model.estimate.n), columns)

    @property
    def centre(self) -> str:
        """What of the response a prediction is."""
        method = self.model.estimate.method
        return (method and method.target) or ("median" if self.undoes else "mean")

    @property
    def farthest(self) -> Any:
        """The largest distance of a fitted row, with room for rounding."""
        return self.extent.distance * (1 + (1e-5 if np.any(self.model.estimate.is_exact) else 1e-9))

    def _is_outside(self, block: Block, mean: Means) -> Mask:
        extent, columns = self.extent, mean.columns
        outside: Mask = mean.distance > per_row(self.farthest, columns)
        for name, low, high in zip(self.model.design.ranged, extent.low, extent.high, strict=True):
            values = as_numbers(block.columns[name])
            outside |= (values < per_row(low, columns)) | (values > per_row(high, columns))
        return outside if mean.unknowable is None else outside | mean.unknowable

    def warnings(self, extrapolated: int, unknowable: int, total: int) -> list[Message]:
        found = [self.no_scatter] if self.no_scatter else []
        if (stages := self.model.estimate.stages) and stages.is_weak:
            found.append(warning(WEAK))
        if self.scale == "original" and self.model.design.response.is_transformed and not self.undoes:
            label = self.model.design.response.node.label
            found.append(warning(f"{label} cannot be undone, so the predictions are on its own scale."))
        if self._is_withheld and np.all(self.model.estimate.df_resid > 0):
            cause = (
                "the errors of the absorbed effects are known only for one factor under classical errors"
                if self.model.estimate.absorption
                else "they rest on terms that have no error"
            )
            found.append(warning(f"Some predictions have no interval, as {cause}."))
        if unknowable:
            broken = "broke the relation of an aliased term"
            if self.model.estimate.absorption:
                broken += " or joined levels that no rows link"
            found.append(warning(f"{counted(unknowable, 'row')} {broken}, and cannot be predicted."))
        if extrapolated > unknowable:
            which = "The new row lies" if total == 1 else f"{extrapolated - unknowable:,} of {total:,} new rows lie"
            found.append(warning(f"{which} {OUTSIDE}"))
        return found
