"""What a user has done on the page. Each step is kept whole and never changed, so any can be returned to."""

import io
import secrets
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from suora.data.inputs import open_data
from suora.data.options import ReadOptions
from suora.data.whole import Whole, read_whole
from suora.results.fit import Fit, fit_request
from suora.results.groups import Fits
from suora.results.request import OPTIONS, Request

UPLOAD_BYTES, HELD_BYTES, MOST_STATES = 100 << 20, 1 << 30, 20_000


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes

    def opened(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


@dataclass(frozen=True, eq=False)
class State:
    upload: Upload
    formula: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `suora.fit`."""
    before: State | None = None
    key: str = field(default_factory=partial(secrets.token_urlsafe, 6))

    def changed(self, changes: Mapping[str, Any]) -> State:
        """None takes a setting away."""
        if changes.get("sheet", self.settings.get("sheet")) != self.settings.get("sheet"):
            changes = {**changes, "exclude_lines": None}
        settings = {name: value for name, value in {**self.settings, **changes}.items() if value not in (None, "", [])}
        formula = settings.pop("formula", "") if "formula" in changes else self.formula
        is_same = (formula, settings) == (self.formula, self.settings)
        return self if is_same else State(self.upload, formula, settings, self)

    @property
    def reading(self) -> ReadOptions:
        return cast("ReadOptions", {name: value for name, value in self.settings.items() if name not in OPTIONS})

    @property
    def left_out(self) -> list[int]:
        return list(self.settings.get("exclude_lines", ()))

    def trail(self) -> Iterator[State]:
        state: State | None = self
        while state:
            yield state
            state = state.before

    def table(self) -> Whole:
        return read_whole(self.upload.opened(), self.reading, self.left_out)

    def request(self) -> Request:
        options = {name: value for name, value in self.settings.items() if name in OPTIONS}
        data = open_data(self.upload.opened(), self.reading, self.formula)
        return Request(self.formula, data, options, (self.upload.name, dict(self.reading)))

    def fit(self) -> Fit | Fits:
        return Fits(self.request()) if "by" in self.settings else fit_request(self.request())


class States:
    """The least recently seen are forgotten when there are too many, or their files are too large together."""

    def __init__(self) -> None:
        self._states: OrderedDict[str, State] = OrderedDict()

    def keep(self, state: State) -> State:
        self._states[state.key] = state
        while len(self._states) > MOST_STATES or self._bytes() > HELD_BYTES:
            self._states.popitem(last=False)
        return state

    def _bytes(self) -> int:
        return sum(len(upload.content) for upload in {state.upload for state in self._states.values()})

    def find(self, key: str) -> State | None:
        if key in self._states:
            self._states.move_to_end(key)
        return self._states.get(key)
