"""A formula as the page's controls, and back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, product

from suora.errors import FormulaError
from suora.formula.parser import parse_formula
from suora.formula.syntax import Formula, Node, Term, call, name, number, power, variables_in

FORMS = {
    "": "as it is",
    "log": "logarithm",
    "sqrt": "square root",
    "reciprocal": "reciprocal",
    "square": "with its square",
    "spline": "smooth curve",
    "C": "as a category",
}
OF_RESPONSE = ("", "log", "sqrt", "reciprocal")


def _operands(column: str, form: str) -> list[Node]:
    x = name(column)
    special = {
        "": [x],
        "reciprocal": [power(x, -1)],
        "square": [x, power(x, 2)],
        "spline": [call("spline", x, number(4))],
    }
    return special.get(form) or [call(form, x)]


@dataclass
class Controls:
    response: str = ""
    scale: str = ""
    forms: dict[str, str] = field(default_factory=dict)
    """Of each predictor that is chosen."""
    pairs: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, columns: Sequence[str]) -> Controls:
        """As near to the formula as they can come."""
        try:
            formula = parse_formula(text, columns)
        except FormulaError:
            return cls()
        response, nodes = formula.response.variables[0], {node for term in formula.bundles for node in term}
        scale = next((form for form in OF_RESPONSE if _operands(response, form) == [formula.response]), "")
        forms = {}
        for column in (own for own in columns if own in formula.predictors):
            own = {node for node in nodes if column in node.variables}
            forms[column] = next((form for form in FORMS if set(_operands(column, form)) == own), "")
        crossed = [set(variables_in([term])) for term in formula.terms if len(term) > 1]
        return cls(response, scale, forms, [pair for pair in combinations(forms, 2) if set(pair) in crossed])

    @property
    def terms(self) -> list[Term]:
        operands = {column: _operands(column, form) for column, form in self.forms.items() if column != self.response}
        terms: list[Term] = [(node,) for own in operands.values() for node in own]
        terms += [
            term for a, b in self.pairs if {a, b} <= operands.keys() for term in product(operands[a], operands[b])
        ]
        return terms

    @property
    def formula(self) -> str:
        terms = self.terms
        if not self.response or not terms:
            return ""
        return Formula(_operands(self.response, self.scale)[0], (), True).with_only(terms)

    def applied(self, text: str, columns: Sequence[str]) -> str:
        """Edit a formula that the controls cannot show in full. What they did not change of it stays."""
        before, formula = Controls.of(text, columns), parse_formula(text, columns)
        changed = {own for own in before.forms if self.forms.get(own) != before.forms[own]} | {self.response}
        parted = [set(pair) for pair in before.pairs if pair not in self.pairs]
        kept = []
        for term in formula.bundles:
            variables = set(variables_in([term]))
            if changed.isdisjoint(variables) and not any(pair <= variables for pair in parted):
                kept.append(term)
        if (self.response, self.scale) != (before.response, before.scale):
            formula = formula._replace(response=_operands(self.response, self.scale)[0])
        added = [term for term in self.terms if term not in before.terms or changed & set(variables_in([term]))]
        return formula.with_only([*kept, *added])

    def tell(self, text: str, columns: Sequence[str]) -> bool:
        """Whether they show all of a formula."""
        with suppress(FormulaError):
            own, other = (parse_formula(code, columns) for code in (self.formula, text))
            has_same_terms = set(map(frozenset, own.terms)) == set(map(frozenset, other.terms))
            return has_same_terms and own._replace(terms=()) == other._replace(terms=())
        return not text
