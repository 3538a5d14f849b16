"""What a model says of each variable and of each interaction, as figures for a sentence."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suora.core.types import Mask, Vector
from suora.data.tables import Cells
from suora.formula.functions import function_of
from suora.formula.syntax import Node
from suora.inference.changes import Change, Step, in_response, step_of_operand, step_of_variable
from suora.inference.effects import effects
from suora.inference.margins import ReferenceGrid, Turn, turning_point
from suora.inference.variables import Variables, taken_by_effects
from suora.model.averages import combined
from suora.model.combinations import FTest
from suora.model.model import Model
from suora.wording import brief, date_text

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
        self.model, self.level, self.estimate, self.design = model, level, model.estimate, model.design
        self.schema, self.variables = model.design.schema, Variables(model.design)
        self.ends = np.array([self.estimate.coef, *self.estimate.coefficients.interval(level)])
        self.p = self.estimate.coefficients.t_test()[1]
        self.names = list(map(self.variables.of_term, self.schema.terms))
        self.terms_of: dict[str, list[int]] = {}
        for k, names in enumerate(self.names):
            for name in names:
                self.terms_of.setdefault(name, []).append(k)
        self.taken = taken_by_effects(model)
        is_weak = self.estimate.stages and self.estimate.stages.is_weak
        self.may_average = bool(
            model.source and len(self.terms_of) <= MOST_AVERAGED and not (is_weak or self.variables.twofold)
        )

    def _columns(self, terms: list[int]) -> Mask:
        return np.isin(self.schema.term, terms)

    def _sole_column(self, terms: list[int]) -> int | None:
        columns = np.flatnonzero(self._columns(terms))
        is_identified = not (self.estimate.aliased[columns] | self.estimate.is_arbitrary[columns]).any()
        return int(columns[0]) if len(columns) == 1 and is_identified else None

    def _is_crossed(self, name: str) -> bool:
        return any(len(self.names[k]) > 1 for k in self.terms_of[name])

    # Variables

    def of_variable(self, name: str) -> Relation | None:
        terms = self.terms_of[name]
        node, *partners = self.schema.terms[terms[0]]
        if name in self.taken or set(node.variables) & set(self.variables.twofold):
            return None
        is_alone = not partners and all(len(self.terms_of[other]) == 1 for other in self.names[terms[0]])
        if is_alone and name != self.names[terms[0]][0]:
            return None
        column = self._sole_column(terms) if is_alone else None
        if column is not None and not (self.may_average and self._bends(name)):
            change = Change.of(step_of_operand(node, self.model), self.ends[:, column], self.design)
            return Relation((name,), self.p[column], change)
        return self._of_category(name) if name in self.variables.factors else self._of_number(name)

    def _operands(self, name: str) -> set[Node]:
        terms = (self.schema.terms[k] for k in self.terms_of[name])
        return {node for term in terms for node in term if name in node.variables and node not in self.design.factors}

    def _is_logged(self, name: str) -> bool:
        """Whether it enters only through its logarithm."""
        nodes = self._operands(name)
        return len(nodes) == 1 and all(function_of(node).log_base and node.args[0].op == "name" for node in nodes)

    def _bends(self, name: str) -> bool:
        """Whether it enters in a way that no one step in it describes."""
        nodes = [node for node in self._operands(name) if len(node.variables) == 1]
        is_straight = all(node.op == "name" or node.calls("years", "scale", "center") for node in nodes)
        return not is_straight and not self._is_logged(name)

    def _of_number(self, name: str) -> Relation | None:
        if not self._bends(name):
            step = Step("percent", name, np.log(1.01)) if self._is_logged(name) else step_of_variable(name, self.model)
            return self._averaged(name, step)
        columns, ends = self._columns(self.terms_of[name]), self.model.range_of(name)
        test = self.estimate.test_after(columns, ~columns)
        if not test.df:
            return None
        if not self.may_average:
            return Relation((name,), test.p_value, test=test)
        across = combined(self.estimate, np.diff(self._grid.along(name, np.array(ends)), axis=0))
        low, high = map(date_text if self.design.kinds[name] == "date" else brief, ends)
        step = Step("level", name, levels=(low, high))
        change = Change.of(step, np.ravel([across.value, *across.interval(self.level)]), self.design)
        turn = None if self._is_crossed(name) else turning_point(self._grid, name, ends)
        known = None if np.isnan(change.estimate) else change
        return Relation((name,), test.p_value, known, test=test, is_averaged=self._is_crossed(name), turn=turn)

    def _of_category(self, name: str) -> Relation | None:
        levels, terms, is_crossed = self.variables.levels_of(name), self.terms_of[name], self._is_crossed(name)
        if len(levels) == 2 and (averaged := self._averaged(name, Step("level", name, levels=levels))):
            return averaged._replace(is_averaged=is_crossed)
        columns = self._columns(terms[:1])
        if len(self.schema.terms[terms[0]]) == 1 and columns.sum() < len(levels):
            test = self.estimate.test_of_term(terms[0])
        elif not (test := self._between_means(name, columns)).df:
            return None
        own = np.where(self.estimate.is_arbitrary, np.nan, self.estimate.coef)[columns]
        averages = self._averages.get(name, {"estimate": [np.nan]})["estimate"] if is_crossed else own
        gap = self._gap(levels, np.asarray(averages))
        return Relation((name,), test.p_value, test=test, is_averaged=is_crossed, gap=gap) if test.df else None

    def _between_means(self, name: str, columns: Mask) -> FTest:
        """Where every level has a column, only their differences matter."""
        count = len(self.variables.levels_of(name))
        if count > 1 and not self._is_crossed(name) and not self.estimate.aliased.any():
            return self.estimate.combine(np.diff(np.eye(len(columns))[columns], axis=0)).f_test(np.zeros(count - 1))
        if name in self._averages:
            differences = combined(self.estimate, np.diff(self._grid.sums([name]), axis=0))
            if np.isfinite(differences.value).all() and np.linalg.matrix_rank(differences.directions) == count - 1:
                return differences.f_test(np.zeros(count - 1))
        return FTest(np.nan, np.nan, 0, np.nan, np.nan)

    def _gap(self, levels: tuple[str, ...], values: Vector) -> Gap | None:
        if np.isnan(values).any():
            return None
        values = np.append([0.0] * (len(levels) - len(values)), values)
        return Gap(levels[values.argmax()], levels[values.argmin()], in_response(np.ptp(values), self.design))

    # Averages over the rows

    @cached_property
    def _grid(self) -> ReferenceGrid:
        return ReferenceGrid(self.model, None, "This")

    @cached_property
    def _averages(self) -> dict[str, Cells]:
        """Of all variables, from one pass."""
        factors, levels_of = self.variables.factors, self.variables.levels_of
        names = [name for name in self.terms_of if name not in factors or 1 < len(levels_of(name)) <= AVERAGED_LEVELS]
        if not (self.may_average and names):
            return {}
        found = effects(self.model, names, None, None, self.level, list(filter(self._is_logged, names)))
        cells = {key: np.array(own) for key, own in found.items()}
        each = {name: {key: own[cells["variable"] == name] for key, own in cells.items()} for name in names}
        return {name: own for name, own in each.items() if np.isfinite(own["estimate"]).all()}

    def _averaged(self, name: str, step: Step) -> Relation | None:
        if not (found := self._averages.get(name)):
            return None
        change = Change.of(step, [found[end][0] for end in ("estimate", "conf_low", "conf_high")], self.design)
        return Relation((name,), found["p_value"][0], change, is_averaged=True)

    # Interactions

    @property
    def interactions(self) -> list[list[int]]:
        """The terms of each set of variables that no larger set contains."""
        sets: dict[frozenset[str], list[int]] = {}
        for k, term in enumerate(self.schema.terms):
            if len(term) > 1 and len(self.names[k]) > 1:
                sets.setdefault(frozenset(self.names[k]), []).append(k)
        return [terms for names, terms in sets.items() if not any(names < other for other in sets)]

    def of_interaction(self, terms: list[int]) -> Relation | None:
        term, names, column = self.schema.terms[terms[0]], self.names[terms[0]], self._sole_column(terms)
        if not all(map(self._is_a_difference, terms)):
            return None
        if len(term) == 2 and column is not None and all(map(self._has_one_step, names)):
            # It reads best as a slope that differs between two levels.
            steps = (step_of_operand(node, self.model) for node in term)
            within, step = sorted(steps, key=lambda own: own.stride == "level")
            change = Change.of(step, self.ends[:, column] * within.size, self.design)
            return Relation(names, self.p[column], change, within)
        columns = self._columns(terms)
        test = self.estimate.test_after(columns, ~columns) if terms[1:] else self.estimate.test_of_term(terms[0])
        return Relation(names, test.p_value, test=test) if test.df else None

    def _has_one_step(self, name: str) -> bool:
        return len(self.variables.levels_of(name)) == 2 if name in self.variables.factors else not self._bends(name)

    def _is_a_difference(self, k: int) -> bool:
        """Whether a product is measured beyond its parts, or from a baseline. Absorbed effects may stand for parts."""
        design, term, columns = self.design, self.schema.terms[k], np.flatnonzero(self.schema.term == k)
        baselines = {(node, levels[0]) for node, levels in zip(design.factors, design.levels or (), strict=True)}
        if any(node in design.factors for node in term):
            return not any(baselines & self.schema.levels[j].items() for j in columns)
        parts = (tuple(other for other in term if other != node) for node in term)
        return bool(design.formula.absorbed) or all(part in self.schema.terms for part in parts)
