"""Parses arithmetic and conditions: the inside of functions, the response, weights and `where`."""

import math
from collections.abc import Sequence

from suora.formula.functions import FUNCTIONS, Parameter, as_constant, function_of
from suora.formula.syntax import PRECEDENCE, SHIFTED, Node, any_of, call, name, number
from suora.formula.tokens import Token, Tokens
from suora.limits import DEGREE, EXPRESSION_DEPTH
from suora.wording import quoted, suggestion

_BINARY = tuple(op for op in PRECEDENCE if op not in ("not", "negative"))
SHIFTS, MOST_STEPS = ("lag", "lead", "diff"), 100_000
_ALIASES = {
    "ln": "log",
    "ns": "spline",
    "factor": "C",
    "as.factor": "C",
    "np.log": "log",
    "np.sqrt": "sqrt",
    "np.exp": "exp",
}


def parse_expression(text: str, columns: Sequence[str]) -> Node:
    """A column's own name needs no backticks when it stands alone."""
    if text in columns:
        return name(text)
    tokens = Tokens(text, columns)
    node = expression(tokens)
    tokens.finish()
    return node


def expression(tokens: Tokens, least: int = 1) -> Node:
    """Precedence climbing: takes operators that bind at least this tightly."""
    with tokens.nested():
        left = _prefixed(tokens)
        while True:
            if least <= PRECEDENCE["=="] and tokens.accept("in"):
                left = _one_of(tokens, left)
                continue
            if least <= PRECEDENCE["=="] and tokens.ahead("not") and tokens.ahead("in", by=1):
                tokens.position += 2
                left = Node("not", None, (_one_of(tokens, left),))
                continue
            op = "==" if tokens.ahead("=") else tokens.next.text
            if not tokens.ahead("=", *_BINARY) or PRECEDENCE[op] < least:
                return left
            token = tokens.pop()
            right = expression(tokens, PRECEDENCE["negative"] if op == "^" else PRECEDENCE[op] + 1)
            if PRECEDENCE[op] == PRECEDENCE["=="] == PRECEDENCE.get(left.op):
                raise tokens.error('Join two comparisons with "and", as in "1 < x and x < 5".', token)
            left = Node(op, None, (left, right))
            if _depth(left) > EXPRESSION_DEPTH:
                raise tokens.error(f"This chains over {EXPRESSION_DEPTH} operations. Compute it as a column.", token)


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.args), default=0)


def _one_of(tokens: Tokens, left: Node) -> Node:
    """`g in ("a", "b")` is `g == "a" or g == "b"`."""
    closing = "]" if tokens.accept("[") else ")"
    if closing == ")":
        tokens.expect("(")
    tests = [Node("==", None, (left, _prefixed(tokens)))]
    while tokens.accept(","):
        tests.append(Node("==", None, (left, _prefixed(tokens))))
    tokens.expect(closing)
    if left.args:
        raise tokens.error('"in" takes a column on its left.')
    return any_of(tests)


def _prefixed(tokens: Tokens) -> Node:
    if tokens.accept("not"):
        return Node("not", None, (expression(tokens, PRECEDENCE["not"]),))
    if sign := tokens.accept("-", "+"):
        operand = expression(tokens, PRECEDENCE["negative"])
        if sign == "+":
            return operand
        return Node("number", -operand.value) if operand.op == "number" else Node("negative", None, (operand,))
    if tokens.accept("("):
        inner = expression(tokens)
        tokens.expect(")")
        return inner
    return atom(tokens)


def atom(tokens: Tokens, may_expand: bool = False) -> Node:
    """`may_expand` allows a function that gives several columns."""
    if tokens.next.kind in ("symbol", "end"):
        raise tokens.unexpected("a column, a number or a function")
    token = tokens.pop()
    if token.kind == "number":
        if not math.isfinite(float(token.text)):
            raise tokens.error("This number is too large.", token)
        is_long_whole = token.text.isdecimal() and int(token.text) > 2**53
        return Node("number", int(token.text)) if is_long_whole else number(float(token.text))
    if token.kind == "text":
        return Node("text", token.text)
    if token.kind == "word" and token.text in SHIFTS and tokens.ahead("("):
        return _shifted(tokens, token)
    is_function = token.text in FUNCTIONS or token.text == "I"
    if token.kind == "word" and tokens.ahead("(") and (is_function or not _starts_name(tokens, token)):
        return _call(tokens, token, may_expand)
    if token.kind == "word" and token.text not in tokens.columns:
        if token.text == "pi":
            return number(math.pi)
        if token.text.lower() in ("true", "false"):
            return Node("text", token.text.lower())
    return name(tokens.column(token))


