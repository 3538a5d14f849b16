"""The weights that a chemist would choose among: none, 1/x, 1/x², and those by the fitted value."""

from collections.abc import Iterator
from functools import reduce

from suora.core.types import Vector
from suora.diagnostics.study import Study
from suora.formula.syntax import Node, number, power

WRITTEN_TERMS = 4
"""A fitted value of more columns than this is too long to type."""


def offset_for(values: Vector) -> float:
    """Blanks cannot be weighted by 1/x, so they get about the weight of the lowest standard."""
    return 0.0 if values.min() > 0 else float(f"{values[values > 0].min() / 2:.1g}")


def weightings(study: Study) -> Iterator[tuple[Node | None, str]]:
    if study.weights is not None:
        yield None, "take the weights away"
    dates = {name for name, kind in study.design.kinds.items() if kind == "date"}
    for axis in study.axes[:WRITTEN_TERMS]:
        if axis.node and axis.values.min() >= 0 < axis.values.max() and dates.isdisjoint(axis.node.variables):
            offset = offset_for(axis.values)
            base = Node("+", None, (axis.node, number(offset))) if offset else axis.node
            yield from ((weights, f"weight the rows by {weights.label}") for weights in _inverse_powers(base))
    if (fitted := _fitted_value(study)) is not None:
        for weights, squared in zip(_inverse_powers(fitted), ("", "square of the "), strict=True):
            yield weights, f"weight the rows by one over the {squared}fitted value"


def _inverse_powers(base: Node) -> list[Node]:
    return [Node("/", None, (number(1), power(base, k))) for k in (1, 2)]


def _fitted_value(study: Study) -> Node | None:
    """As an expression, if it is short and plainly positive."""
    design, estimate = study.design, study.estimate
    is_plain = not design.factors and not design.learnt and not estimate.aliased.any()
    if not is_plain or len(estimate.terms) > WRITTEN_TERMS or study.rows.fitted.min() <= 0:
        return None
    terms = [()] * estimate.intercept + list(design.formula.terms)
    pieces = [
        reduce(lambda left, right: Node("*", None, (left, right)), term, number(float(f"{coef:.3g}")))
        for term, coef in zip(terms, estimate.coef, strict=True)
    ]
    return reduce(lambda left, right: Node("+", None, (left, right)), pieces)
