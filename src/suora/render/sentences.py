"""The fitted equation, and coefficients in plain words that claim association and not cause."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from suora.formula.functions import DAYS_PER_YEAR, LOG_BASES
from suora.formula.syntax import Node
from suora.inference.coefficients import intervals, root_squares
from suora.model.model import Model, ratio
from suora.wording import figure, percent

MOST_TERMS, MOST_SENTENCES = 12, 5


def equation(model: Model, most: int = MOST_TERMS) -> str:
    pieces = []
    for k, (term, value, error) in enumerate(zip(model.terms, model.coef, model.se, strict=True)):
        if not math.isnan(value):
            name = "" if k == 0 and model.intercept else f" ({term})" if " + " in term or " - " in term else f" {term}"
            pieces.append(f"{'-' if value < 0 else '+'} {figure(abs(value), 4, error)}{name}")
    shown = pieces if len(pieces) <= most else [*pieces[: most - 1], f"+ … ({len(pieces) - most + 1} more terms)"]
    right = " ".join(shown)
    return f"{model.response.node.label} = {'-' * right.startswith('-')}{right[2:]}"


def findings(model: Model, level: float) -> list[str]:
    """For the terms that can be read on their own: those whose variables are in no other."""
    found = dict(_sentences(model, level))
    strength = np.nan_to_num(np.abs(ratio(model.coef, model.se)))
    clearest = sorted(found, key=lambda column: -strength[column])[:MOST_SENTENCES]
    sentences = [found[column] for column in sorted(clearest)] + ["The table has the rest."] * (
        len(found) > MOST_SENTENCES
    )
    if sentences and len(model.design.plan.entries) > 1:
        sentences[0] = f"With the other terms held fixed, {sentences[0][0].lower()}{sentences[0][1:]}"
    return sentences


def _sentences(model: Model, level: float) -> Iterator[tuple[int, str]]:
    plan, layout = model.design.plan, model.design.layout
    low, high = intervals(model, level)
    numeric = [
        set(node.variables) for entry in plan.entries for node in entry.term if not node.calls("month", "weekday")
    ]
    for k, entry in enumerate(plan.entries):
        node, columns = entry.term[0], np.flatnonzero(layout.term == k)
        is_alone = len(entry.term) == 1 and sum(bool(own & set(node.variables)) for own in numeric) == 1
        if not is_alone or len(columns) > 3 or not all(entry.contrasted) or model.solution.aliased[columns].any():
            continue
        for j in columns:
            values = np.array([model.coef[j], low[j], high[j]])
            if entry.factors:
                baseline = (model.design.levels or ())[entry.factors[0]][0]
                yield int(j), _sentence(model, f"Compared with {baseline}, {model.terms[j]}", values, level)
            else:
                yield int(j), _numeric(model, node, int(j), values, level)


def _numeric(model: Model, node: Node, column: int, values: np.ndarray, level: float) -> str:
    if node.calls(*LOG_BASES):
        return _sentence(
            model, f"Each 1% more {node.args[0].label}", values * math.log(1.01, LOG_BASES[node.value]), level
        )
    if node.calls("years"):
        return _sentence(model, "Each year later", values, level)
    if node.calls("scale"):
        return _sentence(model, f"Each standard deviation more {node.args[0].label}", values, level)
    node = node.args[0] if node.calls("center") else node
    if node.op != "name" or model.design.plan.kinds[node.value] != "date":
        return _sentence(model, f"Each 1 more {node.label}", values, level)
    spread = root_squares(model)[column] / model.solution.factor[0, 0] if model.intercept else 1
    unit, days = ("year", DAYS_PER_YEAR) if spread > 100 else ("hour", 1 / 24) if spread < 1 else ("", 0)
    also = f" That is {_change(model, values[0] * days)[0]} per {unit}." if unit else ""
    return _sentence(model, f"A later {node.label}", values, level, " per day") + also


def _change(model: Model, value: float, like: float | None = None) -> tuple[str, str]:
    """With its direction, and the size alone, to the decimals that `like` would have."""
    base = model.response.log_base
    convert: Callable[[float], float] = (
        (lambda v: float(100 * np.expm1(min(v * math.log(base), 700)))) if base else float
    )
    value, like = convert(value), convert(value if like is None else like)
    extra = (
        math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(like)))
        if value and like and math.isfinite(value)
        else 0
    )
    size = figure(abs(value), int(np.clip(3 + extra, 1, 10))) + "%" * bool(base)
    return f"{size} {'less' if value < 0 else 'more'}", size


def _sentence(model: Model, subject: str, values: np.ndarray, level: float, rate: str = "") -> str:
    estimate, low, high = values
    response = model.response.node.args[0].label if model.response.log_base else model.response.node.label
    like = np.clip(abs(estimate), (high - low) / 3, 10 * (high - low)) if high > low else estimate
    claim = f"{subject} goes with {_change(model, estimate, like)[0]} {response}{rate}"
    if not high > low:
        return f"{claim}."
    if low <= 0 <= high:
        ends = " to ".join(_change(model, end, like)[0] for end in (low, high))
        return f"{claim}; {percent(level)} CI {ends}, so there may be no relation."
    near, far = sorted((low, high), key=abs)
    return f"{claim}; {percent(level)} CI {_change(model, near, like)[1]} to {_change(model, far, like)[1]}."
