"""Gathers what a worked solution shows."""

from collections.abc import Mapping
from typing import Any

from suora.data.tables import Cells, stack
from suora.diagnostics.diagnosis import Diagnosis
from suora.errors import ModelError, SuoraError
from suora.inference.new_rows import NewRows, open_new
from suora.model.covariance import Classical
from suora.model.model import Model
from suora.render.document import Document
from suora.render.grids import grid_of
from suora.render.worked import Worked


def explain(
    diagnosis: Diagnosis,
    at: Any,
    level: float,
    alternative: str,
    null: Mapping[str, float] | None,
    digits: int,
    table: bool,
) -> Document:
    model, estimate = diagnosis.model, diagnosis.model.estimate
    estimate.require_least_squares("The worked solution")
    estimate.require_plain("The worked solution")
    if not isinstance(estimate.covariance, Classical) or estimate.df_resid < 1 or estimate.aliased.any():
        raise ModelError("The worked solution needs classical errors, no aliased term, and more rows than terms.")
    if digits not in range(2, 16):
        raise SuoraError(f"digits must be from 2 to 15, but it is {digits}.")
    predicted = None if at is None else _predicted(model, at, level)
    return Document(Worked(diagnosis, level, alternative, null, digits, table, predicted).parts())


def _predicted(model: Model, at: Any, level: float) -> Cells:
    data = open_new(model, at)
    rows = NewRows(model, data, level, "model", None, carry=False)
    parts = []
    for block, cells in rows.results(data.select(rows.wanted)):
        given = grid_of(block.columns)
        cells["label"] = [
            ", ".join(f"{name} = {cell}" for name, cell in zip(given.header, row, strict=True)) for row in given.rows
        ]
        if model.estimate.is_line:
            cells["x"] = rows.term_values(block)
        parts.append(cells)
    return stack(parts)
