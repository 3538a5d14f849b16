"""What suora says to a user. The options that a sentence mentions stay data, for each interface to spell."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

type Gravity = Literal["note", "warning", "error"]


class Option(NamedTuple):
    name: str
    value: Any = None
    """None if the sentence mentions the option alone."""
    of_new_rows: bool = False
    """Whether it applies to the rows to predict, and not to the fitted ones."""


def as_keyword(option: Option) -> str:
    value = option.value
    written = "" if value is None else f'"{value}"' if isinstance(value, str) else repr(value)
    return f"{option.name}={written}"


class Message(str):
    """A sentence, which as a string has its options spelt for Python.

    Examples:
        >>> note = suora.fit([1, 2, 3, None], [2, 4, 5, 8]).notes[0]
        >>> note.kind, note.startswith("Dropped 1 row")
        ('note', True)
    """

    kind: Gravity
    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option, kind: Gravity = "note") -> Self:
        flat = tuple(own for part in parts for own in (part.parts if isinstance(part, Message) else [part]))
        message = super().__new__(cls, _written(flat, as_keyword))
        message.kind, message.parts = kind, flat
        return message

    @property
    def options(self) -> list[Option]:
        """Those that it mentions, in order."""
        return [part for part in self.parts if isinstance(part, Option)]

    def spelt(self, spell: Callable[[Option], str]) -> str:
        """With its options as another interface writes them."""
        return _written(self.parts, spell)


def warning(*parts: str | Option) -> Message:
    return Message(*parts, kind="warning")


def _written(parts: tuple[str | Option, ...], spell: Callable[[Option], str]) -> str:
    return "".join(spell(part) if isinstance(part, Option) else part for part in parts)
