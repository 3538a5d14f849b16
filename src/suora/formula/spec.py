"""A formula with the keywords that name columns, parsed against the names of a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from suora.data.column import Kind
from suora.data.source import Wanted
from suora.errors import DataError, FormulaError
from suora.formula.comparing import relabelled
from suora.formula.expressions import parse_expression
from suora.formula.parser import parse_formula
from suora.formula.syntax import SHIFTED, Formula, Node, call, variables_in
from suora.formula.tokens import match_column
from suora.wording import quoted, suggestion


@dataclass(frozen=True, eq=False)
class Spec:
    formula: Formula
    weights: Node | None = None
    where: Node | None = None
    clusters: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    extras: tuple[Node, ...] = ()
    """Further numbers for each row, which an estimator asks for."""
    label: str | None = None
    """The column that names the rows."""
    time: str | None = None
    panel: str | None = None
    """The column of the units within which lags are taken."""

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return variables_in((*self.formula.terms, *self.formula.absorbed))

    @cached_property
    def has_shifts(self) -> bool:
        return any(map(SHIFTED.fullmatch, self.wanted.used))

    @property
    def shifting(self) -> tuple[str | None, tuple[str, ...]]:
        """The time and the units by which lags are taken."""
        return self.time, (*self.by, *filter(None, [self.panel]))

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return self.formula.predictors

    @cached_property
    def required(self) -> tuple[str, ...]:
        """The columns in which a missing value drops a row."""
        nodes = [self.formula.response, *([self.weights] if self.weights else []), *self.extras]
        names = [*(name for node in nodes for name in node.variables), *self.inputs]
        names += variables_in(self.formula.instruments)
        return tuple(dict.fromkeys([*names, *self.clusters, *filter(None, [self.time])]))

    def with_labels(self, labels: Mapping[str, Mapping[float, str]], kinds: Mapping[str, Kind]) -> Spec:
        """With the condition in terms of what each labelled column holds, be that its codes or its labels."""
        return replace(self, where=relabelled(self.where, labels, kinds)) if self.where else self

    @cached_property
    def wanted(self) -> Wanted:
        operands = [operand for term in (*self.formula.terms, *self.formula.instruments) for operand in term]
        operands += [call("C", node) if node.op == "name" else node for term in self.formula.absorbed for node in term]
        others = [self.formula.response, *filter(None, [self.weights, self.where]), *self.extras]
        plain = [operand for operand in operands if not (operand.calls("C") and operand.args[0].op == "name")]
        interpreted = {self.time, *(name for node in plain + others for name in node.variables)}
        in_condition = self.where.variables if self.where else ()
        used = tuple(dict.fromkeys([*self.required, *in_condition, *self.by, *filter(None, [self.label])]))
        return Wanted(used, frozenset(used) - interpreted)


@lru_cache(maxsize=256)
def specify(
    formula: str,
    columns: tuple[str, ...],
    weights: str | None = None,
    where: str | None = None,
    clusters: tuple[str, ...] = (),
    by: tuple[str, ...] = (),
    extras: tuple[str, ...] = (),
    label: str | None = None,
    time: str | None = None,
    panel: str | None = None,
) -> Spec:
    weight, condition = (None if text is None else parse_expression(text, columns) for text in (weights, where))
    if condition and not condition.is_logical and condition.op != "name":
        raise FormulaError(f'where must be a condition, such as "x > 0", but it is {quoted(where)}.')
    further = tuple(parse_expression(text, columns) for text in extras)
    keys = tuple(dict.fromkeys(find_column(key, columns) for key in by))
    units = tuple(dict.fromkeys(find_column(name, columns) for name in clusters))
    named = [node.value for node in (weight, *further) if node and node.op == "name"]
    roles = [None if name is None else find_column(name, columns) for name in (label, time, panel)]
    reserved = [*keys, *named, *units, *filter(None, roles)]
    spec = Spec(parse_formula(formula, columns, reserved), weight, condition, units, keys, further, *roles)
    counts = Counter(columns)
    for name in spec.wanted.used:
        if counts[name] > 1:
            raise DataError(f"{counts[name]} columns are named {quoted(name)}. Rename all but one of them.")
    return spec


def find_column(name: str, columns: Sequence[str]) -> str:
    found = match_column(str(name), columns)
    if found is None:
        raise DataError(f"There is no column {quoted(name)}. {suggestion(str(name), columns, 'columns')}")
    return found
