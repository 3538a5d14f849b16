"""The verdicts on a response of two values, whose errors can be neither normal nor of even spread."""

import math

import numpy as np

from suora.diagnostics.bends import NO_ROOM_TO_BEND
from suora.diagnostics.case import Case
from suora.diagnostics.check import Check
from suora.diagnostics.signs import CheckName
from suora.diagnostics.study import Remedy
from suora.estimators.registry import ESTIMATORS

_KNOWN = "The response takes only two values"
MOST_OUTSIDE = 0.02


def of_binary(case: Case, fault: CheckName) -> Check:
    if fault == "normality":
        return Check(fault, "not applicable", f"{_KNOWN}, so its errors cannot be normal.")
    return _linearity(case) if fault == "linearity" else _spread(case)


def _linearity(case: Case) -> Check:
    rows, sign = case.survey.rows, case.reasoning.first.signs["linearity"]
    middle, reach = (rows.response.max() + rows.response.min()) / 2, np.ptp(rows.response) / 2
    outside = np.mean(np.abs(rows.fitted - middle) > reach * (1 + 1e-9))
    if outside > MOST_OUTSIDE:
        seen = f"{outside:.0%} of the fitted values lie outside them"
    elif sign.shows:
        seen = f"the residuals bend along {sign.along}"
    elif math.isnan(sign.p_value):
        return Check("linearity", "not applicable", NO_ROOM_TO_BEND)
    else:
        return Check("linearity", "ok", "No sign of a bend.")
    return Check("linearity", "doubtful", f"{_KNOWN}, and {seen}.", "Logistic regression would follow the curve.")


def _spread(case: Case) -> Check:
    seen = f"{_KNOWN}, so its spread changes with its mean"
    if "constant_variance" in case.covariance.withstands:
        allowed = f"That is allowed for by {case.covariance.kind} standard errors."
        return Check("constant_variance", "ok", f"{seen}. {allowed}")
    remedy: Remedy = {"vcov": "HC3"}
    if case.method:
        remedy |= dict.fromkeys(["method", *(setting.name for setting in ESTIMATORS[case.method.name].settings)])
    advice = (
        "Use least squares with robust standard errors, and read its slopes as changes in probability; "
        "or use logistic regression."
    )
    return Check("constant_variance", "problem", f"{seen} and the standard errors are off.", advice, remedy=remedy)
