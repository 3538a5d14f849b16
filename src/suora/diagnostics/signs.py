"""What a look at the residuals finds, and what a repair gains."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from suora.core.types import Vector
from suora.diagnostics.residuals import standard_scores
from suora.diagnostics.study import Remedy, Study

type CheckName = Literal["linearity", "constant_variance", "normality", "independence", "outliers"]

BORDERLINE = 0.025
"""Below this p-value, a sign is looked into."""
CHARGE = 0.002
"""A repair is charged the χ² that chance would pass so seldom."""
LEAST_GAIN = 0.02
"""For each row. It is that of a curve which explains 2% of the residuals, and less does not matter at any n."""


class Sign(NamedTuple):
    """Of the residuals as they are."""

    p_value: float = math.nan
    size: float = math.nan
    matters: bool = False
    """Whether it is at least half the size of a problem."""
    along: str = ""
    sort: str = ""

    @property
    def shows(self) -> bool:
        return self.matters and self.p_value < BORDERLINE


@dataclass
class Repair:
    fault: CheckName
    words: str
    """What to do, as an order."""
    gain: float
    """Twice the rise in log-likelihood."""
    charge: float
    changes: Remedy = field(default_factory=dict)
    """Empty if it is only a way to describe the fault."""
    after: Callable[[], Study] | None = None
    is_flexible: bool = False
    """Whether it adds a curve that could follow a few rows anywhere."""
    changes_x: bool = False

    @property
    def score(self) -> float:
        return self.gain - self.charge


def charge_for(df: float, tries: float = 1) -> float:
    return float(special.chdtri(df, max(CHARGE / tries, 1e-300)))


def chi_square_for(p_value: float) -> float:
    """The gain on one degree of freedom that is as strong as a test's evidence."""
    return float(special.chdtri(1, max(p_value, 1e-300))) if p_value >= 0 else 0.0


def ranks_of(values: Vector) -> Vector:
    """As standard scores, with ties equal."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return standard_scores((np.cumsum(counts) - counts / 2)[which])
