"""The inverses of operations, for undoing a transform of the response."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special


class Inverse(NamedTuple):
    undo: Callable[[Any], Any]
    """Values outside the operation's range go to its edge."""
    slope: Callable[[Any], Any]
    """The operation's derivative, at its operand."""
    positive_only: bool = False


def of_linear(slope: float, offset: float) -> Inverse:
    return Inverse(lambda u: (u - offset) / slope, lambda _: slope)


def of_power(exponent: float, multiplier: float = 1) -> Inverse:
    def undo(u: Any) -> Any:
        return np.abs(np.maximum(u / multiplier, 0)) ** (1 / exponent)

    return Inverse(undo, lambda y: multiplier * exponent * y ** (exponent - 1), positive_only=True)


def of_logarithm(base: float) -> Inverse:
    rate = math.log(base)
    return Inverse(lambda u: np.exp(rate * u), lambda y: 1 / (rate * y))


def of_boxcox(power: float) -> Inverse:
    def undo(u: Any) -> Any:
        if power:
            u = np.maximum(u, -1 / power) if power > 0 else np.minimum(u, -1 / power)
        return special.inv_boxcox(u, power)

    return Inverse(undo, lambda y: y ** (power - 1))


def of_operator(operator: str, constant: float, varies_first: bool) -> Inverse | None:
    """Of arithmetic between something that varies and a constant."""
    match operator:
        case "negative":
            return of_linear(-1, 0)
        case "+":
            return of_linear(1, constant)
        case "-":
            return of_linear(1, -constant) if varies_first else of_linear(-1, constant)
        case "*" if constant:
            return of_linear(constant, 0)
        case "/" if constant:
            return of_linear(1 / constant, 0) if varies_first else of_power(-1, constant)
        case "^" if constant and varies_first:
            return of_power(constant)
    return None
