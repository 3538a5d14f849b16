"""The verdicts on a fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from suora.diagnostics.verdicts import CHECK_NAMES, Check
from suora.render.document import Document
from suora.render.verdicts import full_verdicts
from suora.wording import quoted, suggestion


class Checks(Document):
    """Seven verdicts, looked up by name. It prints them in full.

    Examples:
        >>> checks = suora.fit("mpg ~ mph", "examples/cars.csv").check()
        >>> [check.name for check in checks.problems]
        ['linearity']
        >>> checks["linearity"].advice
        "Try: fit.refit('mpg ~ log(mph)')"
    """

    def __init__(self, checks: Sequence[Check]) -> None:
        super().__init__(full_verdicts(checks))
        self._checks = {check.name: check for check in checks}

    @property
    def problems(self) -> list[Check]:
        """The checks that failed, the likeliest cause first."""
        return [check for check in self._checks.values() if check.verdict == "problem"]

    def __getitem__(self, name: str) -> Check:
        if name not in self._checks:
            raise KeyError(f"There is no check {quoted(name)}. {suggestion(str(name), CHECK_NAMES, 'checks')}")
        return self._checks[name]

    def __iter__(self) -> Iterator[Check]:
        return (self._checks[name] for name in CHECK_NAMES)

    def __len__(self) -> int:
        return len(self._checks)
