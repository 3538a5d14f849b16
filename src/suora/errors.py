"""The errors and the warning that suora raises."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Sequence


class SuoraError(ValueError):
    """Anything that suora refuses. The message says what is wrong, where, and what to do.

    Examples:
        >>> try:
        ...     suora.fit([1, 2, 3], [2, 4, 5]).coefficients(level=95)
        ... except suora.SuoraError as error:
        ...     print(error)
        level must be at least 0.5 and below 1, such as 0.95, but it is 95.
    """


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


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, depth = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("suora."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, SuoraWarning, stacklevel=depth)


def listing(items: Sequence[object], most: int = 8, last: str = "and") -> str:
    """Items as a sentence lists them: "a, b and c"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A user's value, short enough for a message."""
    shown = str(text)
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """The sentence that follows an unknown name: the nearest one, or else all of them."""
    from difflib import get_close_matches

    names = {str(other).casefold(): other for other in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {quoted(names[nearest[0]])}?"
    return f"The {plural} are {listing([quoted(other) for other in names.values()], 20)}."


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        allowed = listing([quoted(choice) for choice in choices], 20, "or")
        raise SuoraError(f"{option} must be {allowed}, but it is {quoted(value)}.")
