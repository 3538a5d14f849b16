"""The fitted response along one variable, for some values of another: what an effect plot shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from suora.core.types import Vector
from suora.data.tables import Cells
from suora.errors import ModelError
from suora.inference.changes import is_indicator
from suora.inference.margins import ReferenceGrid, on_scale
from suora.inference.variables import Variables, require_own_effect
from suora.messages import Option
from suora.model.model import Model
from suora.wording import brief, date_text, quoted

TRACE_POINTS, MOST_TRACES = 60, 8


class Profile(NamedTuple):
    of: str
    x: Vector
    levels: tuple[str, ...]
    """Of a category, whose `x` are then codes."""
    by: str | None
    traces: dict[str, Cells]


def partner(model: Model, name: str) -> str | None:
    """The first variable that interacts with this one, if it has few enough levels to draw."""
    variables = Variables(model.design)
    for names in map(variables.of_term, model.design.formula.terms):
        for other in names if name in names else ():
            if other != name and (other not in variables.factors or len(variables.levels_of(other)) <= MOST_TRACES):
                return other
    return None


def profile(model: Model, of: str, by: str | None, at: Mapping[str, Any] | None, scale: str, level: float) -> Profile:
    of, by = Variables(model.design).find(of), by and Variables(model.design).find(by)
    require_own_effect(model, of)
    if of == by:
        raise ModelError(Option("of"), " and ", Option("by"), " must be two different variables.")
    grid, traces = ReferenceGrid(model, at, "This plot"), {}
    levels = _levels(model, grid.variables, of)
    x = np.arange(len(levels), dtype=float) if levels else np.linspace(*model.range_of(of), TRACE_POINTS)
    for label, held in _traces(model, grid.variables, by).items():
        grid.variables = Variables(model.design, {**(at or {}), **held})
        numbers = grid.variables.held_numbers
        sums = grid.sums([of], numbers) if of in grid.variables.factors else grid.along(of, x, numbers)
        traces[label] = on_scale(model, sums, scale, level)
    return Profile(of, x, levels, by, traces)


def _levels(model: Model, variables: Variables, name: str) -> tuple[str, ...]:
    return variables.levels_of(name) if name in variables.factors else ("0", "1") * is_indicator(name, model)


def _traces(model: Model, variables: Variables, by: str | None) -> dict[str, dict[str, Any]]:
    """A number is held at a tenth, a half and nine tenths of the rows."""
    if by is None:
        return {"": {}}
    if len(levels := _levels(model, variables, by)) > MOST_TRACES:
        raise ModelError(Option("by"), f" may have {MOST_TRACES} levels, but {quoted(by)} has {len(levels):,}.")
    if levels:
        return {level: {by: level} for level in levels}
    every = model.estimate.n // 10_000 + 1
    values = np.concatenate(list(model.passes().each(lambda rows: rows.variable(by)[::every].copy())))
    written = date_text if model.design.kinds[by] == "date" else lambda value: brief(value, 3)
    return {written(value): {by: value} for value in np.quantile(values, [0.1, 0.5, 0.9], method="nearest").tolist()}
