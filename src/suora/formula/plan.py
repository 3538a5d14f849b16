"""Which vectors and factors a formula needs, and the columns they make once the levels are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from suora.core.columns import Coding, Part
from suora.data.column import Kind
from suora.errors import ModelError
from suora.formula.evaluate import is_category, require_sense
from suora.formula.functions import function_of
from suora.formula.spec import Spec
from suora.formula.syntax import ATOM, PRECEDENCE, Node, Term
from suora.limits import TERMS
from suora.messages import Option
from suora.wording import quoted

Levels = tuple[tuple[str, ...], ...]


class Entry(NamedTuple):
    """How a term enters: a vector, confined to cells of some factors, each with or without its baseline."""

    term: Term
    vector: int
    factors: tuple[int, ...]
    contrasted: tuple[bool, ...]


class Plan:
    def __init__(self, spec: Spec, kinds: Mapping[str, Kind]) -> None:
        self.spec, self.kinds = spec, kinds
        formula = spec.formula
        nodes = list(dict.fromkeys(node for term in formula.terms for node in term))
        self.factors = [node for node in nodes if is_category(node, kinds)]
        others = [formula.response, *filter(None, [spec.weights, spec.where]), *spec.extras]
        for node in nodes + others:
            require_sense(node, kinds, numeric=node in others or node not in self.factors)
        for node in (node for term in formula.absorbed for node in term):
            require_sense(node, kinds, numeric=False)
            others.append(node)
        self.learnt = list(dict.fromkeys(n for node in nodes + others for n in node.walk() if function_of(n).learn))

        numeric = {term: tuple(node for node in term if node not in self.factors) for term in formula.terms}
        plain = [term for term in formula.terms if numeric[term] == term]
        mixed = [term for term in formula.terms if numeric[term] and numeric[term] != term]
        self.vectors: list[Term] = [*plain, (formula.response,), *(numeric[term] for term in mixed)]
        self.response = len(plain) + 1
        index = {term: j for j, term in enumerate([*plain, None, *mixed], 1)}
        self.entries = self._entries([index.get(term, 0) for term in formula.terms])
        self.bare = [t[0].value if len(t) == 1 and t[0].op == "name" else None for t in self.vectors]
        """The column that each vector is, unless it is computed."""

    def _entries(self, vectors: list[int]) -> list[Entry]:
        """A factor loses its baseline where the term without it is already in the model, as in R."""
        formula, entries = self.spec.formula, []
        has_constant = formula.intercept or bool(formula.absorbed)
        for k, (term, vector) in enumerate(zip(formula.terms, vectors, strict=True)):
            own = [node for node in term if node in self.factors]
            if len(term) == 1:
                contrasted = [has_constant] * len(own)
            else:
                margins = [set(term) - {node} for node in own]
                contrasted = [any(margin <= set(earlier) for earlier in formula.terms[:k]) for margin in margins]
            has_constant |= len(own) == len(term) == 1
            entries.append(Entry(term, vector, tuple(map(self.factors.index, own)), tuple(contrasted)))
        return entries

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        vectors: dict[tuple[int, ...], set[int]] = {(): {0, self.response}}
        for entry in self.entries:
            vectors.setdefault(tuple(sorted(entry.factors)), {0}).add(entry.vector)
        return tuple(Part(factors, tuple(sorted(members))) for factors, members in vectors.items())

    @cached_property
    def shiftable(self) -> tuple[bool, ...]:
        """Whether some column can absorb a shift of each vector."""
        anchors = {(entry.factors, entry.contrasted) for entry in self.entries if not entry.vector}
        mixed = [(e.factors, e.contrasted) in anchors for e in self.entries if e.vector > self.response]
        return (False, *[self.spec.formula.intercept] * self.response, *mixed)

    @cached_property
    def only_bare(self) -> bool:
        """Whether every missing or infinite value is sure to show in the cross-products."""
        spec = self.spec
        keywords = spec.weights or spec.where or spec.clusters or spec.time or spec.by or spec.extras
        return None not in self.bare and not self.factors and not keywords

    @cached_property
    def ranged(self) -> tuple[str, ...]:
        numeric = (node for term in self.spec.formula.terms for node in term if node not in self.factors)
        return tuple(dict.fromkeys(name for node in numeric for name in node.variables if self.kinds[name] != "text"))

    def require_few(self, sizes: Sequence[int]) -> None:
        if sum(prod(sizes[factor] for factor in entry.factors) for entry in self.entries) > TERMS:
            size, factor = max(zip(sizes, self.factors, strict=True), key=lambda pair: pair[0])
            raise ModelError(
                f"{quoted(factor.label)} is a category with {size:,} levels or more, which takes the model past "
                f"{TERMS:,} terms. To allow for its levels, absorb them, as in y ~ x | {_bare(factor).code}. "
                "Or leave it out, or pass it as ",
                Option("by"),
                " or ",
                Option("cluster"),
                ".",
            )

    @lru_cache(maxsize=64)  # noqa: B019 - plans are few, and cached themselves
    def schema(self, levels: Levels) -> Schema:
        self.require_few([len(own) for own in levels])
        return Schema(self, levels)


class Schema:
    """The columns of the design, once the levels are known: their names, their terms, and the engine's coding."""

    def __init__(self, plan: Plan, levels: Levels) -> None:
        intercept = plan.spec.formula.intercept
        ones, response = Entry((), 0, (), ()), Entry((), plan.response, (), ())
        columns = [(ones, ())] * intercept + [(e, cell) for e in plan.entries for cell in _cells(e, levels)]
        spelling = _spelling([node for entry in plan.entries for node in entry.term])
        if omitted := plan.spec.formula.omitted:
            columns = [(e, cell) for e, cell in columns if _name(e, cell, plan, levels, spelling) not in omitted]
        self.names = tuple(_name(entry, cell, plan, levels, spelling) for entry, cell in columns)
        bundles = plan.spec.formula.bundles
        self.terms = tuple(bundles)
        """As they were written: a polynomial or a spline is one."""
        self.term_names = tuple(_name(Entry(term, 0, (), ()), None, plan, levels, spelling) for term in bundles)
        position = {plan.entries[place]: k for k, places in enumerate(bundles.values()) for place in places}
        self.term = np.array([position.get(entry, -1) for entry, _ in columns], np.intp)
        """The term that each column belongs to; -1 for the intercept."""
        instrumented = plan.entries[len(plan.spec.formula.exogenous) :]
        self.endogenous = sum(entry in instrumented for entry, _ in columns)
        """How many of the columns, the last ones, are instrumented."""
        self.levels = [_levels(entry, cell, plan, levels) for entry, cell in columns]
        """The level of each factor that a column is confined to."""
        self.numbers = [frozenset(entry.term) - set(plan.factors) for entry, _ in columns]
        """The numeric operands of each column."""
        self.coding = _coding([*columns, (response, ())], plan, levels)


