"""Tests of constraints on the coefficients, written as text. One that is not linear goes by the delta method."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, permutations
from typing import Any

import numpy as np
from scipy.linalg import qr

from suora.core.types import Matrix, Vector
from suora.data.block import Block
from suora.errors import FormulaError, ModelError
from suora.formula import evaluate
from suora.formula.expressions import parse_expression
from suora.formula.syntax import Node
from suora.model.estimate import Estimate
from suora.wording import quoted


def hypothesis(estimate: Estimate, constraints: Sequence[str], level: float) -> dict[str, Any]:
    if not constraints or not all(isinstance(text, str) for text in constraints):
        raise FormulaError(f'Give each constraint as an argument of its own, such as "{estimate.terms[-1]} = 0".')
    equations = np.array([row for text in constraints for row in _parse(text, estimate)])
    rows, offset = equations[:, :-1], equations[0, -1]
    if len(unknown := np.flatnonzero(rows[:, :-1].any(axis=0) & estimate.aliased)):
        raise ModelError(f"{quoted(estimate.terms[unknown[0]])} is aliased, so nothing can be tested about it.")
    rows = _independent(rows)
    combinations = estimate.combine(rows[:, :-1])
    test = combinations.f_test(-rows[:, -1])
    result = {"statistic": test.statistic, "df": test.df, "df_resid": test.df_resid, "p_value": test.p_value}
    if len(rows) > 1:
        return result
    (low,), (high,) = combinations.interval(level)
    value, se = combinations.value[0] + offset, combinations.se[0]
    found = {"estimate": value, "std_error": se, "conf_low": low + offset, "conf_high": high + offset}
    return result | {name: float(value) for name, value in found.items()}


def _parse(text: str, estimate: Estimate) -> list[Vector]:
    """Each row has the multiples of the terms, a constant with which they sum to zero, and a tangent's intercept."""
    columns = _spellings(estimate)
    for term in set(estimate.design.schema.term_names) - set(columns):
        if re.fullmatch(rf"\s*{re.escape(term)}\s*(=+\s*0\s*)?", text):
            raise FormulaError(
                f'{quoted(term)} has several coefficients. Name one, or test all with anova("marginal").'
            )
    sides = [_side(parse_expression(side, tuple(columns)), columns, estimate) for side in _split(text, columns)]
    rows = [left - right for left, right in pairwise(sides)] or sides
    if not all(row[:-2].any() and np.isfinite(row).all() for row in rows):
        raise FormulaError(f"{quoted(text)} says nothing about the coefficients, or is undefined at their estimates.")
    return rows


def _split(text: str, names: Iterable[str]) -> list[str]:
    """The sides of an equation. Names get backticks, since one such as g[b] or log(x) would be read as code."""
    longest_first = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    in_backticks, bare_name = r"`(?:[^`]|``)*`", rf"(?<![\w.])(?P<name>{longest_first})(?![\w.\[])"

    def marked(match: re.Match[str]) -> str:
        if match["equals"]:
            return "\0"
        return f"`{match['name'].replace('`', '``')}`" if match["name"] else match[0]

    return re.sub(rf"{in_backticks}|{bare_name}|(?P<equals>==?)", marked, text).split("\0")


def _spellings(estimate: Estimate) -> dict[str, int | None]:
    """The column of each name. An interaction may be in any order, and a baseline level has none, being zero."""
    design, columns = estimate.design, dict[str, int | None]()
    for j, (name, held) in enumerate(zip(estimate.terms, design.schema.levels, strict=True)):
        parts = name.split(":")
        columns |= {":".join(own): j for own in (permutations(parts) if len(parts) < 5 else [])}
        for node, level in held.items():
            baseline = (design.levels or ())[design.factors.index(node)][0]
            if name.count(f"[{level}]") == 1:
                columns.setdefault(name.replace(f"[{level}]", f"[{baseline}]"), None)
    return columns | {name: j for j, name in enumerate(estimate.terms)}


@np.errstate(all="ignore")
def _side(node: Node, columns: Mapping[str, int | None], estimate: Estimate) -> Vector:
    if (row := _linear(node, columns, len(estimate.terms))) is not None:
        return np.append(row, 0)
    if node.op == "*" and (product := ":".join(arg.label for arg in node.args)) in columns:
        raise FormulaError(f"{node.label} would multiply two coefficients. For the interaction's, write {product}.")
    return _tangent(node, columns, estimate)


def _tangent(node: Node, columns: Mapping[str, int | None], estimate: Estimate) -> Vector:
    """The row of a side that is not linear, from central differences at the estimates."""
    coef, used = np.nan_to_num(estimate.coef), [j for name in node.variables if (j := columns[name]) is not None]
    steps = np.zeros((len(coef), len(used)))
    steps[used, range(len(used))] = 1e-6 * np.where(coef[used] != 0, np.abs(coef[used]), 1)
    points = coef[:, None] + np.hstack([steps, -steps, np.zeros((len(coef), 1))])
    given = {name: 0 * points[0] if (j := columns[name]) is None else points[j] for name in node.variables}
    values = evaluate.numbers(node, Block(dict(given), points.shape[1]), {})
    up, down, at_estimates = values[: len(used)], values[len(used) : -1], values[-1]
    gradient = np.zeros(len(coef))
    np.add.at(gradient, used, (up - down) / (2 * steps.sum(axis=0)))
    intercept = at_estimates - gradient @ coef
    return np.array([*gradient, intercept, intercept if used else 0])


@np.errstate(all="ignore")
def _linear(node: Node, columns: Mapping[str, int | None], width: int) -> Vector | None:
    """The multiples of the terms and then a constant; None if it is not linear."""
    row = np.zeros(width + 1)
    if node.op == "number":
        row[-1] = node.value
    elif node.op == "name" and (column := columns[node.value]) is not None:
        row[column] = 1
    args = [own for arg in node.args if (own := _linear(arg, columns, width)) is not None]
    if len(args) < len(node.args):
        return None
    has_terms = [bool(arg.variables) for arg in node.args]
    match node.op, has_terms:
        case "number" | "name", _:
            return row
        case "negative", _:
            return -args[0]
        case "+", _:
            return args[0] + args[1]
        case "-", _:
            return args[0] - args[1]
        case "*", [False, _]:
            return np.asarray(args[0][-1] * args[1])
        case "*" | "/", [_, False]:
            return np.asarray(args[0] * args[1][-1] ** (1 if node.op == "*" else -1))
    return None


def _independent(rows: Matrix) -> Matrix:
    """Without the constraints that follow from others."""
    scaled = rows / np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
    rank = int(np.linalg.matrix_rank(scaled[:, :-1]))
    if rank < len(rows) and np.linalg.matrix_rank(scaled) > rank:
        raise ModelError("These constraints contradict one another.")
    _, pivots = qr(scaled[:, :-1].T, mode="r", pivoting=True)
    return np.asarray(rows[np.sort(pivots[:rank])])
