"""The rows that a user wants predictions for, in any form, as blocks that a model can take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from os.path import exists
from typing import Any

import numpy as np
import polars as pl

from suora.arguments import require_choice
from suora.core.types import Vector
from suora.data.block import Block
from suora.data.column import as_numbers, as_series, kind_of, to_column, zone_of
from suora.data.inputs import array_columns, is_path, is_table, open_data, require_aligned
from suora.data.source import Data, Source, Wanted
from suora.data.tables import Cells, among_all, beside
from suora.errors import DataError, give_warnings, warn
from suora.formula.design import Design
from suora.formula.expressions import parse_expression
from suora.formula.syntax import SHIFTED, Node
from suora.formula.tokens import match_column
from suora.inference.prediction import Predictor
from suora.model.model import Model
from suora.wording import counted, listing, quoted, suggestion
lazy from suora.formula.shifts import can_shift, with_shifts


def open_new(model: Model, new: Any) -> Data:
    """Bare values stand for the model's variables, in order."""
    names = model.design.inputs
    kinds = {model.design.kinds[name] for name in names}
    is_value = len(names) == 1 and kinds != {"number"} and is_path(new) and not _exists(new)
    if is_table(new) or (is_path(new) and not is_value):
        return with_own_shifts(model.design, open_data(new))
    columns = list(array_columns(new).values())
    if len(columns) == 1 < len(names) and np.ndim(new) == 1 and len(new) == len(names):
        columns = [[value] for value in new]
    if len(columns) != len(names):
        example = ", ".join(f"{name!r}: ..." for name in names[:3])
        raise DataError(
            f"The model has {counted(len(names), 'variable')}. Give the new rows by name, as in {{{example}}}."
        )
    return open_data(dict(zip(names, columns, strict=True)))


def with_own_shifts(design: Design, data: Data) -> Data:
    """New rows may bring their lags as columns, or else the series from which those are taken."""
    names = (*design.inputs, *design.response.node.variables)
    if not any(map(SHIFTED.fullmatch, names)):
        return data

    return with_shifts(data, [name for name in names if can_shift(name, data)], *design.shifting)


def _exists(paths: Any) -> bool:
    return not isinstance(paths, str | list | tuple) or any(map(exists, [paths] if isinstance(paths, str) else paths))


def _in_zone(times: pl.Series, zone: str, assumed: str) -> pl.Series:
    if not zone_of(times):
        times = times.cast(pl.Datetime).dt.replace_time_zone(assumed, ambiguous="earliest", non_existent="null")
    return times.dt.convert_time_zone(zone)


def match_names(needed: tuple[str, ...], data: Data) -> dict[str, str | None]:
    return {name: match_column(name, data.names) for name in needed}


def require_same_units(design: Design, source: Source, names: Mapping[str, str | None]) -> None:
    """`names` are those that the fitted columns have in the new rows."""
    for name, fitted in design.units.items():
        if (unit := source.units.get(str(names.get(name)), fitted)) != fitted:
            raise DataError(f"{quoted(name)} was fitted in {fitted}, but the new rows have it in {unit}. Convert them.")


