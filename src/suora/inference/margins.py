"""Adjusted means of the levels of a category, and the differences between them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from suora.arguments import require_choice, require_level
from suora.core.types import Index, Matrix, Vector
from suora.data.tables import Cells, beside
from suora.errors import ModelError
from suora.inference.coefficients import tested
from suora.inference.families import adjusted
from suora.inference.variables import Names, Variables, require_own_effect
from suora.messages import Option
from suora.model.averages import combined, summed_means
from suora.model.model import Model
from suora.wording import quoted

MOST_SETTINGS, MOST_PAIRED = 1_000_000, 100
TURN_POINTS = 101
LEAST_RETURN = 0.1
"""A curve has turned once it has come back by this share of its whole range."""


class ReferenceGrid:
    """Numeric variables stand at their means, and the levels of the other categories count equally."""

    def __init__(self, model: Model, at: Mapping[str, Any] | None, purpose: str) -> None:
        self.estimate, self.variables = model.estimate, Variables(model.design, at)
        self.variables.require_separable()
        passes, ranged = model.passes(purpose), model.design.ranged
        sums = passes.scan(lambda rows: np.array([rows.variable(name).sum() for name in ranged]))
        self.numbers = dict(zip(ranged, sums / model.estimate.n, strict=True)) | self.variables.held_numbers
        self._row = next(block for block in passes.each(lambda rows: rows.used.take(slice(0, 1))) if block.size)

    def sums(self, names: Sequence[str], numbers: Mapping[str, float] | None = None) -> Matrix:
        """For each combination of these categories' levels, the last varying fastest."""
        variables, design = self.variables, self.estimate.design
        fixed = (*names, *variables.held_levels, *variables.thresholds)
        codes, shares = self._settings([name for name in variables.factors if name not in fixed])
        block = self._row.take(np.zeros(shares.size, np.intp))
        held = variables.with_numbers(block, self.numbers | dict(numbers or {}))
        # The held numbers decide the level of a category such as x > 5.
        for_levels = replace(held, rows=0, lines=None, origin=None) if variables.thresholds else block
        columns = replace(design.new_columns(for_levels), vectors=design.new_vectors(held))
        if not all(np.isfinite(vector).all() for vector in columns.vectors):
            raise ModelError("The model is undefined at the values of ", Option("at"), ", or at the variables' means.")
        columns = variables.with_levels(columns, variables.held_levels | codes)
        shape = self._shape(names, shares.size)
        cells = (dict(zip(names, cell, strict=True)) for cell in product(*map(range, shape)))
        return np.vstack([summed_means(self.estimate, variables.with_levels(columns, cell), shares) for cell in cells])

    def _shape(self, names: Sequence[str], repeats: int = 1) -> list[int]:
        shape = [len(self.variables.levels_of(name)) for name in names]
        if (count := prod(shape) * repeats) > MOST_SETTINGS:
            raise ModelError(f"The categories have {count:,} combinations. Hold some with ", Option("at"), ".")
        return shape

    def _settings(self, names: list[str]) -> tuple[dict[str, Index], Matrix]:
        """Rows of levels, with their shares. Categories that share no term need not be crossed: their parts add."""
        design = self.estimate.design
        mixed = {node for term in design.formula.terms if len(set(term) & set(design.factors)) > 1 for node in term}
        crossed = [name for name in names if self.variables.operand_of(name) in mixed]
        sets = [crossed, *([name] for name in names if name not in crossed)]
        grids = [np.indices(shape := self._shape(own)).reshape(len(own), prod(shape)) for own in sets]
        # Each set is averaged with the others at their baselines, which are then counted too often.
        shares = np.concatenate([[1 - len(sets)], *(np.full(grid.shape[1], 1 / grid.shape[1]) for grid in grids)])
        codes, start = {name: np.zeros(len(shares), np.intp) for name in names}, 1
        for own, grid in zip(sets, grids, strict=True):
            for name, values in zip(own, grid, strict=True):
                codes[name][start : start + len(values)] = values
            start += grid.shape[1]
        return codes, shares[None]

    def along(self, name: str, values: Vector, numbers: Mapping[str, float] | None = None) -> Matrix:
        """For each of some values of a numeric variable."""
        return np.vstack([self.sums([], {**(numbers or {}), name: value}) for value in values.tolist()])


