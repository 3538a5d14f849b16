"""Tests of linear constraints on the coefficients, written as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import qr

from suora.core.types import Matrix, Vector
from suora.errors import FormulaError, ModelError
from suora.formula.expressions import parse_expression
from suora.formula.syntax import Node
from suora.model.estimate import Estimate
from suora.wording import quoted


def hypothesis(estimate: Estimate, constraints: Sequence[str], level: float) -> dict[str, Any]:
    if not constraints or not all(isinstance(text, str) for text in constraints):
        raise FormulaError(f'Give each constraint as text, such as "{estimate.terms[-1]} = 0".')
    rows = np.array([row for text in constraints for row in _parse(text, estimate.terms)])
    if len(unknown := np.flatnonzero(rows[:, :-1].any(axis=0) & estimate.aliased)):
        raise ModelError(f"{quoted(estimate.terms[unknown[0]])} is aliased, so nothing can be tested about it.")
    rows = _independent(rows)
    combinations = estimate.combine(rows[:, :-1])
    test = combinations.f_test(-rows[:, -1])
    result = {"statistic": test.statistic, "df": test.df, "df_resid": test.df_resid, "p_value": test.p_value}
    if len(rows) > 1:
        return result
    (low,), (high,) = combinations.interval(level)
    found = {"estimate": combinations.value[0], "std_error": combinations.se[0], "conf_low": low, "conf_high": high}
    return result | {name: float(value) for name, value in found.items()}


def _parse(text: str, terms: tuple[str, ...]) -> list[Vector]:
    """Each row holds the weights of the terms, then a constant; it is zero under the hypothesis."""
    names = "|".join(re.escape(term) for term in sorted(terms, key=len, reverse=True))
    pattern = rf"`(?:[^`]|``)*`|(?<![\w.])({names})(?![\w.\[])|(==?)"
    marked = re.sub(pattern, lambda m: "\0" if m[2] else f"`{m[1].replace('`', '``')}`" if m[1] else m[0], text)
    sides = [_linear(parse_expression(side, terms), terms, text) for side in marked.split("\0")]
    rows = [left - right for left, right in pairwise(sides)] or sides
    if not all(row[:-1].any() and np.isfinite(row).all() for row in rows):
        raise FormulaError(f"{quoted(text)} says nothing about the coefficients.")
    return rows


@np.errstate(all="ignore")
def _linear(node: Node, terms: tuple[str, ...], text: str) -> Vector:
    if node.op in ("name", "number"):
        row = np.zeros(len(terms) + 1)
        row[terms.index(node.value) if node.op == "name" else -1] = 1 if node.op == "name" else node.value
        return row
    args = [_linear(arg, terms, text) for arg in node.args]
    match node.op, [bool(arg.variables) for arg in node.args]:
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
    raise FormulaError(f'{quoted(text)} is not an equation that is linear in the terms, such as "a = 2*b".')


def _independent(rows: Matrix) -> Matrix:
    """Without the constraints that follow from others."""
    scaled = rows / np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
    rank = int(np.linalg.matrix_rank(scaled[:, :-1]))
    if rank < len(rows) and np.linalg.matrix_rank(scaled) > rank:
        raise ModelError("These constraints contradict one another.")
    return np.asarray(rows[np.sort(qr(scaled[:, :-1].T, mode="r", pivoting=True)[1][:rank])])
