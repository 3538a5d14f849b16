"""The verdicts on a fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from suora.data.tables import Table, to_table
from suora.diagnostics.check import CHECK_NAMES, OF_INSTRUMENTS, Check
from suora.diagnostics.signs import Repair
from suora.render.document import Document
from suora.render.verdicts import full_verdicts
from suora.wording import quoted, suggestion


class Checks(Document):
    """Seven verdicts, and an eighth with instruments, looked up by name. It prints them in full.

    Examples:
        >>> checks = suora.fit("mpg ~ mph", "examples/cars.csv").check()
        >>> [check.name for check in checks.problems]
        ['linearity']
        >>> checks["linearity"].advice
        "Take the logarithm of mph. Try: fit.refit('mpg ~ log(mph)')"
    """

    def __init__(self, checks: Sequence[Check], repairs: Sequence[Repair] = (), pandas: bool = False) -> None:
        self._checks = {check.name: check for check in checks}
        super().__init__(full_verdicts(self.in_order()))
        self._repairs, self._pandas = repairs, pandas

    @property
    def problems(self) -> list[Check]:
        """The checks that failed, the likeliest cause first."""
        return [check for check in self._checks.values() if check.verdict == "problem"]

    @property
    def doubts(self) -> list[Check]:
        """The checks that are borderline, or that show what is probably a symptom of a problem."""
        return [check for check in self._checks.values() if check.verdict == "doubtful"]

    def in_order(self) -> list[Check]:
        """The problems, the doubts, and then the others.

        Examples:
            >>> len(health.check().in_order())
            7
        """
        return [*self.problems, *self.doubts, *(check for check in self if check.verdict in ("ok", "not applicable"))]

    def repairs(self, most: int = 6) -> Table:
        """The repairs that were tried, the best first. `score` is twice the gain in log-likelihood, less a charge.

        Examples:
            >>> suora.fit("mpg ~ mph", "examples/cars.csv").check().repairs()["repair"][0]
            'take the logarithm of mph'
        """
        best = self._repairs[:most]
        cells = {"repair": [one.words for one in best], "check": [one.fault for one in best]}
        return to_table(cells | {"score": np.array([one.score for one in best], float)}, self._pandas)

    def __getitem__(self, name: str) -> Check:
        if name not in self._checks:
            raise KeyError(f"There is no check {quoted(name)}. {suggestion(str(name), CHECK_NAMES, 'checks')}")
        return self._checks[name]

    def __iter__(self) -> Iterator[Check]:
        return (self._checks[name] for name in (*CHECK_NAMES, OF_INSTRUMENTS) if name in self._checks)

    def __len__(self) -> int:
        return len(self._checks)
