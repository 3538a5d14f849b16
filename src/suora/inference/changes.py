"""What a coefficient means: the change in the response that goes with a step in its variable."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from suora.core.arithmetic import ratio
from suora.core.types import Vector
from suora.formula.design import Design
from suora.formula.functions import DAYS_PER_YEAR, function_of
from suora.formula.syntax import Node, Term
from suora.inference.coefficients import root_squares
from suora.model.estimate import Estimate

Stride: TypeAlias = Literal["level", "percent", "year", "deviation", "unit", "day"]


class Change(NamedTuple):
    """In percent, where the response is a logarithm."""

    column: int
    stride: Stride
    of: str
    """The variable, or the baseline that a level is compared with."""
    estimate: float
    low: float
    high: float
    rate: tuple[str, float] | None = None
    """For a date: a handier unit of time, and the change over it."""


def changes(estimate: Estimate, level: float) -> list[Change]:
    """For the terms that can be read on their own: those whose variables are in no other. The clearest first."""
    design, ends = estimate.design, np.array([estimate.coef, *estimate.coefficients.interval(level)])
    found = []
    for k, term in enumerate(design.schema.terms):
        columns = np.flatnonzero(design.schema.term == k)
        if _stands_alone(term, design) and len(columns) <= 3 and not estimate.aliased[columns].any():
            found += [change for j in columns for change in _of_column(estimate, term[0], int(j), ends[:, j])]
    strength = np.nan_to_num(np.abs(ratio(estimate.coef, estimate.se)))
    return sorted(found, key=lambda change: -strength[change.column])


def _stands_alone(term: Term, design: Design) -> bool:
    nodes = (node for other in design.formula.terms for node in other if not node.calls("month", "weekday"))
    return (
        len(term) == 1
        and not function_of(term[0]).expand
        and sum(not set(node.variables).isdisjoint(term[0].variables) for node in nodes) == 1
    )


def _of_column(estimate: Estimate, node: Node, column: int, ends: Vector) -> list[Change]:
    design = estimate.design
    if node not in design.factors:
        stride, variable, size = _stride(node, design)
        rate = _rate(estimate, column) if stride == "day" else None
        value, low, high = (_in_response(end * size, design) for end in ends)
        return [Change(column, stride, variable.label, value, low, high, rate)]
    baseline = (design.levels or ())[design.factors.index(node)][0]
    if {node: baseline} in design.schema.levels:
        return []
    value, low, high = (_in_response(end, design) for end in ends)
    return [Change(column, "level", baseline, value, low, high)]


def _stride(node: Node, design: Design) -> tuple[Stride, Node, float]:
    if base := function_of(node).log_base:
        return "percent", node.args[0], math.log(1.01, base)
    if node.calls("years", "scale"):
        return "year" if node.calls("years") else "deviation", node.args[0], 1
    node = node.args[0] if node.calls("center") else node
    return "day" if node.op == "name" and design.kinds[node.value] == "date" else "unit", node, 1


def _rate(estimate: Estimate, column: int) -> tuple[str, float] | None:
    sd = root_squares(estimate)[column] / estimate.condensed[0, 0] if estimate.intercept else 1
    if 1 <= sd <= 100:
        return None
    unit, days = ("year", DAYS_PER_YEAR) if sd > 100 else ("hour", 1 / 24)
    return unit, _in_response(estimate.coef[column] * days, estimate.design)


def _in_response(value: float, design: Design) -> float:
    base = design.response.log_base
    return float(100 * np.expm1(min(value * math.log(base), 700)) if base else value)
