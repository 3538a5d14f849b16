"""Verdicts as a person reads them."""

from collections.abc import Sequence

from suora.diagnostics.check import CHECK_NAMES, OF_INSTRUMENTS, Check
from suora.messages import Message, Option
from suora.render.elements import Element, Finding, Text
from suora.wording import counted, listing

TITLES = {name: name.capitalize() for name in (*CHECK_NAMES, OF_INSTRUMENTS)} | {"constant_variance": "Equal spread"}
UNSEEN = Message(
    "Residuals cannot show whether the predictors are measured without error, which flattens a slope if not (see ",
    Option("method", "deming"),
    "), nor whether the relation is one of cause.",
)


def finding(check: Check) -> Finding:
    return Finding(check.verdict, TITLES[check.name], check.message, check.suggestion, check.command)


def brief_verdicts(checks: Sequence[Check]) -> list[Element]:
    """The problems, with the doubts in one line after them; or the doubts; or one line if there is neither."""
    problems, doubts = ([check for check in checks if check.verdict == own] for own in ("problem", "doubtful"))
    if problems and doubts:
        names = listing([TITLES[check.name].lower() for check in doubts])
        return [*map(finding, problems), Finding("doubtful", "", f"Also doubtful: {names}. Check again after mending.")]
    if problems or doubts:
        return list(map(finding, problems or doubts))
    passed = [check for check in checks if check.verdict == "ok"]
    if all(check.name == "collinearity" for check in passed):
        reason = next(check.message for check in checks if check.verdict == "not applicable")
        return [Finding("not applicable", "", f"Assumptions not checked. {reason}")]
    return [Finding("ok", "", f"No problem found in {counted(len(passed), 'check')} of the assumptions.")]


def full_verdicts(checks: Sequence[Check]) -> list[Element]:
    return [*map(finding, checks), Text(UNSEEN, "note")]
