"""How to estimate: the method with its settings, and the kind of errors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from suora.arguments import require_choice
from suora.errors import ModelError, SuoraError
from suora.estimators.estimator import Estimator, Setting
from suora.estimators.registry import ESTIMATORS, SETTINGS, takers
from suora.messages import Option

VCOVS = ("classical", "HC0", "HC1", "HC2", "HC3", "HAC")
OF_ERRORS = ("vcov", "cluster", "lags")
CHOICES = ("method", *OF_ERRORS, *SETTINGS)
"""The options that make a choice."""


@dataclass(frozen=True)
class Choice:
    estimator: Estimator = ESTIMATORS["ols"]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Each of the estimator's, given or by default."""
    vcov: str = "classical"
    cluster: str | None = None
    lags: int | None = None

    @property
    def extras(self) -> tuple[str, ...]:
        """The expressions of the settings that have a value for each row."""
        return tuple(self.settings[setting.name] for setting in self.estimator.settings if setting.is_per_row)

    @property
    def is_by_moments(self) -> bool:
        """Whether all groups can be fitted at once."""
        return self.estimator.needs == "moments" and self.cluster is None and self.vcov != "HAC"


PLAIN = Choice()


def choose(options: Mapping[str, Any]) -> Choice:
    method = str(options.get("method", "ols")).lower().replace("_", "-")
    require_choice("method", method, ESTIMATORS)
    vcov = options.get("vcov", "classical")
    vcov = {kind.lower(): kind for kind in VCOVS}.get(str(vcov).lower(), vcov)
    require_choice("vcov", vcov, VCOVS)
    estimator = ESTIMATORS[method]
    _require_own(estimator, [name for name in options if name != "vcov" or vcov != "classical"])
    settings = {setting.name: _checked(setting, estimator, options) for setting in estimator.settings}
    choice = Choice(estimator, settings, vcov, options.get("cluster"), options.get("lags"))
    if choice.lags is not None and vcov != "HAC":
        raise SuoraError(Option("lags"), " goes with ", Option("vcov", "HAC"), ".")
    if choice.cluster is not None and vcov != "classical":
        reason = "clustered errors already allow for unequal spread"
        raise SuoraError("Give ", Option("cluster"), " or ", Option("vcov"), f", not both: {reason}.")
    return choice


def _require_own(estimator: Estimator, given: Iterable[str]) -> None:
    for name in given:
        owners = ["ols"] if name in OF_ERRORS else takers(name)
        if owners and estimator.name not in owners:
            raise ModelError(
                Option(name), " goes with ", Option("method", owners[0]), ", not with ", estimator.option, "."
            )


def _checked(setting: Setting, estimator: Estimator, options: Mapping[str, Any]) -> Any:
    value = options.get(setting.name, setting.default)
    if value is None:
        raise ModelError(estimator.option, " needs ", Option(setting.name), f", {setting.meaning}.")
    if not setting.is_per_row and not (isinstance(value, Real) and setting.above < float(value) < setting.below):
        ends = {"above": setting.above, "below": setting.below}
        bounds = " and".join(f" {side} {end:g}" for side, end in ends.items() if math.isfinite(end))
        raise SuoraError(
            Option(setting.name), f" is {setting.meaning}. It must be a number{bounds}, but it is {value}."
        )
    return value
