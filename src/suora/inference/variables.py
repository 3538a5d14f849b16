"""A model's variables by the names that a user gives them, and the values at which some are held."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress, product
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from suora.core.arithmetic import lengths
from suora.core.columns import Columns
from suora.core.labels import Codes
from suora.core.types import Matrix
from suora.data.block import Block
from suora.data.column import as_numbers, level_names, to_column
from suora.data.tables import Cells
from suora.errors import ModelError, SuoraError
from suora.formula.design import Design
from suora.formula.levels import find_level
from suora.formula.syntax import Node, Term, quote
from suora.formula.tokens import match_column
from suora.messages import Option
from suora.model.absorption import DETERMINED
from suora.model.model import Model
from suora.model.rows import Rows
from suora.wording import quoted, suggestion

type Names = str | Sequence[str] | None


class Variables:
    def __init__(self, design: Design, at: Mapping[str, Any] | None = None) -> None:
        self.design, self.levels = design, design.levels or ()
        self.factors = {
            node.variables[0] if self._is_plain(node) else node.label: k for k, node in enumerate(design.factors)
        }
        """For the name of each category, its place among the design's factors."""
        order = {name: k for k, name in enumerate(design.predictors)}
        sources = {name: design.factors[k].variables[0] for name, k in self.factors.items()}
        self.names = sorted([*design.ranged, *self.factors], key=lambda name: order[str(sources.get(name, name))])
        if not isinstance(at or {}, Mapping):
            raise SuoraError(Option("at"), " maps a variable to its value.")
        held = {self.find(name): value for name, value in (at or {}).items()}
        self.held_levels = {name: self.code(name, value) for name, value in held.items() if name in self.factors}
        self.held_numbers = {
            name: self._number(name, value) for name, value in held.items() if name not in self.factors
        }

    def _is_plain(self, node: Node) -> bool:
        inner = node.args[0] if node.calls("C") else node
        return inner.op == "name" and inner.value not in self.design.ranged

    def of_term(self, term: Term) -> tuple[str, ...]:
        factors, names = self.design.factors, list(self.factors)
        each = ([names[factors.index(node)]] if node in factors else node.variables for node in term)
        return tuple(dict.fromkeys(name for own in each for name in own))

    @property
    def twofold(self) -> list[str]:
        """The columns that enter both as numbers and as categories of those very numbers."""
        inner = (node.args[0] for node in self.design.factors if node.calls("C"))
        return [node.value for node in inner if node.op == "name" and node.value in self.design.ranged]

    def require_separable(self) -> None:
        if self.twofold:
            both = f"{quoted(self.twofold[0])} enters both as a number and as a category"
            raise ModelError(f"{both}, so neither can be changed alone. Use predict() at the values that you want.")

    @property
    def thresholds(self) -> list[str]:
        """The categories, such as x > 5, that numbers decide."""
        nodes = ((name, self.design.factors[k]) for name, k in self.factors.items())
        return [name for name, node in nodes if node.is_logical and set(node.variables) <= set(self.design.ranged)]

    def find(self, name: str) -> str:
        spelt = {self.design.factors[k].label: own for own, k in self.factors.items()}
        if (found := match_column(str(name), self.names) or spelt.get(name)) is None:
            raise ModelError(
                f"The model has no variable {quoted(name)}. {suggestion(str(name), self.names, 'variables')}"
            )
        return found

    def find_all(self, names: Names) -> list[str]:
        return list(dict.fromkeys(map(self.find, [names] if isinstance(names, str) else names or ())))

    def categories(self, names: Names) -> list[str]:
        found = self.find_all(names)
        for name in found:
            if name not in self.factors:
                raise ModelError(
                    f"{quoted(name)} is a number. Write C({quote(name)}) in the formula to make it a category, "
                    "or give it a value with ",
                    Option("at"),
                    ".",
                )
        return found

    def operand_of(self, name: str) -> Node:
        return self.design.factors[self.factors[name]]

    def levels_of(self, name: str) -> tuple[str, ...]:
        return self.levels[self.factors[name]]

    def code(self, name: str, value: Any) -> int:
        level, levels = level_names(pl.Series([value]))[0], self.levels_of(name)
        if (code := find_level(level, levels)) < 0:
            raise ModelError(f"{quoted(name)} has no level {quoted(value)}. {suggestion(level, levels, 'levels')}")
        return code

    def _number(self, name: str, value: Any) -> float:
        try:
            is_date = self.design.kinds[name] == "date" and not isinstance(value, Real)
            dated = [datetime.fromisoformat(value) if is_date and isinstance(value, str) else value]
            return float(as_numbers(to_column(dated, name))[0] if is_date else value)
        except TypeError, ValueError:
            raise SuoraError(Option("at"), f" needs one value for {quoted(name)}, not {quoted(value)}.") from None

    def with_numbers(self, block: Block, numbers: Mapping[str, float]) -> Block:
        return replace(block, columns=block.columns | {name: np.full(block.size, x) for name, x in numbers.items()})

    def with_levels(self, columns: Columns, codes: Mapping[str, Any]) -> Columns:
        factors = list(columns.factors)
        for name, code in codes.items():
            k = self.factors[name]
            factors[k] = Codes(np.broadcast_to(code, columns.size).astype(np.intp), factors[k].labels)
        return replace(columns, factors=factors)

    def keys(self, names: Sequence[str], repeats: int = 1) -> Cells:
        """Every combination of their levels, the last varying fastest."""
        cells = [cell for cell in product(*map(self.levels_of, names)) for _ in range(repeats)]
        return {name: [cell[j] for cell in cells] for j, name in enumerate(names)}


def taken_by_effects(model: Model) -> set[str]:
    """The variables that enter only through products, since absorbed effects or dummies have taken their own place."""
    design, variables = model.design, Variables(model.design)
    with_term = {name for term in design.formula.terms if len(term) == 1 for name in variables.of_term(term)}
    lacking = [name for name in variables.names if name not in with_term]
    if not (lacking and model.stand_in and model.stand_in.take_out):
        return set(lacking) if design.formula.absorbed or design.formula.omitted else set()

    def values(rows: Rows) -> Matrix:
        codes = {name: rows.columns.factors[k].codes for name, k in variables.factors.items()}
        # The sine gives each level a number that is unlikely to be a sum of other effects by chance.
        return np.array([np.sin(codes[name]) if name in codes else rows.variable(name) for name in lacking], float)

    table = model.passes().gather(values, len(lacking))
    table -= table.mean(axis=1, keepdims=True)
    spreads = lengths(table)
    model.stand_in.take_out(table)
    is_taken = lengths(table) <= DETERMINED * spreads
    return set(compress(lacking, is_taken))


def require_own_effect(model: Model, name: str) -> None:
    if name in taken_by_effects(model):
        raise ModelError(
            f"{quoted(name)} has no effect of its own here, only through its products. See their coefficients."
        )
