"""Comparisons of a column with a constant, made as the column itself would make them."""

import operator
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

lazy import polars as pl

from suora.core.types import Vector
from suora.data.block import Block
from suora.data.column import Kind, as_numbers, as_series
from suora.errors import FormulaError
from suora.formula.syntax import COMPARISONS, Node, any_of, number
from suora.wording import quoted, suggestion

OPERATORS = dict(zip(COMPARISONS, (getattr(operator, op) for op in ("eq", "ne", "le", "ge", "lt", "gt")), strict=True))


def exactly(node: Node, block: Block) -> Vector | None:
    """Where doubles would give another answer: for single precision, and for integers past 2⁵³."""
    sides: list[Any] = [block.columns[arg.value] if arg.op == "name" else arg.value for arg in node.args]
    columns = [side for side, arg in zip(sides, node.args, strict=True) if arg.op == "name"]
    if not columns or any(arg.op not in ("name", "number") for arg in node.args):
        return None
    if any(str(column.dtype).lower() not in ("float32", "int64", "uint64") for column in columns):
        return None
    left, right = (as_series(side) if arg.op == "name" else side for side, arg in zip(sides, node.args, strict=True))
    return as_numbers(OPERATORS[node.op](left, right)).astype(float)


def ranks(values: pl.Series, other: Any, node: Node) -> tuple[Vector, float]:
    """Ordered levels compare by their order, not by their spelling."""
    levels = values.dtype.categories.to_list()  # type: ignore[attr-defined]
    if other not in levels:
        raise FormulaError(
            f"In {quoted(node.label)}, {quoted(other)} is no level. {suggestion(other, levels, 'levels')}"
        )
    return as_numbers(values.to_physical()).astype(float), float(levels.index(other))


def literal(node: Node, kinds: set[Kind], zone: str | None) -> float:
    """A time without a zone is in that of the column it is compared with."""
    try:
        if "date" in kinds:
            is_month = len(node.value) == len("2024-01")
            moment = datetime.fromisoformat(f"{node.value}-01" if is_month else node.value)
            if not moment.tzinfo:
                moment = moment.replace(tzinfo=ZoneInfo(zone) if zone else UTC)
            return moment.timestamp() / 86_400
        return float({"true": 1, "false": 0}.get(node.value, node.value))
    except ValueError:
        wanted = "a date such as '2024-01-31'" if "date" in kinds else "a number"
        raise FormulaError(f"The comparison needs {wanted}, not {quoted(node.value)}.") from None


def relabelled(node: Node, labels: Mapping[str, Mapping[float, str]], kinds: Mapping[str, Kind]) -> Node:
    """A condition may name a code where its column holds labels, or a label where it holds codes."""
    if node.op not in COMPARISONS:
        return node._replace(args=tuple(relabelled(arg, labels, kinds) for arg in node.args))
    column, constant = sorted(node.args, key=lambda arg: arg.op != "name")
    own = labels.get(column.value, {}) if column.op == "name" else {}
    if own and kinds[column.value] == "text" and constant.op == "number":
        compare = OPERATORS[node.op]
        meets = (code for code in own if compare(*(code if arg is column else arg.value for arg in node.args)))
        tests = [Node("==", None, (column, Node("text", own[code]))) for code in meets]
        return any_of(tests) if tests else Node("!=", None, (column, column))
    codes = {label: code for code, label in own.items()}
    if own and kinds[column.value] == "number" and constant.op == "text" and constant.value in codes:
        return node._replace(args=tuple(arg if arg is column else number(codes[arg.value]) for arg in node.args))
    return node
