"""The table and the fit of one state, with whatever went wrong or was warned of on the way."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from suora.app.work import State
from suora.data.column import kind_of
from suora.data.whole import Whole
from suora.errors import ModelError, SuoraError, SuoraWarning
from suora.messages import Message, Option
from suora.render.story import Story
from suora.results.fit import Fit
from suora.results.groups import Fits
from suora.results.reporting import story


class Outcome[Value](NamedTuple):
    value: Value | None = None
    error: Message | None = None
    warnings: Sequence[Message] = ()


def attempt[Value](work: Callable[[], Value]) -> Outcome[Value]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SuoraWarning)
        try:
            value = work()
        except SuoraError as error:
            return Outcome(None, error.message)
    messages = [one.message.args[0] for one in caught if isinstance(one.message, SuoraWarning)]
    return Outcome(value, None, list(dict.fromkeys(messages)))


class Analysis:
    def __init__(self, state: State) -> None:
        self.state = state

    @cached_property
    def table(self) -> Outcome[Whole]:
        return attempt(self.state.table)

    @cached_property
    def kinds(self) -> dict[str, str]:
        columns = self.table.value.block.columns if self.table.value else {}
        return {name: attempt(partial(kind_of, column)).value or "other" for name, column in columns.items()}

    @property
    def questions(self) -> list[Message]:
        """What the reader needs the user to settle."""
        if not (whole := self.table.value):
            return [self.table.error] if self.table.error else []
        return [*(doubt.question for doubt in whole.source.doubts), *whole.refusals]

    @cached_property
    def fit(self) -> Outcome[Fit | Fits]:
        return attempt(self.state.fit) if self.state.formula and self.table.value else Outcome()

    @cached_property
    def story(self) -> Outcome[Story]:
        result = self.fit.value
        return Outcome(None, self.fit.error) if result is None else attempt(lambda: story(result, 0.95))

    @property
    def single(self) -> Fit:
        """For what fits by group do not have."""
        if not isinstance(self.fit.value, Fit):
            raise ModelError("This takes one model for all rows. Clear ", Option("by"), " to use it.")
        return self.fit.value
