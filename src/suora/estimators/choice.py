"""How to estimate: the method with its settings, and the kind of errors."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from suora.arguments import require_choice
from suora.errors import ModelError, SuoraError
from suora.estimators.estimator import Estimator, Setting
from suora.estimators.registry import ESTIMATORS, SETTINGS, takers
from suora.messages import Option

VCOVS = ("classical", "HC0", "HC1", "HC2", "HC3", "HAC", "CR1", "CR2", "bootstrap")
_GOES_WITH = {"lags": "HAC", "draws": "bootstrap", "seed": "bootstrap"}
OF_ERRORS = ("vcov", "cluster", *_GOES_WITH)
LEAST_DRAWS, MOST_DRAWS = 50, 1_000_000
CHOICES = ("method", *OF_ERRORS, *SETTINGS)
"""The options that make a choice."""


@dataclass(frozen=True)
class Choice:
    estimator: Estimator = ESTIMATORS["ols"]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Each of the estimator's, given or by default."""
    vcov: str = "classical"
    clusters: tuple[str, ...] = ()
    lags: int | None = None
    draws: int = 2000
    seed: int = 0

    @property
    def extras(self) -> tuple[str, ...]:
        """The expressions of the settings that have a value for each row."""
        return tuple(self.settings[setting.name] for setting in self.estimator.settings if setting.is_per_row)

    @property
    def is_by_moments(self) -> bool:
        """Whether all groups can be fitted at once."""
        return self.estimator.needs == "moments" and not self.clusters and self.vcov not in ("HAC", "bootstrap")


PLAIN = Choice()


def choose(options: Mapping[str, Any]) -> Choice:
    method = str(options.get("method", "ols")).lower().replace("_", "-")
    require_choice("method", method, ESTIMATORS)
    vcov = options.get("vcov", "classical")
    vcov = {kind.lower(): kind for kind in VCOVS}.get(str(vcov).lower(), vcov)
    require_choice("vcov", vcov, VCOVS)
    estimator, cluster = ESTIMATORS[method], options.get("cluster", ())
    _require_own(estimator, options)
    settings = {setting.name: _checked(setting, estimator, options) for setting in estimator.settings}
    given = {name: options[name] for name in _GOES_WITH if name in options}
    for name in given:
        if vcov != _GOES_WITH[name]:
            raise SuoraError(Option(name), " goes with ", Option("vcov", _GOES_WITH[name]), ".")
    choice = Choice(estimator, settings, vcov, (cluster,) if isinstance(cluster, str) else tuple(cluster), **given)
    _require_errors(choice)
    return choice


def _require_errors(choice: Choice) -> None:
    vcov, count = choice.vcov, len(choice.clusters)
    if choice.estimator.needs != "moments" and vcov != "bootstrap" and (count or vcov != "classical"):
        raise ModelError(
            Option("cluster" if count else "vcov"), " goes with ", Option("method", "ols"), ". With ",
            choice.estimator.option, ", pass ", Option("vcov", "bootstrap"), ".",
        )  # fmt: skip
    if count and vcov.startswith("H"):
        allowed = "any order in time within a cluster" if vcov == "HAC" else "unequal spread"
        reason = f"clustered errors already allow for {allowed}"
        raise SuoraError("Give ", Option("cluster"), " or ", Option("vcov", vcov), f", not both: {reason}.")
    if vcov.startswith("CR") and not count:
        raise SuoraError(Option("vcov", vcov), " needs ", Option("cluster"), ".")
    if count > (2 if vcov in ("classical", "CR1") else 1):
        raise SuoraError(Option("cluster"), " takes one column, or two with ", Option("vcov", "CR1"), ".")
    for name, value, least, most in (("draws", choice.draws, LEAST_DRAWS, MOST_DRAWS), ("seed", choice.seed, 0, 2**63)):
        if not isinstance(value, Integral) or not least <= value <= most:
            raise SuoraError(Option(name), f" is a whole number from {least} to {most:,}, but it is {value}.")


def _require_own(estimator: Estimator, given: Iterable[str]) -> None:
    for name in given:
        owners = takers(name)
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
