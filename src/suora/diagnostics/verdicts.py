"""The seven verdicts, the likeliest cause first."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suora.core.parallel import serial_blas
from suora.diagnostics.case import Case
from suora.diagnostics.check import CHECK_NAMES, Check
from suora.diagnostics.collinearity import collinearity
from suora.diagnostics.diagnosis import Diagnosis
from suora.diagnostics.of_instruments import instruments
from suora.diagnostics.of_patterns import PatternVerdicts
from suora.diagnostics.of_rows import RowVerdicts
from suora.diagnostics.of_stand_in import StandInVerdicts
from suora.diagnostics.signs import CheckName, Repair
from suora.diagnostics.study import Remedy
from suora.errors import ModelError

LEAST_DF, ENOUGH_DF = 3, 8
"""With fewer degrees of freedom than these, no fault can show; or none can be ruled out."""
_PATTERNS: tuple[CheckName, ...] = ("linearity", "constant_variance", "independence", "normality")
_TOO_FEW = "There are too few rows to judge."


class Verdicts(NamedTuple):
    checks: list[Check]
    repairs: list[Repair]
    """Those that were tried on the model as it is, the best first."""


def verdicts(diagnosis: Diagnosis, command: Callable[[Remedy], str]) -> Verdicts:
    """`command` spells a remedy for the user to run."""
    diagnosis.model.passes("check()")
    with serial_blas(), np.errstate(all="ignore"):
        checks, repairs = _judged(diagnosis)
    checks.append(collinearity(diagnosis.model.estimate))
    if diagnosis.model.estimate.stages:
        checks.insert(0, instruments(diagnosis.model))
    return Verdicts(
        [replace(check, command=command(check.remedy)) if check.remedy else check for check in checks], repairs
    )


def _judged(diagnosis: Diagnosis) -> Verdicts:
    plain = diagnosis.model.baseline.estimate
    if plain.df_resid < LEAST_DF or plain.is_perfect:
        return _unjudged(_TOO_FEW if plain.df_resid < LEAST_DF else "There is no scatter to judge.")
    if diagnosis.model.stand_in:
        return Verdicts(StandInVerdicts(diagnosis.model).all(), [])
    try:
        case = Case(diagnosis)
    except ModelError:
        return _unjudged("The rows that could be looked at are too few for so many terms.")
    if case.study.df < LEAST_DF or case.study.estimate.is_perfect:
        aside = f"{case.named(case.aside)} had next to no say in the fit. " if len(case.aside) else ""
        return _unjudged(aside + (_TOO_FEW if case.study.df < LEAST_DF else "There is no other scatter to judge."))
    patterns, rows = PatternVerdicts(case), RowVerdicts(case)
    checks = {check.name: check for check in (*map(patterns.of, _PATTERNS), rows.outliers(), rows.influence())}
    faults: list[str] = [*["outliers"] * bool(len(case.unsampled_outliers)), *case.reasoning.faults]
    if rows.are_far_out:
        faults.insert(faults.index("outliers"), "influence")
    ordered = [checks[name] for name in dict.fromkeys([*faults, *checks])]
    if plain.df_resid < ENOUGH_DF:
        ordered = [
            Check(one.name, "not applicable", _TOO_FEW) if one.verdict == "ok" and not one.rows else one
            for one in ordered
        ]
    return Verdicts(ordered, case.reasoning.first.repairs)


def _unjudged(reason: str) -> Verdicts:
    return Verdicts([Check(name, "not applicable", reason) for name in CHECK_NAMES[:-1]], [])
