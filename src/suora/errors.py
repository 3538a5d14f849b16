"""The errors and the warning that suora raises."""

import sys
import warnings
from collections.abc import Iterable

from suora.messages import Message, Option


class SuoraError(ValueError):
    """Anything that suora refuses. The message says what is wrong, where, and what to do.

    Examples:
        >>> try:
        ...     suora.fit([1, 2, 3], [2, 4, 5]).coefficients(level=95)
        ... except suora.SuoraError as error:
        ...     print(error)
        level must be at least 0.5 and below 1, such as 0.95, but it is 95.
    """

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts, kind="error")
        super().__init__(self.message)


class FormulaError(SuoraError):
    """A formula or an expression cannot be understood.

    Examples:
        >>> issubclass(suora.FormulaError, suora.SuoraError)
        True
    """


class DataError(SuoraError):
    """The data cannot be read, or hold a value that cannot be used.

    Examples:
        >>> issubclass(suora.DataError, suora.SuoraError)
        True
    """


class ModelError(SuoraError):
    """The model cannot be fitted, or cannot give what was asked of it.

    Examples:
        >>> issubclass(suora.ModelError, suora.SuoraError)
        True
    """


class SuoraWarning(UserWarning):
    """Something that changes how a result must be read, such as an extrapolation.

    Examples:
        >>> import warnings
        >>> warnings.simplefilter("error", suora.SuoraWarning)
    """


def warn(*parts: str | Option) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, depth = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("suora."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(SuoraWarning(Message(*parts, kind="warning")), stacklevel=depth)


def give_warnings(messages: Iterable[Message]) -> None:
    for message in messages:
        if message.kind == "warning":
            warn(message)
