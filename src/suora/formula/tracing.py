"""A formula's operands as traced steps."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np

from suora.core.tracing import Traced
from suora.core.types import Vector
from suora.formula.comparing import OPERATORS
from suora.formula.functions import Learnt, as_constant, constants_of, function_of
from suora.formula.syntax import COMPARISONS, Node

_UFUNCS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "negative": np.negative}
_UFUNCS |= {"and": np.logical_and, "or": np.logical_or, "not": np.logical_not}


def traced(node: Node, variables: Mapping[str, Traced], learnt: Learnt) -> Any:
    """It may name only numbers and dates."""
    if node.op == "name":
        return variables[node.value]
    if node.op in ("number", "text"):
        return as_constant(node.value)
    call = node.args[0] if node.op == "column" else node
    if compute := function_of(call).evaluate:
        x = traced(call.args[0], variables, learnt)
        if node.op == "column":
            return _piecewise(x, lambda at: compute(at, node.value, *learnt[call.code]), learnt[call.code])
        return compute(x, *constants_of(node, learnt))
    operation: Any = OPERATORS[node.op] if node.op in COMPARISONS else _UFUNCS[node.op]
    return operation(*(traced(arg, variables, learnt) for arg in node.args))


def _piecewise(x: Traced, spline: Callable[[Vector], Vector], knots: Sequence[float]) -> Any:
    """A spline as its cubics between the knots, and its lines beyond them."""
    span, value = knots[-1] - knots[0], np.nan
    for start, end in pairwise([knots[0] - span, *knots, knots[-1] + span]):
        shares = np.linspace(0, 1, 4 if knots[0] <= start < knots[-1] else 2)
        share, piece = (x - start) / (end - start), 0.0
        for coefficient in np.polyfit(shares, spline(start + shares * (end - start)), len(shares) - 1):
            piece = piece * share + coefficient
        value = piece if start < knots[0] else cast("Any", x >= start).choose(piece, value)
    return value
