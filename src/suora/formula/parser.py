"""Parses a formula into its response and terms, by the rules of R."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from suora.errors import FormulaError
from suora.formula.expressions import atom, constant, expression
from suora.formula.functions import function_of
from suora.formula.syntax import Formula, Node, Term, name, power, variables_in
from suora.formula.tokens import Token, Tokens
from suora.limits import DEGREE, TERMS
from suora.wording import quoted

Product = frozenset[Node]


def parse_formula(text: str, columns: Sequence[str], reserved: Iterable[str] = ()) -> Formula:
    """`reserved` are the columns that "." leaves out."""
    tokens = Tokens(text, columns)
    if "~" not in text:
        raise FormulaError(
            f'A formula has "~" between the response and the predictors, as in "y ~ x". Got "{text:.60}".'
        )
    first = tokens.next
    response = _variable(tokens, first, expression(tokens))
    tokens.expect("~")
    right = _RightSide(tokens, {*reserved, *response.variables})
    right.reserved |= set(tokens.columns_after("or"))
    products = right.sum()
    intercept, parts = right.intercept, _parts(tokens, right)
    tokens.finish()
    if frozenset([response]) in products:
        raise tokens.error("The response cannot be its own predictor.", first)
    if not products and not parts.endogenous and (parts.absorbed or not intercept):
        raise tokens.error("The formula has no terms left.")
    terms, absorbed, endogenous, instruments = map(right.in_order, (products, *parts))
    _require_roles_apart(tokens, response, terms, endogenous, instruments)
    expansions, has_intercept = tuple(right.expansions.items()), intercept and not absorbed
    return Formula(response, terms + endogenous, has_intercept, expansions, absorbed, len(endogenous), instruments)


class _Parts(NamedTuple):
    absorbed: Sequence[Product] = ()
    endogenous: Sequence[Product] = ()
    instruments: Sequence[Product] = ()


def _parts(tokens: Tokens, right: _RightSide) -> _Parts:
    """What follows the bars: absorbed effects, and then instruments."""
    parts = _Parts()
    while not parts.instruments and tokens.accept("or"):
        if _has_fixest_notation(tokens):
            raise tokens.error('For combinations write "| a:b". For a slope in each level, add the term "x:C(a)".')
        first, products = tokens.next, right.sum()
        if tokens.accept("~"):
            parts = parts._replace(endogenous=products, instruments=right.sum())
            if not products or not parts.instruments:
                raise tokens.error('Name the variable and its instruments, as in "y ~ x | educ ~ near".', first)
        elif parts.absorbed:
            raise tokens.error('Join absorbed effects with "+", as in "y ~ x | firm + year".', first)
        else:
            parts = parts._replace(absorbed=products)
    return parts


def _has_fixest_notation(tokens: Tokens) -> bool:
    """Whether a^b or a[x] comes next, as opposed to a power such as x^2."""
    if not tokens.ahead("^", "[", by=1):
        return False
    exponent = tokens.text[tokens.next.start :].partition("^")[2].strip()
    return not re.match(r"[-\d(]", exponent)


def _require_roles_apart(
    tokens: Tokens, response: Node, terms: tuple[Term, ...], endogenous: tuple[Term, ...], instruments: tuple[Term, ...]
) -> None:
    others = [set(variables_in([term])) for term in (*terms, *instruments, (response,))]
    for term in endogenous:
        if any(set(variables_in([term])) <= other for other in others):
            label = quoted(":".join(node.label for node in term))
            advice = 'All its terms go just before the last "~", and nothing else does: "y ~ g | x + x:g ~ z + z:g".'
            raise tokens.error(f"{label} is both instrumented and not. {advice}")
    if any(frozenset(term) == frozenset(other) for term in instruments for other in (*terms, (response,))):
        raise tokens.error("An instrument must be left out of the equation itself.")


def _variable(tokens: Tokens, token: Token, node: Node) -> Node:
    if not node.variables:
        advice = "A column's name goes in backticks if it needs quoting, as in `2019` or `body mass`."
        raise tokens.error(f"This names no column. {advice}", token)
    return node


class _RightSide:
    def __init__(self, tokens: Tokens, reserved: set[str]) -> None:
        self.tokens, self.reserved = tokens, reserved
        self.intercept = True
        self.order: dict[Node, int] = {}
        self.expansions: dict[Node, tuple[Node, ...]] = {}

    def in_order(self, products: Iterable[Product]) -> tuple[Term, ...]:
        return tuple(sorted((tuple(sorted(product, key=self.order.__getitem__)) for product in products), key=len))

    def sum(self) -> list[Product]:
        products: dict[Product, None] = {}
        sign = self.tokens.accept("+", "-") or "+"
        while sign:
            if self.tokens.next.kind == "number" and self.tokens.next.text in ("0", "1"):
                self.intercept = (self.tokens.pop().text == "1") == (sign == "+")
            elif sign == "+":
                products.update(dict.fromkeys(self._crossing()))
                self._require_few(len(products))
            else:
                for product in self._crossing():
                    products.pop(product, None)
            sign = self.tokens.accept("+", "-") or ""
        return list(products)

    def _crossing(self) -> list[Product]:
        left = self._interaction()
        while self.tokens.accept("*"):
            right = self._interaction()
            left = list(dict.fromkeys([*left, *right, *self._products(left, right)]))
        if self.tokens.ahead("/"):
            raise self.tokens.error('For a ratio write I(a/b); for b within a write "a + a:b".')
        return left

    def _interaction(self) -> list[Product]:
        left = self._power()
        while self.tokens.accept(":"):
            left = self._products(left, self._power())
        return left

    def _products(self, left: list[Product], right: list[Product]) -> list[Product]:
        self._require_few(len(left) * len(right) // 2)
        return list(dict.fromkeys(a | b for a in left for b in right))

    def _require_few(self, count: int) -> None:
        if count > TERMS:
            raise self.tokens.error(f"This makes more than {TERMS:,} terms, the most that a model may have.")

    def _power(self) -> list[Product]:
        tokens, first = self.tokens, self.tokens.next
        several = self._several()
        if several is None:
            operand = _variable(tokens, first, atom(tokens, may_expand=True))
            expand = function_of(operand).expand
            if expand is None:
                return self._single([power(operand, self._exponent()) if tokens.accept("^") else operand])
            self.expansions[operand] = tuple(expand(operand))
            several = self._single(list(self.expansions[operand]))
        if not tokens.ahead("^"):
            return several
        inner, caret = tokens.text[first.start : tokens.next.start].strip(), tokens.pop()
        if len(several) == 1 and len(several[0]) == 1:
            return self._single([power(next(iter(several[0])), self._exponent())])
        both = f"For the square write I({inner}^2); for all pairs of terms, as R reads it, {inner} * {inner}."
        raise tokens.error(f"A power of several terms has two meanings. {both}", caret)

    def _exponent(self) -> float:
        token = self.tokens.next
        exponent = constant(self.tokens)
        if exponent == 0 or abs(exponent) > DEGREE:
            raise self.tokens.error(f"A power must be between -{DEGREE} and {DEGREE}, and not 0.", token)
        return exponent

    def _several(self) -> list[Product] | None:
        tokens = self.tokens
        if tokens.accept("("):
            with tokens.nested():
                inner = self.sum()
            tokens.expect(")")
            return inner
        if tokens.accept("."):
            return self._single([name(column) for column in tokens.columns if column not in self.reserved])
        return None

    def _single(self, operands: list[Node]) -> list[Product]:
        for operand in operands:
            self.order.setdefault(operand, len(self.order))
        return [frozenset([operand]) for operand in operands]
