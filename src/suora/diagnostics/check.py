"""One verdict."""

from dataclasses import dataclass, field
from typing import Literal

from suora.diagnostics.study import Remedy

CHECK_NAMES = ("linearity", "constant_variance", "normality", "independence", "outliers", "influence", "collinearity")
OF_INSTRUMENTS = "instruments"


@dataclass(frozen=True)
class Check:
    """One verdict with its evidence.

    Examples:
        >>> suora.fit("bmi ~ steps", "examples/health.csv").check()["linearity"].verdict
        'ok'
    """

    name: str
    verdict: Literal["ok", "doubtful", "problem", "not applicable"]
    message: str
    suggestion: str = ""
    """The advice in words."""
    rows: tuple[int, ...] = ()
    """The positions of the rows concerned, from 0."""
    remedy: Remedy = field(default_factory=dict)
    """The advice as arguments of `Fit.refit`."""
    command: str = ""
    """The same, as the user would type it."""

    @property
    def advice(self) -> str:
        """The suggestion, and then the command to try."""
        return f"{self.suggestion} Try: {self.command}".strip() if self.command else self.suggestion
