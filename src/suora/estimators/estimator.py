"""What an estimator says of itself. Validation, help and verdicts all derive from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from suora.core.types import Matrix, Vector
from suora.messages import Message, Option
from suora.model.covariance import Fault
from suora.model.ranks import Ranks

TOO_TIED = (
    "The response has so many ties that this estimate moves in jumps, so it has no error or interval. "
    "Least squares and Huber regression have them."
)
TOO_FEW = "There are too few rows for an interval from ranks, so there is none. Least squares has one."


class Setting(NamedTuple):
    """An option of one estimator: a keyword in Python, and a flag of the commands."""

    name: str
    meaning: str
    """Completes "name= is ..."."""
    default: float | None = None
    """None if it must be given."""
    above: float = -math.inf
    below: float = math.inf
    is_per_row: bool = False
    """A column, an expression or one number, which the estimator gets as an array."""


class Answer(NamedTuple):
    """In the coordinates that the rows were given in."""

    coef: Vector
    root: Matrix
    """Of their covariance."""
    label: str
    errors: str
    """What kind of standard errors those are."""
    scale: float | None = None
    cutoff: float | None = None
    ranks: Ranks | None = None
    df: float | None = None
    """If not the residual degrees of freedom."""
    notes: tuple[Message, ...] = ()
    is_rough: bool = False
    """Whether its own errors are not to be trusted on these rows, so that the bootstrap should give them."""
    no_errors: str | None = None
    """Why no method could give any."""
    target: str | None = None
    """What of the response is fitted, if not its centre."""


@dataclass(frozen=True)
class Estimator:
    name: str
    needs: Literal["moments", "rows", "line"]
    """The moments alone; all rows, as a `Problem`; or those of one predictor, as a `Line`."""
    solve: Callable[..., Answer] | None = None
    """Given the rows, and then the settings as keywords."""
    settings: tuple[Setting, ...] = ()
    withstands: frozenset[Fault] = frozenset()
    weight_power: float = 0.5
    """A weight multiplies a row by this power of it: ½ for a loss that is squared."""
    coefficients: Callable[..., Vector] | None = None
    """As `solve`, if the coefficients alone are much quicker."""
    compares: bool = False
    """Whether x and y are usually two measurements of one thing."""

    @property
    def option(self) -> Option:
        return Option("method", self.name)


class UnsolvableError(Exception):
    """Its parts complete a sentence that starts with the method's name."""


def not_converged() -> UnsolvableError:
    return UnsolvableError("did not converge on these data. Try another method.")
