"""Verdicts as a person reads them."""

from __future__ import annotations

from collections.abc import Sequence

from suora.diagnostics.verdicts import CHECK_NAMES, Check
from suora.messages import Message, Option
from suora.render.elements import Element, Finding, Text
from suora.wording import counted

TITLES = {name: name.capitalize() for name in CHECK_NAMES} | {"constant_variance": "Equal spread"}
UNSEEN = Message(
    "Residuals cannot show whether the predictors are measured without error, which flattens a slope if not (see ",
    Option("method", "deming"),
    "), nor whether the relation is one of cause.",
)


def finding(check: Check) -> Finding:
    return Finding(check.verdict, TITLES[check.name], check.message, check.suggestion, check.command)


def brief_verdicts(checks: Sequence[Check]) -> list[Element]:
    """The problems, or one line if there is none."""
    if problems := [check for check in checks if check.verdict == "problem"]:
        return list(map(finding, problems))
    passed = [check for check in checks if check.verdict == "ok" and check.name != "collinearity"]
    if not passed:
        return [Finding("not applicable", "", f"Assumptions not checked. {checks[0].message}")]
    count = sum(check.verdict == "ok" for check in checks)
    return [Finding("ok", "", f"No problem found in {counted(count, 'check')} of the assumptions.")]


def full_verdicts(checks: Sequence[Check]) -> list[Element]:
    problems = [check for check in checks if check.verdict == "problem"]
    others = sorted(
        (check for check in checks if check.verdict != "problem"), key=lambda check: CHECK_NAMES.index(check.name)
    )
    return [*map(finding, problems + others), Text(UNSEEN, "note")]