def means(model: Model, of: Names, by: Names, at: Mapping[str, Any] | None, scale: str, level: float) -> Cells:
    if model.estimate.absorption:
        raise ModelError("Absorbed effects leave the means no common level. Ask for contrasts() or effects().")
    grid = ReferenceGrid(model, at, "means()")
    names = list(dict.fromkeys([*grid.variables.categories(by), *grid.variables.categories(of)]))
    return beside(grid.variables.keys(names), on_scale(model, grid.sums(names), scale, level))


def on_scale(model: Model, sums: Matrix, scale: str, level: float) -> Cells:
    require_choice("scale", scale, ("original", "model"))
    found, response = combined(model.estimate, sums), model.design.response
    value, se, (low, high) = found.value, found.se, found.interval(level)
    if scale == "original" and response.is_transformed and model.can_undo:
        low, high = np.sort([response.undo(low), response.undo(high)], axis=0)
        value, se = response.undo(value), se * response.stretch(value)
    return {"estimate": value, "std_error": se, "conf_low": low, "conf_high": high}


def contrasts(
    model: Model, of: str, by: Names, at: Mapping[str, Any] | None, against: Any, adjust: str, level: float
) -> Cells:
    require_choice("adjust", adjust, ("family", "bonferroni", "none"))
    require_level(level)
    grid = ReferenceGrid(model, at, "contrasts()")
    variables, groups = grid.variables, grid.variables.categories(by)
    if len(names := variables.categories(of)) != 1 or names[0] in groups:
        raise ModelError("Contrasts compare the levels of one category, which is not among ", Option("by"), ".")
    require_own_effect(model, names[0])
    levels = variables.levels_of(names[0])
    first, second = _pairs(names[0], len(levels), None if against is None else variables.code(names[0], against))
    sums = grid.sums([*groups, *names])
    method = adjust if adjust != "family" else "tukey" if against is None else "dunnett"
    families = (combined(model.estimate, own[second] - own[first]) for own in np.split(sums, len(sums) // len(levels)))
    tables = [tested(family, level) | adjusted(family, method, len(levels), level) for family in families]
    labels = [f"{levels[j]} - {levels[i]}" for i, j in zip(first, second, strict=True)]
    cells = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return beside(variables.keys(groups, len(labels)), {"contrast": labels * len(tables), **cells})


def _pairs(name: str, count: int, control: int | None) -> Index:
    if count < 2 or (control is None and count > MOST_PAIRED):
        raise ModelError(f"Pairs are compared for 2 to {MOST_PAIRED} levels, but {quoted(name)} has {count:,}.")
    pairs = combinations(range(count), 2) if control is None else ((control, k) for k in range(count) if k != control)
    return np.array(list(pairs), np.intp).T


class Turn(NamedTuple):
    at: float
    is_peak: bool


def turning_point(grid: ReferenceGrid, name: str, ends: tuple[float, float]) -> Turn | None:
    """Where the fitted curve is highest or lowest, if it turns just once."""
    x = np.linspace(*ends, TURN_POINTS)
    curve = combined(grid.estimate, grid.along(name, x)).value
    is_rising = np.diff(curve) > 0
    turns = np.flatnonzero(is_rising[1:] != is_rising[:-1]) + 1
    if len(turns) != 1 or not np.abs(curve[[0, -1]] - curve[turns[0]]).min() > LEAST_RETURN * np.ptp(curve):
        return None
    before, at, beyond = curve[turns[0] - 1 : turns[0] + 2]
    # The vertex of the parabola through those three points.
    offset = (before - beyond) / (2 * (before - 2 * at + beyond))
    return Turn(float(x[turns[0]] + offset * (x[1] - x[0])), bool(at > before))
