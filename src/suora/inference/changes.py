"""The change in the response that goes with a step in a variable."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from suora.formula.design import Design
from suora.formula.functions import DAYS_PER_YEAR, function_of
from suora.formula.syntax import Node
from suora.model.model import Model

MOST_EXPONENT = 700
"""The exponential of much more would overflow."""

type Stride = Literal["level", "percent", "year", "deviation", "unit", "day", "hour"]


class Step(NamedTuple):
    stride: Stride
    of: str
    size: float = 1
    """In units of the column or variable."""
    levels: tuple[str, str] = ("0", "1")
    """From which and to which, if the stride is a level."""


class Change(NamedTuple):
    """In percent, where the response is a logarithm."""

    step: Step
    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, step: Step, ends: Iterable[float], design: Design) -> Change:
        """`ends` are the estimate and its interval, for one unit."""
        return cls(step, *(in_response(end * step.size, design) for end in ends))


def in_response(value: float, design: Design) -> float:
    """A change on the model's scale: in percent if the response is a logarithm, and otherwise as it is."""
    base = design.response.log_base
    if not base or math.isinf(value):
        return float(value)
    return float(100 * np.expm1(min(value * math.log(base), MOST_EXPONENT)))


def step_of_operand(node: Node, model: Model) -> Step:
    """The step that a reader would think of, for an operand that has one column."""
    design = model.design
    if node in design.factors:
        baseline, other = (design.levels or ())[design.factors.index(node)]
        return Step("level", (node.args[0] if node.calls("C") else node).label, levels=(baseline, other))
    if base := function_of(node).log_base:
        return Step("percent", node.args[0].label, math.log(1.01, base))
    if node.calls("years", "scale"):
        return Step("year" if node.calls("years") else "deviation", node.args[0].label)
    node = node.args[0] if node.calls("center") else node
    return step_of_variable(node.value, model) if node.op == "name" else Step("unit", node.label)


def step_of_variable(name: str, model: Model) -> Step:
    if lagged := re.fullmatch(r"lag\(log\(([^()]*)\)(, \d+)?\)", name):
        return Step("percent", f"lag({lagged[1]}{lagged[2] or ''})", math.log(1.01))
    if model.design.kinds[name] == "date":
        low, high = model.range_of(name)
        stride: Stride = "year" if high - low > DAYS_PER_YEAR else "hour" if high - low < 3 else "day"
        return Step(stride, name, {"year": DAYS_PER_YEAR, "day": 1, "hour": 1 / 24}[stride])
    return Step("level" if is_indicator(name, model) else "unit", name)


def is_indicator(name: str, model: Model) -> bool:
    """Whether it is 0 or 1 in every row. Such a column sums to its squares, which spares most others a pass."""
    estimate = model.estimate
    if name in estimate.terms and estimate.intercept and estimate.design.formula.is_plain:
        ones, column = estimate.condensed[:, 0], estimate.condensed[:, estimate.terms.index(name)]
        return math.isclose(column @ column, column @ ones, rel_tol=1e-9) and model.range_of(name) == (0, 1)
    if model.source is None or model.range_of(name) != (0, 1):
        return False
    return not model.passes().scan(lambda rows: np.count_nonzero(rows.variable(name) % 1))
