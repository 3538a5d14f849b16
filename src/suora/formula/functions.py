"""The functions that a formula may call, a record for each."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special
lazy import polars as pl

from suora.core.descriptive import Spread
from suora.core.splines import cardinal
from suora.core.types import Vector
from suora.data.column import as_dates, level_names
from suora.errors import FormulaError, ModelError
from suora.formula import inverses
from suora.formula.inverses import Inverse
from suora.formula.syntax import Node, power
from suora.limits import DEGREE

DAYS_PER_YEAR = 365.25
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

type Learnt = Mapping[str, tuple[float, ...]]
"""The constants that each call has learnt from the rows used, by its code."""


class Parameter(NamedTuple):
    """A constant that follows a function's operand."""

    name: str
    is_keyword: bool = False
    """A keyword may be left out, or stand in place of the parameter before it."""
    holds: Literal["number", "numbers", "level"] = "number"
    whole_up_to: int | None = None


class Operand(NamedTuple):
    """What a function may learn from."""

    spread: Spread
    values: Callable[[], Vector]
    """All of them, which costs a pass and their memory."""


@dataclass(frozen=True)
class Function:
    """`evaluate` and `invert` are given the constants that were written, and then those that were learnt.

    A function that expands into columns of its own is given the number of the column in place of the written ones.
    """

    evaluate: Callable[..., Any] | None = None
    """None for a function that only stands for the columns that `expand` gives."""
    takes: Literal["number", "date", "anything"] = "number"
    gives: Literal["number", "category"] = "number"
    parameters: tuple[Parameter, ...] = ()
    learn: Callable[[Node, Operand], tuple[float, ...]] | None = None
    invert: Callable[..., Inverse] | None = None
    expand: Callable[[Node], list[Node]] | None = None
    log_base: float | None = None


def _logarithm(evaluate: Callable[..., Any], base: float) -> Function:
    return Function(evaluate, invert=lambda: inverses.of_logarithm(base), log_base=base)


def _standardising(learn: Callable[[Node, Operand], tuple[float, float]]) -> Function:
    return Function(
        lambda x, centre, unit: (x - centre) / unit,
        learn=learn,
        invert=lambda centre, unit: inverses.of_linear(1 / unit, -centre / unit),
    )


def _mean_and_sd(_: Node, operand: Operand) -> tuple[float, float]:
    sd = float(operand.spread.sd[0])
    return float(operand.spread.mean[0]), sd if sd > 0 else 1.0


def _calendar(part: str, names: tuple[str, ...]) -> Function:
    def evaluate(dates: pl.Series) -> pl.Series:
        return pl.Series(names, dtype=pl.Enum(names)).gather(getattr(as_dates(dates).dt, part)() - 1)

    return Function(evaluate, takes="date", gives="category")


def _powers(call: Node) -> list[Node]:
    base, degree = call.args
    return [power(base, k) for k in range(1, int(degree.value) + 1)]


def _spline_columns(call: Node) -> list[Node]:
    knots = call.keyword("knots")
    return [Node("column", k, (call,)) for k in range(1, (len(knots) + 1 if knots else int(call.args[1].value)) + 1)]


def _knots(call: Node, operand: Operand) -> tuple[float, ...]:
    """The least and the greatest value, and between them those that were given, or else equally spaced quantiles."""
    low, high = float(operand.spread.low[0]), float(operand.spread.high[0])
    if given := call.keyword("knots"):
        knots = np.array([low, *sorted(map(as_constant, given)), high])
        if not (np.diff(knots) > 0).all():
            raise FormulaError(f"The knots of {call.label} must differ, and lie between {low:g} and {high:g}.")
        return tuple(knots.tolist())
    values, shares = operand.values(), np.linspace(0, 1, int(call.args[1].value) + 1)
    if not (np.diff(knots := np.quantile(values, shares)) > 0).all():
        if len(distinct := np.unique(values)) < len(shares):
            raise ModelError(f"{call.label} needs {len(shares)} different values, but there are {len(distinct)}.")
        knots = np.quantile(distinct, shares)
    return tuple(knots.tolist())


def as_constant(value: float | str) -> float:
    """A date is its days since 1970-01-01."""
    return float(np.datetime64(value, "s").astype(float) / 86_400 if isinstance(value, str) else value)


FUNCTIONS = {
    "log": _logarithm(np.log, math.e),
    "log2": _logarithm(np.log2, 2.0),
    "log10": _logarithm(np.log10, 10.0),
    "log1p": Function(np.log1p, invert=lambda: Inverse(np.expm1, lambda y: 1 / (1 + y))),
    "exp": Function(np.exp, invert=lambda: Inverse(lambda u: np.log(np.maximum(u, 0)), np.exp)),
    "sqrt": Function(np.sqrt, invert=lambda: inverses.of_power(0.5)),
    "abs": Function(np.abs),
    "sin": Function(np.sin),
    "cos": Function(np.cos),
    "boxcox": Function(special.boxcox, parameters=(Parameter("power"),), invert=inverses.of_boxcox),
    "years": Function(lambda days: 1970 + days / DAYS_PER_YEAR, takes="date"),
    "center": _standardising(lambda _, operand: (float(operand.spread.mean[0]), 1.0)),
    "scale": _standardising(_mean_and_sd),
    "month": _calendar("month", MONTH_NAMES),
    "weekday": _calendar("weekday", DAY_NAMES),
    "C": Function(lambda values: values, "anything", "category", (Parameter("ref", is_keyword=True, holds="level"),)),
    "hinge": Function(lambda x, knot: np.maximum(x - knot, 0), parameters=(Parameter("knot"),)),
    "spline": Function(
        lambda x, column, *knots: cardinal(x, knots, column),
        parameters=(Parameter("columns", whole_up_to=DEGREE), Parameter("knots", is_keyword=True, holds="numbers")),
        learn=_knots,
        expand=_spline_columns,
    ),
    "lower": Function(lambda values: level_names(values).str.to_lowercase(), "anything", "category"),
    "poly": Function(parameters=(Parameter("degree", whole_up_to=DEGREE),), expand=_powers),
}
_NO_CALL = Function()


def function_of(node: Node) -> Function:
    """A node that calls nothing has a record that does nothing."""
    return FUNCTIONS[node.value] if node.op == "call" else _NO_CALL


def constants_of(call: Node, learnt: Learnt) -> tuple[float, ...]:
    written = (as_constant(arg.value) for arg in call.args[1:] if arg.op in ("number", "text"))
    return (*written, *(learnt[call.code] if function_of(call).learn else ()))
