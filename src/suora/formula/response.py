"""Undoing a transform of the response."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from suora.core.types import Vector
from suora.data.block import Block
from suora.formula import evaluate
from suora.formula.functions import LEARNT, LOG_BASES
from suora.formula.syntax import Node

Function = Callable[[Any], Any]
_NO_ROWS = Block({}, 1)


class Step(NamedTuple):
    """One operation on the way from the column to the response."""

    inner: Node
    undo: Function
    """Values outside the operation's range go to its edge."""
    slope: Function
    """The derivative, at the inner value."""
    positive_only: bool = False


@dataclass(frozen=True)
class Response:
    node: Node
    learnt: evaluate.Learnt

    @cached_property
    def steps(self) -> list[Step] | None:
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
    def is_transformed(self) -> bool:
        return self.node.op != "name"

    @property
    def log_base(self) -> float | None:
        """If the response is the logarithm of a column."""
        return LOG_BASES[self.node.value] if self.node.calls(*LOG_BASES) and self.node.args[0].op == "name" else None

    def undo(self, values: Vector) -> Vector:
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                values = step.undo(values)
        return values

    def stretch(self, values: Vector) -> Vector:
        """|dy / d response| at these values of the response."""
        stretch = np.ones_like(values)
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                values = step.undo(values)
                stretch /= np.abs(step.slope(values))
        return stretch

    def log_jacobian(self, block: Block) -> tuple[Vector, bool]:
        """log|d response / dy| of each row, and whether they all can be undone."""
        total, can_undo = np.zeros(block.size), self.steps is not None
        with np.errstate(all="ignore"):
            for step in self.steps or ():
                inner = evaluate.numbers(step.inner, block, self.learnt).astype(float, copy=False)
                total += np.log(np.abs(step.slope(inner)))
                can_undo &= not (step.positive_only and inner.min(initial=0) < 0)
        return total, can_undo


def _step(node: Node, learnt: evaluate.Learnt) -> Step | None:
    varying = [arg for arg in node.args if arg.variables]
    if len(varying) != 1:
        return None
    inner = varying[0]
    others = [float(evaluate.numbers(arg, _NO_ROWS, learnt)[0]) for arg in node.args if not arg.variables]
    c, is_first = others[0] if others else 0.0, node.args[0] is inner
    if node.calls(*LOG_BASES):
        k = math.log(LOG_BASES[node.value])
        return Step(inner, lambda u: np.exp(k * u), lambda y: 1 / (k * y))
    if node.calls(*LEARNT):
        centre, scale = learnt[node.code]
        return _linear(inner, 1 / scale, -centre / scale)
    match node.value if node.op == "call" else node.op:
        case "log1p":
            return Step(inner, np.expm1, lambda y: 1 / (1 + y))
        case "exp":
            return Step(inner, lambda u: np.log(np.maximum(u, 0)), np.exp)
        case "sqrt":
            return _power(inner, 1, 0.5)
        case "boxcox":
            edge = (np.maximum if c > 0 else np.minimum) if c else lambda u, _: u
            return Step(inner, lambda u: special.inv_boxcox(edge(u, -1 / (c or 1)), c), lambda y: y ** (c - 1))
        case "negative":
            return _linear(inner, -1, 0)
        case "+":
            return _linear(inner, 1, c)
        case "-":
            return _linear(inner, 1, -c) if is_first else _linear(inner, -1, c)
        case "*" if c:
            return _linear(inner, c, 0)
        case "/" if c:
            return _linear(inner, 1 / c, 0) if is_first else _power(inner, c, -1)
        case "^" if c and is_first:
            return _power(inner, 1, c)
    return None


def _linear(inner: Node, slope: float, offset: float) -> Step:
    return Step(inner, lambda u: (u - offset) / slope, lambda _: slope)


def _power(inner: Node, factor: float, exponent: float) -> Step:
    def undo(u: Vector) -> Any:
        return np.abs(np.maximum(u / factor, 0)) ** (1 / exponent)

    return Step(inner, undo, lambda y: factor * exponent * y ** (exponent - 1), positive_only=True)
