"""One fit for each group of rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

lazy from matplotlib.figure import Figure

from suora.core.distributions import Alternative
from suora.data.inputs import open_data, wants_pandas
from suora.data.tables import Table, one_row, to_table
from suora.errors import ModelError, warn
from suora.estimators.grouped import fit_groups
from suora.inference import groups
from suora.messages import Message
from suora.results.fit import Fit
from suora.results.fitted import Fitted
from suora.results.inverting import invert_by_group
from suora.results.members import Members
from suora.results.request import Request
from suora.wording import counted
lazy from suora.diagnostics.of_groups import summed_up
lazy from suora.render.document import Document
lazy from suora.render.elements import Text
lazy from suora.render.groups import group_summary
lazy from suora.render.plots.figures import small_multiples
lazy from suora.render.verdicts import brief_verdicts
lazy from suora.results.checks import Checks

CHECKED_GROUPS = 200


class Fits(Fitted):
    """The result of `suora.fit` with `by=`. `fits[key]` is one group's whole `Fit`.

    Examples:
        >>> fits = suora.fit("price ~ area", "examples/houses.csv", by="district")
        >>> list(fits)
        ['centre', 'east', 'north']
        >>> fits["east"].terms
        ('Intercept', 'area')
    """

    def __init__(self, request: Request) -> None:
        super().__init__(request.fitted(fit_groups), request, request.data.is_pandas)
        self._members = Members(self._model, request)

    @property
    def notes(self) -> tuple[Message, ...]:
        """Rows dropped, how a file was read, and how many groups could not be fitted."""
        unfitted = int(self._estimate.is_unfitted.sum())
        return (
            *self._model.notes,
            *([Message(f"{counted(unfitted, 'group')} could not be fitted.")] if unfitted else []),
        )

    def coefficients(
        self, level: float = 0.95, alternative: Alternative = "two-sided", null: Mapping[str, float] | None = None
    ) -> Table:
        """A row for each group and term, sorted by key.

        Examples:
            >>> districts.coefficients().columns[:3]
            ['district', 'term', 'estimate']
        """
        return self._table(groups.group_coefficients(self._model, self._members.keys, level, alternative, null))

    def statistics(self) -> Table:
        """A row for each group. `note` says why one could not be fitted.

        Examples:
            >>> districts.statistics()["n"].sum()
            240
        """
        return self._table(groups.group_statistics(self._model, self._members.keys))

    def test_slopes(self) -> Table:
        """The F test of whether the groups differ in anything but their intercepts.

        Examples:
            >>> districts.test_slopes()["df"].item()
            2
        """
        test = groups.equal_slopes(self._estimate)
        if lacking := int(groups.without_errors(self._estimate).sum()):
            warn(f"The test leaves out {counted(lacking, 'group')} whose slopes have no errors.")
        return self._table(one_row(test))

    def invert(self, y: Any, level: float = 0.95, **options: Any) -> Table:
        """As `Fit.invert`, for a table that has the keys too. The rows come back group by group.

        Examples:
            >>> districts.refit("log(price) ~ log(area)").invert({"district": ["east"], "price": [250]}).height
            1
        """
        return to_table(invert_by_group(self._members, open_data(y), level, options), wants_pandas(y, self._pandas))

    def recovery(self) -> Table:
        """As `Fit.recovery`, group by group.

        Examples:
            >>> districts.recovery().columns
            ['district', 'area', 'price', 'estimate', 'recovery']
        """
        return self._table(self._members.stacked(lambda fit: fit.recovery()))

    def detection_limits(self, alpha: float = 0.05, k: float = 3, blank_sd: float | None = None) -> Table:
        """As `Fit.detection_limits`, with a row for each group.

        Examples:
            >>> table = {"x": [0, 1, 2, 3] * 2, "y": [0, 1.1, 1.9, 3, 0.1, 2, 4.1, 6], "run": [1] * 4 + [2] * 4}
            >>> suora.fit("y ~ x", table, by="run").detection_limits()["run"].to_list()
            [1, 2]
        """
        return self._table(self._members.stacked(lambda fit: fit.detection_limits(alpha, k, blank_sd)))

    def check(self) -> Checks:
        """Judge every group, and sum up. `fits[key].check()` has the verdicts on one.

        Examples:
            >>> districts.check()["linearity"].message.count("3 groups")
            1
        """
        assert self._request
        return Checks(summed_up(self._members.checks, self._request.suggest), pandas=self._pandas)

    def refit(self, formula: str | None = None, **changes: Any) -> Fits:
        """Fit the same groups with another formula or other options.

        Examples:
            >>> len(districts.refit("log(price) ~ log(area)"))
            3
        """
        assert self._request
        if changes.get("by", "") is None:
            raise ModelError("refit() keeps the groups. For one fit to all rows, call suora.fit.")
        return Fits(self._request.changed({"formula": formula, **changes}))

    def summary(
        self,
        level: float = 0.95,
        alternative: Alternative = "two-sided",
        null: Mapping[str, float] | None = None,
        check: bool = True,
    ) -> Document:
        """What `print` shows. It has the verdicts of up to 200 groups.

        Examples:
            >>> "slopes" in str(districts.summary())
            True
        """
        parts = group_summary(replace(self._model, notes=self.notes), self._members.keys, level, alternative, null)
        if check and len(self) > CHECKED_GROUPS:
            parts.append(Text("So many groups take a while to check: ask for that with check().", "note"))
        elif check and not self._estimate.is_unfitted.all():
            parts += brief_verdicts(self.check().in_order())
        return Document(parts)

    def plot(self, level: float = 0.95) -> Figure:
        """A small plot for each group, or for the first 16.

        Examples:
            >>> districts.plot().savefig(folder / "districts.png")
        """
        return small_multiples({name: fit._diagnosis for name, fit in self._members.shown().items()}, level, len(self))

    def __len__(self) -> int:
        return len(self._estimate.n)

    def __iter__(self) -> Iterator[Any]:
        return (key if len(key) > 1 else key[0] for key in self._members.keys.iter_rows())

    def __getitem__(self, key: Any) -> Fit:
        return self._members.fit(self._members.find(key))

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        return f"<suora.Fits {self.formula}, {counted(len(self), 'group')}>"

    def _repr_html_(self) -> str:
        return self.summary().to_html()
