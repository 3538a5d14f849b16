"""What a model says of each variable and of each interaction, as figures for a sentence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from suora.core.types import Mask, Vector
from suora.data.tables import Cells
from suora.formula.functions import function_of
from suora.formula.syntax import Node
from suora.inference.changes import Change, Step, in_response, step_of_operand, step_of_variable
from suora.inference.effects import effects
from suora.inference.margins import Turn, turning_point
from suora.inference.variables import Variables
from suora.lazy import lazy
from suora.model.combinations import FTest
from suora.model.model import Model

MOST_AVERAGED, AVERAGED_LEVELS = 12, 50
"""Past so many variables or levels, averaging over the rows is not worth its time unasked."""


class Gap(NamedTuple):
    """Between the highest level and the lowest. Having been picked, they have no plain interval."""

    highest: str
    lowest: str
    size: float


class Relation(NamedTuple):
    variables: tuple[str, ...]
    """Several for an interaction."""
    p_value: float
    change: Change | None = None
    """For an interaction, in the change that goes with `within`."""
    within: Step | None = None
    test: FTest | None = None
    """Where no one change tells all."""
    is_averaged: bool = False
    gap: Gap | None = None
    turn: Turn | None = None


def relations(model: Model, level: float) -> list[Relation]:
    """Without what the rows do not identify."""
    reader = _Reader(model, level)
    found = [*map(reader.of_variable, reader.terms_of), *map(reader.of_interaction, reader.interactions)]
    return [relation for relation in found if relation]


class _Reader:
    def __init__(self, model: Model, level: float) -> None:
        self.model, self.level, self.estimate, self.schema = model, level, model.estimate, model.design.schema
        self.variables, coefficients = Variables(model.design), model.estimate.coefficients
        self.ends = np.array([coefficients.value, *coefficients.interval(level)])
        self.p = coefficients.t_test()[1]
        self.terms_of: dict[str, list[int]] = {}
        for k, term in enumerate(self.schema.terms):
            for name in self.variables.of_term(term):
                self.terms_of.setdefault(name, []).append(k)

    @property
    def interactions(self) -> list[int]:
        """Those that no other term contains."""
        products = {k: set(term) for k, term in enumerate(self.schema.terms) if len(term) > 1}
        highest = [k for k, term in products.items() if not any(term < other for other in products.values())]
        return [k for k in highest if len(self.variables.of_term(self.schema.terms[k])) > 1]

    def _columns(self, terms: list[int]) -> Mask:
        return np.isin(self.schema.term, terms)

    def _sole_column(self, term: int) -> int | None:
        columns = np.flatnonzero(self.schema.term == term)
        is_identified = not (self.estimate.aliased[columns] | self.estimate.is_arbitrary[columns]).any()
        return int(columns[0]) if len(columns) == 1 and is_identified else None

    def of_variable(self, name: str) -> Relation | None:
        own, *others = terms = self.terms_of[name]
        node, *partners = term = self.schema.terms[own]
        if any(len(self.schema.terms[k]) > 1 for k in terms) and not self._has_own_term(name):
            return None
        if others or partners or any(len(self.terms_of[other]) > 1 for other in self.variables.of_term(term)):
            return self._of_category(name) if name in self.variables.factors else self._through_terms(name, terms)
        if name != self.variables.of_term(term)[0]:
            return None
        if (column := self._sole_column(own)) is not None and not (self.model.source and _is_curve(node, self.model)):
            change = Change.of(step_of_operand(node, self.model), self.ends[:, column], self.model.design)
            return Relation((name,), self.p[column], change)
        if name in self.variables.factors:
            return self._of_category(name)
        return self._through_terms(name, terms)

    def _has_own_term(self, name: str) -> bool:
        """Where absorbed effects or dummies have taken that place, its products tell only of differences."""
        formula = self.model.design.formula
        is_named = any(len(self.schema.terms[k]) == 1 for k in self.terms_of[name])
        return is_named or not (formula.absorbed or formula.omitted)

    def _average(self, name: str) -> Cells | None:
        is_many = name in self.variables.factors and len(self.variables.levels_of(name)) > AVERAGED_LEVELS
        is_weak = self.estimate.stages and self.estimate.stages.is_weak
        if self.model.source is None or len(self.terms_of) > MOST_AVERAGED or is_many or is_weak:
            return None
        return self._averages.get(name)

    @lazy
    def _averages(self) -> dict[str, Cells]:
        """Of all variables, from one pass."""
        variables = self.variables
        names = [
            n for n in variables.names if n not in variables.factors or len(variables.levels_of(n)) <= AVERAGED_LEVELS
        ]
        found = effects(self.model, names, None, None, self.level, list(filter(self._is_logged, names)))
        cells = {key: np.array(own) for key, own in found.items()}
        each = {name: {key: own[cells["variable"] == name] for key, own in cells.items()} for name in names}
        return {name: own for name, own in each.items() if len(own["estimate"]) and np.isfinite(own["estimate"]).all()}

    def _is_logged(self, name: str) -> bool:
        """Whether it enters only through its logarithm."""
        nodes = [node for term in self.model.design.formula.terms for operand in term for node in operand.walk()]
        logarithms = [node for node in nodes if function_of(node).log_base and node.args[0] == Node("name", name)]
        return 0 < len(logarithms) == nodes.count(Node("name", name))

    def _averaged(self, name: str, step: Step) -> Relation | None:
        if not (found := self._average(name)):
            return None
        change = Change.of(step, [found[end][0] for end in ("estimate", "conf_low", "conf_high")], self.model.design)
        return Relation((name,), found["p_value"][0], change, is_averaged=True)

    def _through_terms(self, name: str, terms: list[int]) -> Relation | None:
        step = Step("percent", name, np.log(1.01)) if self._is_logged(name) else step_of_variable(name, self.model)
        averaged = self._averaged(name, step)
        if any(len(self.variables.of_term(self.schema.terms[k])) > 1 for k in terms):
            return averaged
        test = self.estimate.test_after(self._columns(terms), ~self._columns(terms))
        if not averaged:
            return Relation((name,), test.p_value, test=test) if test.df else None
        return averaged._replace(p_value=test.p_value, test=test, turn=turning_point(self.model, name))

    def _of_category(self, name: str) -> Relation | None:
        levels, (own, *others) = self.variables.levels_of(name), self.terms_of[name]
        is_alone = not others and len(self.schema.terms[own]) == 1
        if len(levels) == 2 and (averaged := self._averaged(name, Step("level", name, levels=levels))):
            return averaged
        if len(self.schema.terms[own]) > 1 or not 0 < (count := self._columns([own]).sum()) <= len(levels):
            return None
        # Without an intercept each level has a column, and only their differences matter.
        differences = np.diff(np.eye(len(self.p))[self._columns([own])], axis=0) if count == len(levels) else None
        if differences is not None and (not is_alone or count < 2 or self.estimate.aliased.any()):
            return None
        test = (
            self.estimate.test_of_term(own)
            if differences is None
            else self.estimate.combine(differences).f_test(np.zeros(count - 1))
        )
        gap = self._gap(levels, self._level_effects(name, own, is_alone))
        return Relation((name,), test.p_value, test=test, is_averaged=not is_alone, gap=gap) if test.df else None

    def _level_effects(self, name: str, term: int, is_alone: bool) -> Vector:
        if is_alone:
            return np.where(self.estimate.is_arbitrary, np.nan, self.estimate.coef)[self._columns([term])]
        return np.asarray(found["estimate"] if (found := self._average(name)) else [np.nan])

    def _gap(self, levels: tuple[str, ...], values: Vector) -> Gap | None:
        if np.isnan(values).any():
            return None
        values = np.append([0.0] * (len(levels) - len(values)), values)
        return Gap(levels[values.argmax()], levels[values.argmin()], in_response(np.ptp(values), self.model.design))

    def of_interaction(self, k: int) -> Relation | None:
        term, column = self.schema.terms[k], self._sole_column(k)
        if not self._is_a_difference(k):
            return None
        if len(term) == 2 and column is not None and not any(map(self._has_many_levels, term)):
            # It reads best as a slope that differs between two levels.
            steps = (step_of_operand(node, self.model) for node in term)
            within, step = sorted(steps, key=lambda own: own.stride == "level")
            change = Change.of(step, self.ends[:, column] * within.size, self.model.design)
            return Relation(self.variables.of_term(term), self.p[column], change, within)
        test = self.estimate.test_of_term(k)
        return Relation(self.variables.of_term(term), test.p_value, test=test) if test.df else None

    def _has_many_levels(self, node: Node) -> bool:
        design = self.model.design
        return node in design.factors and len((design.levels or ())[design.factors.index(node)]) != 2

    def _is_a_difference(self, k: int) -> bool:
        """Whether a product is measured beyond its parts. Absorbed effects may stand in for those."""
        design, term = self.model.design, self.schema.terms[k]
        if all(tuple(other for other in term if other != node) in self.schema.terms for node in term):
            return True
        baselines = {(node, levels[0]) for node, levels in zip(design.factors, design.levels or (), strict=True)}
        has_baseline = any(baselines & self.schema.levels[j].items() for j in np.flatnonzero(self.schema.term == k))
        return bool(design.formula.absorbed or design.formula.omitted) and not has_baseline


def _is_curve(node: Node, model: Model) -> bool:
    """Whether an operand bends one variable in a way that no step in it describes."""
    is_plain = node.op == "name" or node.calls("years", "scale", "center") or function_of(node).log_base
    return not is_plain and node not in model.design.factors and len(node.variables) == 1
