"""Undoing a transform of the response."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suora.core.types import Vector
from suora.data.block import Block
from suora.formula import evaluate
from suora.formula.functions import Learnt, constants_of, function_of
from suora.formula.inverses import Inverse, of_operator
from suora.formula.syntax import Node

_NO_ROWS = Block({}, 1)


class Operation(NamedTuple):
    """One operation on the way from the column to the response."""

    inner: Node
    inverse: Inverse


@dataclass(frozen=True)
class Response:
    node: Node
    learnt: Learnt

    @cached_property
    def steps(self) -> list[Operation] | None:
        """From the outside in; None if some operation cannot be undone."""
        steps, node = [], self.node
        while node.op != "name":
            step = _step(node, self.learnt)
            if step is None:
                return None
            steps.append(step)
            node = step.inner
        return steps

    @property
    def column(self) -> str:
        """The first that it is computed from."""
        return self.node.variables[0]

    @property
    def is_transformed(self) -> bool:
        return self.node.op != "name"

    @property
    def log_base(self) -> float | None:
        """If the response is the logarithm of a column."""
        base = function_of(self.node).log_base
        return base if base and self.node.args[0].op == "name" else None

    def undo(self, values: Vector) -> Vector:
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                values = step.inverse.undo(values)
        return values

    def stretch(self, values: Vector) -> Vector:
        """|dy / d response| at these values of the response."""
        stretch = np.ones_like(values)
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                values = step.inverse.undo(values)
                stretch /= np.abs(step.inverse.slope(values))
        return stretch

    def log_jacobian(self, block: Block) -> tuple[Vector, bool]:
        """log|d response / dy| of each row, and whether they all can be undone."""
        total, can_undo = np.zeros(block.size), self.steps is not None
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                inner = evaluate.numbers(step.inner, block, self.learnt).astype(float, copy=False)
                total += np.log(np.abs(step.inverse.slope(inner)))
                can_undo &= not (step.inverse.positive_only and inner.min(initial=0) < 0)
        return total, can_undo


def _step(node: Node, learnt: Learnt) -> Operation | None:
    varying = [arg for arg in node.args if arg.variables]
    if len(varying) != 1:
        return None
    if node.op == "call":
        invert = function_of(node).invert
        return Operation(varying[0], invert(*constants_of(node, learnt))) if invert else None
    others = (float(evaluate.numbers(arg, _NO_ROWS, learnt)[0]) for arg in node.args if not arg.variables)
    inverse = of_operator(node.op, next(others, 0.0), varies_first=node.args[0] is varying[0])
    return inverse and Operation(varying[0], inverse)
