"""The fitted equation, and coefficients in plain words that claim association and not cause."""

from __future__ import annotations

import math

from suora.inference.changes import Change, changes
from suora.model.estimate import Estimate
from suora.wording import figure, percent

EQUATION_TERMS, MOST_SENTENCES = 12, 5
_SUBJECTS = {
    "percent": "Each 1% more {}",
    "year": "Each year later",
    "deviation": "Each standard deviation more {}",
    "unit": "Each 1 more {}",
    "day": "A later {}",
}


def equation(estimate: Estimate, most: int = EQUATION_TERMS) -> str:
    pieces = []
    for k, (term, value, error) in enumerate(zip(estimate.terms, estimate.coef, estimate.se, strict=True)):
        if not math.isnan(value):
            name = (
                "" if k == 0 and estimate.intercept else f" ({term})" if " + " in term or " - " in term else f" {term}"
            )
            pieces.append(f"{'-' if value < 0 else '+'} {figure(abs(value), 4, error)}{name}")
    shown = pieces if len(pieces) <= most else [*pieces[: most - 1], f"+ … ({len(pieces) - most + 1} more terms)"]
    right = " ".join(shown)
    return f"{estimate.design.response.node.label} = {'-' * right.startswith('-')}{right[2:]}"


def findings(estimate: Estimate, level: float) -> list[str]:
    found = changes(estimate, level)
    sentences = [_sentence(change, estimate, level) for change in sorted(found[:MOST_SENTENCES])]
    if sentences and len(estimate.design.formula.terms) > 1:
        sentences[0] = f"With the other terms held fixed, {sentences[0][0].lower()}{sentences[0][1:]}"
    return sentences + ["The table has the rest."] * (len(found) > MOST_SENTENCES)


def _sentence(change: Change, estimate: Estimate, level: float) -> str:
    response, low, high = estimate.design.response, change.low, change.high
    sign = "%" if response.log_base else ""
    like = min(max(abs(change.estimate), (high - low) / 3), 10 * (high - low)) if high > low else change.estimate
    subject = (
        _SUBJECTS[change.stride].format(change.of)
        if change.stride in _SUBJECTS
        else f"Compared with {change.of}, {estimate.terms[change.column]}"
    )
    name = (response.node.args[0] if response.log_base else response.node).label
    claim = f"{subject} goes with {_signed(change.estimate, like, sign)} {name}{' per day' * (change.stride == 'day')}"
    if low <= 0 <= high and high > low:
        ends = f"{_signed(low, like, sign)} to {_signed(high, like, sign)}"
        claim += f"; {percent(level)} CI {ends}, so there may be no relation"
    elif high > low:
        near, far = sorted((low, high), key=abs)
        claim += f"; {percent(level)} CI {_size(near, like)}{sign} to {_size(far, like)}{sign}"
    if change.rate:
        unit, value = change.rate
        claim += f". That is {_signed(value, value, sign)} per {unit}"
    return f"{claim}."


def _signed(value: float, like: float, sign: str) -> str:
    return f"{_size(value, like)}{sign} {'less' if value < 0 else 'more'}"


def _size(value: float, like: float) -> str:
    """To the decimals that `like` would have."""
    is_usual = value and like and math.isfinite(value) and math.isfinite(like)
    extra = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(like))) if is_usual else 0
    return figure(abs(value), min(max(3 + extra, 1), 10))