def _shifted(tokens: Tokens, token: Token) -> Node:
    """A column that already has this name is taken as it is."""
    present = [own for own in tokens.columns if SHIFTED.fullmatch(own) and tokens.text.startswith(own, token.start)]
    if not present:
        return name(_shift(tokens, token).code)
    longest = max(present, key=len)
    tokens.skip_to(token.start + len(longest))
    return name(longest)


def _shift(tokens: Tokens, token: Token) -> Node:
    tokens.expect("(")
    operand = expression(tokens)
    steps = _argument(tokens, Parameter("steps", whole_up_to=MOST_STEPS)) if tokens.accept(",") else number(1)
    tokens.expect(")")
    if not operand.variables or any(function_of(node).learn for node in operand.walk()):
        raise tokens.error(f"{token.text}() takes columns as they are. Centre or scale outside it.", token)
    return call(token.text, operand, *[steps] * (steps.value != 1))


def parse_shift(code: str, columns: Sequence[str]) -> Node:
    """The call that a shifted column is named after."""
    tokens = Tokens(code, columns)
    return _shift(tokens, tokens.pop())


def _call(tokens: Tokens, token: Token, may_expand: bool) -> Node:
    called = _ALIASES.get(token.text, token.text)
    if called != "I" and called not in FUNCTIONS:
        advice = suggestion(called, [*FUNCTIONS, *SHIFTS, "I"], "functions")
        raise tokens.error(f"There is no function {quoted(called)}. {advice}", token)
    if called != "I" and FUNCTIONS[called].expand and not may_expand:
        raise tokens.error(f"{called}() stands for several terms, so it cannot be used here.", token)
    tokens.expect("(")
    operand = expression(tokens)
    node = operand if called == "I" else call(called, operand, *_constants(tokens, FUNCTIONS[called].parameters))
    tokens.expect(")")
    return node


def _constants(tokens: Tokens, parameters: Sequence[Parameter]) -> list[Node]:
    """The functions have one constant at most, which is given by its place or by a keyword."""
    placed = [parameter for parameter in parameters if not parameter.is_keyword]
    if not parameters or (not placed and not tokens.ahead(",")):
        return []
    tokens.expect(",")
    for parameter in parameters:
        if parameter.is_keyword and tokens.next.text == parameter.name and tokens.ahead("=", by=1):
            tokens.position += 2
            return [Node("keyword", parameter.name, _arguments(tokens, parameter))]
    if not placed:
        raise tokens.unexpected(f"{parameters[0].name}= and then its value")
    return list(_arguments(tokens, placed[0]))


def _arguments(tokens: Tokens, parameter: Parameter) -> tuple[Node, ...]:
    opening = tokens.accept("(", "[") if parameter.holds == "numbers" else None
    found = [_argument(tokens, parameter)]
    while opening and tokens.accept(",") and not tokens.ahead(")", "]"):
        found.append(_argument(tokens, parameter))
    if opening:
        tokens.expect(")" if opening == "(" else "]")
    if len(found) >= DEGREE:
        raise tokens.error(f"There may be at most {DEGREE - 1} {parameter.name}.")
    return tuple(found)


def _argument(tokens: Tokens, parameter: Parameter) -> Node:
    token, most = tokens.next, parameter.whole_up_to
    if parameter.holds == "level":
        return Node("text", tokens.pop().text if token.kind in ("text", "word") else number(constant(tokens)).code)
    if token.kind == "text" and not most:
        try:
            as_constant(tokens.pop().text)
        except ValueError:
            raise tokens.error("Expected a number, or a date such as '2024-01-31'.", token) from None
        return Node("text", token.text)
    value = constant(tokens)
    if most and value not in range(1, most + 1):
        raise tokens.error(f"This must be a whole number from 1 to {most}.", token)
    return number(value)


def constant(tokens: Tokens) -> float:
    token = tokens.next
    node = _prefixed(tokens)
    if node.op != "number":
        raise tokens.error("Expected a plain number here.", token)
    return float(node.value)


def _starts_name(tokens: Tokens, token: Token) -> bool:
    """Temp (°C) is a name that lacks its backticks, not a call of Temp."""
    return any(
        len(column) > len(token.text) and tokens.text.startswith(column, token.start) for column in tokens.columns
    )