_Column = tuple[Entry, tuple[int, ...]]


def _cells(entry: Entry, levels: Levels) -> list[tuple[int, ...]]:
    """The first factor varies fastest."""
    ranges = [range(skip, len(levels[factor])) for factor, skip in zip(entry.factors, entry.contrasted, strict=True)]
    return [cell[::-1] for cell in product(*ranges[::-1])]


def _bare(node: Node) -> Node:
    return node.args[0] if node.calls("C") else node


def _spelling(nodes: list[Node]) -> dict[Node, str]:
    """C(g) goes by g's name, unless that would give two terms one name."""
    short = {node: _bare(node).label for node in nodes}
    counts = Counter([*short.values(), "Intercept"])
    full = {node: f"`{node.value}`" if node.op == "name" else node.code for node in short}
    return {node: label if counts[label] == 1 else full[node] for node, label in short.items()}


def _levels(entry: Entry, cell: tuple[int, ...], plan: Plan, levels: Levels) -> dict[Node, str]:
    return {plan.factors[factor]: levels[factor][k] for factor, k in zip(entry.factors, cell, strict=False)}


def _name(entry: Entry, cell: tuple[int, ...] | None, plan: Plan, levels: Levels, spelling: dict[Node, str]) -> str:
    level = {factor: f"[{name}]" for factor, name in _levels(entry, cell or (), plan, levels).items()}

    def spell(node: Node) -> str:
        is_loose = PRECEDENCE.get(node.op, ATOM) < PRECEDENCE["^"] and (len(entry.term) > 1 or node in level)
        spelt = spelling.get(node) or node.label
        return (f"({spelt})" if is_loose else spelt) + level.get(node, "")

    return ":".join(map(spell, entry.term)) or "Intercept"


def _coding(columns: list[_Column], plan: Plan, levels: Levels) -> Coding:
    part = {own.factors: k for k, own in enumerate(plan.parts)}
    indicator = {(entry.factors, cell): j for j, (entry, cell) in enumerate(columns) if not entry.vector}
    level = np.full((len(columns), len(plan.factors)), -1)
    for j, (entry, cell) in enumerate(columns):
        level[j, list(entry.factors)] = cell
    anchor = [indicator[e.factors, cell] if plan.shiftable[e.vector] else j for j, (e, cell) in enumerate(columns)]
    return Coding(
        plan.parts,
        np.array([part[tuple(sorted(entry.factors))] for entry, _ in columns]),
        np.array([entry.vector for entry, _ in columns]),
        level,
        np.array(anchor),
        plan.spec.formula.intercept,
    )


@lru_cache(maxsize=256)
def plan_for(spec: Spec, kinds: tuple[Kind, ...]) -> Plan:
    """`kinds` are those of the columns that the spec wants, in its order."""
    return Plan(spec, dict(zip(spec.wanted.used, kinds, strict=True)))