class NewRows:
    """Matches the columns of new data to those that the model knows."""

    def __init__(
        self,
        model: Model,
        data: Data,
        level: float,
        scale: str,
        weights: Any,
        carry: bool = True,
        simultaneous: bool = False,
        unseen: str = "error",
    ) -> None:
        require_choice("unseen", unseen, ("error", "nan"))
        self._skips_unseen, self._unseen = unseen == "nan", list[int]()
        # A worker that predicts needs the model's extent, and must not be sent its source.
        self.model = model = model.without_rows()
        design = model.design
        weights = self._weights(weights, data)
        needed = (*design.inputs, *design.by)
        self.names = match_names((*needed, *(weights.variables if isinstance(weights, Node) else ())), data)
        if lacking := [name for name in needed if self.names[name] is None]:
            advice = suggestion(lacking[0], data.names, "columns given")
            raise DataError(f"The new rows lack {listing([quoted(name) for name in lacking])}. {advice}")
        own = {name: given for name, given in self.names.items() if given is not None}
        labels = {name for name in own if name in design.verbatim or design.kinds.get(name) == "text"}
        used, as_labels = tuple(dict.fromkeys(own.values())), frozenset(own[name] for name in labels)
        self.wanted = Wanted(used, as_labels, carry, keeps="new rows")
        self._bare_zone: str | None = None
        """Of new times that have none, if not that of the fitted ones."""
        together = sum(block.size for block in data.select(self.wanted).blocks()) if simultaneous else None
        self.predictor = Predictor(model, level, scale, weights, together)

    def _weights(self, weights: Any, data: Data) -> Any:
        own = self.model.design.weights
        if weights is None:
            return own if own and None not in match_names(own.variables, data).values() else None
        if isinstance(weights, str):
            return parse_expression(weights, data.names)
        require_aligned(weights, data)
        values = as_numbers(to_column(weights, "weights")).astype(float)
        return values if np.ndim(weights) else float(values[0])

    def _renamed(self, block: Block) -> Block:
        columns = {name: block.columns[str(given)] for name, given in self.names.items()}
        for name, zone in self.predictor.extent.zones.items():
            if kind_of(columns[name]) == "date":
                columns[name] = _in_zone(as_series(columns[name]), zone, self._bare_zone or zone)
        return replace(block, columns=columns)

    def term_values(self, block: Block) -> Vector:
        """Of the one term of a line."""
        columns = self.model.design.new_columns(self._renamed(block))
        return np.asarray(among_all(self.model.design.written_out(columns)[-1], columns.kept, block.size))

    def predict(self, block: Block) -> Cells:
        """Without the block's own columns beside them."""
        block = self._renamed(block)
        design = self.model.design
        for name in design.predictors:
            expected, found = design.kinds[name], kind_of(block.columns[name])
            is_computed_with = expected in ("number", "date") and name not in design.verbatim
            if is_computed_with and found not in (expected, "number", "flag"):
                raise DataError(f"{quoted(name)} held {expected}s when the model was fitted, but now it holds {found}.")
        if not self._skips_unseen or not (unseen := self.model.estimate.has_unseen_level(block)).any():
            return self.predictor(block)
        self._unseen.append(int(unseen.sum()))
        known = np.flatnonzero(~unseen)
        return {name: among_all(own, known, block.size) for name, own in self.predictor(block.take(known)).items()}

    def _with_results(self, block: Block) -> tuple[Block, Cells]:
        """The columns of a row-major array are gathered once, here on a worker."""
        columns = {
            name: np.ascontiguousarray(c) if isinstance(c, np.ndarray) else c for name, c in block.columns.items()
        }
        block = replace(block, columns=dict(columns))
        return block, self.predict(block)

    def results(self, source: Source) -> Iterator[tuple[Block, Cells]]:
        """Block by block, and then the warnings."""
        extrapolated = unknowable = unweighted = total = 0
        weights = self.predictor.weights
        require_same_units(self.model.design, source, self.names)
        self._bare_zone = "UTC" if source.has_utc_times else None
        for block, cells in source.map(self._with_results, 1 << 16):
            total += block.size
            extrapolated += int(np.count_nonzero(cells["extrapolated"]))
            if self.model.estimate.aliased.any() or self.model.estimate.absorption:
                unknowable += int(np.count_nonzero(cells["extrapolated"] & np.isnan(cells["fit"])))
            if weights is not None:
                unweighted += int(np.count_nonzero(np.isnan(cells["se_pred"]) & ~np.isnan(cells["se_fit"])))
            yield block, cells
        if isinstance(weights, np.ndarray) and len(weights) != total:
            raise DataError(f"There are {len(weights):,} weights for {counted(total, 'new row')}.")
        if unweighted and not self.predictor.no_scatter:
            warn(f"{counted(unweighted, 'new row')} had no usable weight, and so no interval for a new observation.")
        if self._unseen:
            warn(f"{counted(sum(self._unseen), 'new row')} had a level that was not fitted, and so no prediction.")
        self.warn(extrapolated, unknowable, total)

    def warn(self, extrapolated: int, unknowable: int, total: int) -> None:
        give_warnings(self.predictor.warnings(extrapolated, unknowable, total))

    def tables(self, source: Source) -> Iterator[Cells]:
        return (beside(block.columns, cells) for block, cells in self.results(source))
