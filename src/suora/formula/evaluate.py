"""The value of an expression on a block of rows: numbers, categories or truth."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
lazy import polars as pl

from suora.core.twofold import Twofold
from suora.core.types import Numbers, Vector
from suora.data.block import Block
from suora.data.column import Kind, as_numbers, as_series, kind_of, level_names, zone_of
from suora.errors import FormulaError
from suora.formula import comparing
from suora.formula.functions import Learnt, constants_of, function_of
from suora.formula.syntax import COMPARISONS, Node
from suora.limits import DEGREE
from suora.wording import quoted

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda base, exponent: np.asarray(base) ** exponent,
    "negative": np.negative,
}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def is_category(node: Node, kinds: Mapping[str, Kind]) -> bool:
    if node.op == "name":
        return kinds[node.value] in ("text", "flag")
    return node.is_logical or _gives_category(node)


def _gives_category(node: Node) -> bool:
    return function_of(node).gives == "category"


def require_sense(node: Node, kinds: Mapping[str, Kind], numeric: bool = True) -> None:
    """Refuse arithmetic on text, and calendar functions of anything but a date."""
    takes, operands = function_of(node).takes, node.args[:1] if node.op == "call" else node.args
    if numeric and (node.op == "text" or _gives_category(node) or kinds.get(_named(node)) == "text"):
        raise FormulaError(f"{quoted(node.label)} is text or a category, but a number is needed where it is used.")
    if takes == "date" and kinds.get(_named(operands[0])) != "date":
        raise FormulaError(f"{node.value}() takes a column of dates, which {quoted(operands[0].label)} is not.")
    if operands and not node.variables and any(part.op == "text" for part in node.walk()):
        raise FormulaError(f"{quoted(node.label)} names no column. A name goes in backticks, not quotes.")
    for operand in operands:
        require_sense(operand, kinds, numeric=node.op not in COMPARISONS and takes != "anything")


def _named(node: Node) -> Any:
    return node.value if node.op == "name" else None


def numbers(node: Node, block: Block, learnt: Learnt) -> Numbers:
    """A bare column keeps its own type, so that it is not copied."""
    if node.op == "name":
        return as_numbers(block.columns[node.value])
    with np.errstate(all="ignore"):
        return np.broadcast_to(_value(node, block, learnt), block.size)


def _value(node: Node, block: Block, learnt: Learnt) -> Any:
    if node.op == "name":
        return as_numbers(block.columns[node.value]).astype(float, copy=False)
    if node.op == "number":
        return float(node.value)
    if node.op in COMPARISONS:
        return _compare(node, block, learnt)
    if node.op == "column" and (compute := function_of(call := node.args[0]).evaluate):
        return compute(_value(call.args[0], block, learnt), node.value, *learnt[call.code])
    if compute := function_of(node).evaluate:
        return compute(_value(node.args[0], block, learnt), *constants_of(node, learnt))
    args = [_value(arg, block, learnt) for arg in node.args]
    return _connect(node.op, *args) if node.is_logical else _ARITHMETIC[node.op](*args)


def _connect(op: str, a: Vector, b: Any = None) -> Any:
    """Truth is 1, 0, or NaN for unknown."""
    if op == "not":
        return 1 - np.sign(np.abs(a))
    a, b = np.sign(np.abs(a)), np.sign(np.abs(b))
    settling = float(op == "or")
    return np.where((a == settling) | (b == settling), settling, np.maximum(a, b))


def _compare(node: Node, block: Block, learnt: Learnt) -> Any:
    kinds = {kind_of(block.columns[arg.value]) for arg in node.args if arg.op == "name"}
    has_text = any(arg.op == "text" for arg in node.args)
    if "text" in kinds or any(map(_gives_category, node.args)) or (has_text and "flag" in kinds):
        return _compare_levels(node, block, learnt, lower="flag" in kinds)
    if (exact := comparing.exactly(node, block)) is not None:
        return exact
    zone = next((zone_of(block.columns[name]) for name in node.variables), None)
    a, b = (
        comparing.literal(arg, kinds, zone) if arg.op == "text" else _value(arg, block, learnt) for arg in node.args
    )
    if "date" in kinds and any(arg.op == "number" for arg in node.args):
        raise FormulaError(f"In {quoted(node.label)}, write the date in quotes, as in '2024-01-31'.")
    return _unless_unknown(node, a, b)


def _unless_unknown(node: Node, a: Any, b: Any) -> Any:
    return np.where(np.isnan(a) | np.isnan(b), np.nan, comparing.OPERATORS[node.op](a, b))


def _compare_levels(node: Node, block: Block, learnt: Learnt, lower: bool) -> Any:
    left, right = (categories(arg, block, learnt) if arg.variables else _text(arg, lower) for arg in node.args)
    if node.op not in ("==", "!="):
        if isinstance(left, pl.Series) and left.dtype == pl.Enum and isinstance(right, str):
            return _unless_unknown(node, *comparing.ranks(left, right, node))
        if isinstance(right, pl.Series) and right.dtype == pl.Enum and isinstance(left, str):
            return _unless_unknown(node, *reversed(comparing.ranks(right, left, node)))
    names = (side if isinstance(side, str) else level_names(side) for side in (left, right))
    return as_numbers(comparing.OPERATORS[node.op](*names)).astype(float)


def _text(constant: Node, lower: bool) -> str:
    text: str = constant.value if constant.op == "text" else constant.code
    return text.lower() if lower else text


def categories(node: Node, block: Block, learnt: Learnt) -> pl.Series:
    if node.op == "name":
        return as_series(block.columns[node.value])
    if _gives_category(node) and (compute := function_of(node).evaluate):
        return cast("pl.Series", compute(categories(node.args[0], block, learnt)))
    values = as_series(np.array(numbers(node, block, learnt)))
    return values.cast(pl.Boolean) if node.is_logical else values


def precise(node: Node, block: Block, learnt: Learnt) -> Twofold:
    """Sums, products and whole powers without rounding: x^10 rounded to a double can cost six digits."""
    if node.op in _EXACT:
        result: Twofold = _EXACT[node.op](*(precise(arg, block, learnt) for arg in node.args))
        return result
    if node.op == "^" and node.args[1].op == "number" and node.args[1].value in range(1, DEGREE + 1):
        return precise(node.args[0], block, learnt) ** int(node.args[1].value)
    return Twofold.of(numbers(node, block, learnt))
