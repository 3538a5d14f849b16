"""The change in the response per unit of each variable, averaged over the fitted rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from suora.core.columns import Columns
from suora.core.types import Matrix
from suora.data.block import Block
from suora.data.column import as_numbers
from suora.data.tables import Cells, beside
from suora.errors import ModelError
from suora.inference.changes import MOST_EXPONENT
from suora.inference.coefficients import tested
from suora.inference.variables import Names, Variables, taken_by_effects
from suora.messages import Option
from suora.model.averages import combined, summed_means, summed_slopes
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.rows import Rows

STEP = 1e-5
"""Of a central difference, relative to the variable: near ∛ε, where its own error and that of rounding balance."""
MOST_CELLS = 200


def effects(
    model: Model, of: Names, by: Names, at: Mapping[str, Any] | None, level: float, logged: Collection[str] = ()
) -> Cells:
    """The slopes of the `logged` variables are by their logarithms."""
    variables = Variables(model.design, at)
    variables.require_separable()
    groups = variables.categories(by)
    names = variables.find_all(of) or [name for name in variables.names if name not in groups]
    labels = [(name, contrast) for name in names for contrast in _contrasts(variables, name)]
    if not labels:
        raise ModelError("The model has no variable whose effect could be given.")
    if prod(len(variables.levels_of(name)) for name in groups) > MOST_CELLS:
        raise ModelError(Option("by"), f" may make at most {MOST_CELLS} groups.")
    ranges = {name: model.range_of(name) for name in model.design.ranged}
    sums = model.passes("effects()").scan(_Sums(model.estimate, variables, names, groups, ranges, logged))
    with np.errstate(all="ignore"):
        averages = sums[:, :-1] / sums[:, -1:, -1:]
    taken = taken_by_effects(model)
    averages[:, [name in taken for name, _ in labels]] = np.nan
    found = tested(combined(model.estimate, averages.reshape(-1, sums.shape[-1])), level)
    if base := model.design.response.log_base:
        ends = {"percent": "estimate", "percent_low": "conf_low", "percent_high": "conf_high"}
        for name, end in ends.items():
            found[name] = 100 * np.expm1(np.minimum(found[end] * np.log(base), MOST_EXPONENT))
    variable, contrast = (list(own) * len(sums) for own in zip(*labels, strict=True))
    return beside(variables.keys(groups, len(labels)), {"variable": variable, "contrast": contrast, **found})


def _contrasts(variables: Variables, name: str) -> list[str]:
    if name not in variables.factors:
        return ["slope"]
    baseline, *others = variables.levels_of(name)
    return [f"{level} - {baseline}" for level in others]


@dataclass
class _Sums:
    estimate: Estimate
    variables: Variables
    names: list[str]
    groups: list[str]
    ranges: dict[str, tuple[float, float]]
    logged: Collection[str]

    def __call__(self, rows: Rows) -> Matrix:
        """By group: the sums for each effect, and last the count of the rows."""
        variables, shares = self.variables, self._shares(rows.columns)
        block = variables.with_numbers(rows.used, variables.held_numbers)
        columns = replace(rows.columns, vectors=rows.design.new_vectors(block))
        columns = variables.with_levels(columns, variables.held_levels)
        found = [sums for name in self.names for sums in self._of(name, columns, shares, block)]
        return np.stack([*found, np.broadcast_to(shares.sum(axis=1)[:, None], found[0].shape)], axis=1)

    def _shares(self, columns: Columns) -> Matrix:
        """For each group, 1 in its rows and 0 in the others."""
        cell, count = np.zeros(columns.size, np.intp), 1
        for factor in (columns.factors[self.variables.factors[name]] for name in self.groups):
            cell, count = cell * len(factor.labels) + factor.codes, count * len(factor.labels)
        return np.asarray(cell == np.arange(count)[:, None], float)

    def _of(self, name: str, columns: Columns, shares: Matrix, block: Block) -> list[Matrix]:
        if name in self.variables.factors:
            return self._of_category(name, columns, shares)
        (low, high), x = self.ranges[name], as_numbers(block.columns[name]).astype(float)
        span = high - low or abs(high) or 1
        # Near zero a logarithm or a root bends fast, so the step shrinks with x.
        step = STEP * (np.minimum(np.abs(x), span) if low * high > 0 else np.full(len(x), span))
        shares = shares * x if name in self.logged else shares
        return [summed_slopes(self.estimate, columns, shares, block, name, np.where(step > 0, step, STEP * span))]

    def _of_category(self, name: str, columns: Columns, shares: Matrix) -> list[Matrix]:
        variables, node = self.variables, self.variables.operand_of(name)
        if columns.size and all(len(term) == 1 for term in variables.design.formula.terms if node in term):
            # Without an interaction the differences are the same in every row, so one row stands for all.
            first = Columns(1, [own[:1] for own in columns.vectors], [own.take(slice(1)) for own in columns.factors])
            columns, shares = first, shares.sum(axis=1, keepdims=True)
        baseline, *others = (
            summed_means(self.estimate, variables.with_levels(columns, {name: code}), shares)
            for code in range(len(variables.levels_of(name)))
        )
        return [own - baseline for own in others]
