"""Checks of the arguments that many calls share."""

from collections.abc import Iterable
from numbers import Real
from typing import Literal

from suora.errors import SuoraError
from suora.wording import listing, quoted, suggestion


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        allowed = listing([quoted(choice) for choice in choices], 20, "or")
        raise SuoraError(f"{option} must be {allowed}, but it is {quoted(value)}.")


def require_level(level: float) -> None:
    if not isinstance(level, Real) or not 0.5 <= level < 1:
        raise SuoraError(f"level must be at least 0.5 and below 1, such as 0.95, but it is {level}.")


def require_known(options: Iterable[str], known: Iterable[str]) -> None:
    for name in options:
        if name not in known:
            raise SuoraError(f"There is no option {quoted(name)}. {suggestion(name, known, 'options')}")


type PlotKind = Literal[
    "fit", "effect", "coefficients", "partial", "residuals", "order", "qq", "histogram", "scale", "influence",
    "diagnostics", "bland-altman",
]  # fmt: skip
