"""The syntax tree of formulas and expressions, and how it is written back as text."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

COMPARISONS = ("==", "!=", "<=", ">=", "<", ">")
PRECEDENCE = {"or": 1, "and": 2, "not": 3, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6}
PRECEDENCE |= {"negative": 7, "^": 8}
ATOM = 9
KEYWORDS = ("and", "or", "not", "in")
SHIFTED = re.compile(r"(lag|lead|diff)\(.*\)", re.DOTALL)
"""A lag or a difference is a column of its own, made before any row is chosen. Its name is its code."""
BARE_NAME = re.compile(r"(?!\.?\d)[\w.]+")


class Node(NamedTuple):
    """`op` is "name", "number", "text", "call", "keyword" or "column", with a `value`, or else an operator."""

    op: str
    value: Any = None
    args: tuple[Node, ...] = ()

    def walk(self) -> Iterator[Node]:
        """Every node, the innermost first."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.value for node in self.walk() if node.op == "name"))

    def calls(self, *functions: str) -> bool:
        return self.op == "call" and self.value in functions

    def keyword(self, name: str) -> tuple[Any, ...]:
        """The values that a call gives to a keyword, if any."""
        return tuple(value.value for arg in self.args if arg[:2] == ("keyword", name) for value in arg.args)

    @property
    def is_logical(self) -> bool:
        return PRECEDENCE.get(self.op, ATOM) <= PRECEDENCE["=="]

    @property
    def label(self) -> str:
        """As a person reads it."""
        return write(self, str)

    @property
    def code(self) -> str:
        """As the parser reads it."""
        return write(self, quote)


type Term = tuple[Node, ...]
"""A product of operands."""


class Formula(NamedTuple):
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    expansions: tuple[tuple[Node, tuple[Node, ...]], ...] = ()
    """Each call that gave several operands, such as a polynomial, with those."""
    absorbed: tuple[Term, ...] = ()
    """They take the place of the intercept."""
    endogenous: int = 0
    """How many of the terms, the last ones, are instrumented."""
    instruments: tuple[Term, ...] = ()
    omitted: frozenset[str] = frozenset()
    """Columns of baseline levels that the other terms left no room for."""

    @property
    def is_plain(self) -> bool:
        return not (self.absorbed or self.instruments)

    @property
    def exogenous(self) -> tuple[Term, ...]:
        return self.terms[: len(self.terms) - self.endogenous]

    @property
    def predictors(self) -> tuple[str, ...]:
        return variables_in(self.terms)

    @property
    def bundles(self) -> dict[Term, list[int]]:
        """The terms as they were written, each with the places of those that it gave."""
        bundles = {term: [k] for k, term in enumerate(self.terms)}
        for written, members in self.expansions:
            for term in [term for term in bundles if members[0] in term]:
                siblings = [tuple(member if node == members[0] else node for node in term) for member in members]
                if all(sibling in bundles for sibling in siblings):
                    places = [k for sibling in siblings for k in bundles.pop(sibling)]
                    bundles[tuple(written if node == members[0] else node for node in term)] = places
        return dict(sorted(bundles.items(), key=lambda bundle: min(bundle[1])))

    @property
    def code(self) -> str:
        return self.with_only(self.bundles)

    def with_only(self, terms: Iterable[Term]) -> str:
        """The code of a formula of other terms."""
        terms = list(terms)
        bundles = self.bundles if self.endogenous else {}
        instrumented = [term for term, places in bundles.items() if places[0] >= len(self.exogenous)]
        own = _sum_code([term for term in terms if term not in instrumented]) or "1"
        parts = [own if self.intercept or self.absorbed else f"{own} - 1", _sum_code(self.absorbed)]
        if self.instruments:
            instruments = self._replace(terms=self.instruments).bundles
            parts.append(f"{_sum_code(instrumented)} ~ {_sum_code(instruments)}")
        return f"{self.response.code} ~ {' | '.join(filter(None, parts))}"


def variables_in(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for node in term for name in node.variables))


def _sum_code(terms: Iterable[Term]) -> str:
    return " + ".join(":".join(map(operand_code, term)) for term in terms)


def name(column: str) -> Node:
    return Node("name", column)


def number(value: float) -> Node:
    return Node("number", float(value))


def call(function: str, *args: Node) -> Node:
    return Node("call", function, args)


def power(base: Node, exponent: float) -> Node:
    return base if exponent == 1 else Node("^", None, (base, number(exponent)))


def any_of(tests: list[Node]) -> Node:
    """As a shallow tree, however many there are."""
    half = len(tests) // 2
    return Node("or", None, (any_of(tests[:half]), any_of(tests[half:]))) if half else tests[0]


def quote(column: str) -> str:
    if SHIFTED.fullmatch(column) or (BARE_NAME.fullmatch(column) and column not in (".", *KEYWORDS)):
        return column
    return "`" + column.replace("`", "``") + "`"


def operand_code(node: Node) -> str:
    simple = node.args[0] if node.op == "^" and node.args[1].op == "number" else node
    return node.code if simple.op in ("name", "call", "column") else f"I({node.code})"


def write(node: Node, spell: Callable[[str], str]) -> str:
    def operand(arg: Node, least: int) -> str:
        binding = PRECEDENCE["negative"] if arg.op == "number" and arg.value < 0 else PRECEDENCE.get(arg.op, ATOM)
        return write(arg, spell) if binding >= least else f"({write(arg, spell)})"

    match node.op:
        case "name":
            return spell(node.value)
        case "number":
            return "pi" if node.value == math.pi else repr(node.value).removesuffix(".0")
        case "text":
            return '"' + str(node.value).replace('"', '""') + '"'
        case "call":
            return f"{node.value}({', '.join(write(arg, spell) for arg in node.args)})"
        case "keyword":
            values = ", ".join(write(arg, spell) for arg in node.args)
            return f"{node.value}=({values})" if len(node.args) > 1 else f"{node.value}={values}"
        case "column":
            return f"{write(node.args[0], spell)}[{node.value}]"
        case "negative" | "not":
            return ("not " if node.op == "not" else "-") + operand(node.args[0], PRECEDENCE[node.op])
        case "^":
            return f"{operand(node.args[0], ATOM)}^{operand(node.args[1], PRECEDENCE['negative'])}"
    binding, gap = PRECEDENCE[node.op], "" if node.op == "/" else " "
    return f"{operand(node.args[0], binding + node.is_logical)}{gap}{node.op}{gap}{operand(node.args[1], binding + 1)}"
