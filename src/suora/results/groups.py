"""One fit for each group of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from suora.core.distributions import Alternative
from suora.core.labels import positions
from suora.data.block import concatenate
from suora.data.column import as_series
from suora.data.inputs import open_data, wants_pandas
from suora.data.source import Wanted
from suora.data.tables import Cells, Table, one_row, to_table
from suora.errors import DataError, ModelError, counted, listing, quoted, warn
from suora.estimators.fitting import fit_model
from suora.estimators.grouped import fit_groups, group_design
from suora.formula.levels import key_columns
from suora.formula.spec import find_column
from suora.inference import groups
from suora.render.document import Document, Part, Text
from suora.results.fit import Fit, Path
from suora.results.request import Request

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_ROWS, SHOWN_PANELS = 24, 16


class Fits:
    """The result of `suora.fit` with `by=`. `fits[key]` is one group's whole `Fit`.

    Examples:
        >>> fits = suora.fit("price ~ area", "examples/houses.csv", by="district")
        >>> list(fits)
        ['centre', 'east', 'north']
        >>> fits["east"].terms
        ('Intercept', 'area')
    """

    def __init__(self, request: Request) -> None:
        design, source, self._choice = request.prepare()
        self._request, self._pandas, self._by = request, request.data.is_pandas, design.plan.spec.by
        self._model, warnings = fit_groups(design, source, self._choice)
        assert design.groups is not None
        self._labels, self._fits = design.groups, dict[int, Fit]()
        for message in warnings:
            warn(message)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of each group's coefficients."""
        return self._model.terms

    @property
    def notes(self) -> tuple[str, ...]:
        """Rows dropped, how a file was read, and how many groups could not be fitted."""
        unfitted = int(self._model.is_unfitted.sum())
        return (*self._model.notes, *([f"{counted(unfitted, 'group')} could not be fitted."] if unfitted else []))

    def coefficients(
        self, level: float = 0.95, alternative: Alternative = "two-sided", null: Mapping[str, float] | None = None
    ) -> Table:
        """A row for each group and term, sorted by key.

        Examples:
            >>> districts.coefficients().columns[:3]
            ['district', 'term', 'estimate']
        """
        return to_table(self._coefficients(level, alternative, null), self._pandas)

    def statistics(self) -> Table:
        """A row for each group. `note` says why one could not be fitted.

        Examples:
            >>> districts.statistics()["n"].sum()
            240
        """
        return to_table(groups.group_statistics(self._model, self._keys), self._pandas)

    def test_slopes(self) -> Table:
        """The F test of whether the groups differ in anything but their intercepts.

        Examples:
            >>> districts.test_slopes()["df"].item()
            2
        """
        return to_table(one_row(groups.equal_slopes(self._model)), self._pandas)

    def predict(self, new: Any, level: float = 0.95, scale: str = "original", weights: Any = None) -> Table:
        """As `Fit.predict`, each row by the model of its own group.

        Examples:
            >>> districts.predict({"district": ["east", "north"], "area": [70, 70]}).height
            2
        """
        from suora.results.predicting import predict

        return predict(self._model, new, level, scale, weights, self._pandas)

    def invert(self, y: Any, level: float = 0.95, **options: Any) -> Table:
        """As `Fit.invert`, for a table that has the keys too. The rows come back group by group.

        Examples:
            >>> districts.invert({"district": ["east"], "price": [250]}).height
            1
        """
        data = open_data(y)
        names = [find_column(name, data.names) for name in self._by]
        block = concatenate(list(data.select(Wanted(tuple(names), frozenset(names), carry=True)).blocks()))
        block.columns |= {own: block.columns.pop(name) for own, name in zip(self._by, names, strict=True)}
        codes = self._model.design.known_group(block).codes
        parts = [self._inverted(int(k), block.frame().filter(codes == k), level, options) for k in np.unique(codes)]
        cells = pl.concat(parts, how="diagonal_relaxed").to_dict()
        return to_table(cells, wants_pandas(y, self._pandas))

    def summary(
        self, level: float = 0.95, alternative: Alternative = "two-sided", null: Mapping[str, float] | None = None
    ) -> Document:
        """What `print` shows.

        Examples:
            >>> "slopes" in str(districts.summary())
            True
        """
        from suora.render.summary import notes

        heading = Text(
            f"{self._model.design.plan.spec.formula.code}, for {counted(len(self), 'group')} by {listing(self._by)}",
            "strong",
        )
        return Document(
            [
                heading,
                *self._tables(SHOWN_ROWS, level, alternative, null),
                *map(Text, self._slopes()),
                *notes(self.notes),
            ]
        )

    def plot(self, level: float = 0.95) -> Figure:
        """A small plot for each group, or for the first 16.

        Examples:
            >>> districts.plot().savefig(folder / "districts.png")
        """
        from suora.render.plots.figures import small_multiples

        return small_multiples({name: fit._model for name, fit in self._shown.items()}, level, len(self))

    def report(self, path: Path, *, level: float = 0.95, title: str | None = None) -> None:
        """Write one HTML file with the plots, the verdicts of the plotted groups, and the tables.

        Examples:
            >>> districts.report(folder / "districts.html")
        """
        from suora.render.document import Heading
        from suora.render.report import image, page, write
        from suora.render.summary import brief_verdicts

        verdicts: list[Part] = []
        for name, fit in self._shown.items():
            verdicts += [Heading(name), *brief_verdicts([replace(check, advice="") for check in fit.check()])]
        sections: dict[str, list[Part]] = {
            "Estimates": self._tables(500, level),
            "Can the models be trusted?": verdicts,
            "Data": list(map(Text, self.notes)),
        }
        title = title or f"{self._model.design.plan.spec.formula.code}, by {listing(self._by)}"
        content = page(title, self._slopes(), image(self.plot(level)), sections, self._request.as_command())
        write(content, path, self._model)

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Any]:
        return (key if len(key) > 1 else key[0] for key in self._keys.iter_rows())

    def __getitem__(self, key: Any) -> Fit:
        values = key if isinstance(key, tuple) else (key,)
        if len(values) == len(self._by):
            keys = pl.DataFrame(
                [as_series(pl.Series(name, [value])) for name, value in zip(self._by, values, strict=True)]
            )
            found = positions(keys.to_struct(), self._keys.to_struct())[0]
            if found >= 0:
                return self._fit(int(found))
        raise KeyError(f"There is no group {quoted(key)}.")

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        return f"<suora.Fits {self._model.design.plan.spec.formula.code}, {counted(len(self), 'group')}>"

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    @cached_property
    def _keys(self) -> pl.DataFrame:
        return key_columns(self._labels, self._by, typed=bool(self._model.require_rows().paths))

    def _inverted(self, group: int, readings: pl.DataFrame, level: float, options: dict[str, Any]) -> pl.DataFrame:
        if not self._model.is_unfitted[group]:
            return pl.DataFrame(self._fit(group).invert(readings, level, **options))
        warn(f"The group {quoted(listing(self._keys.row(group)))} has no fit, so its readings have no estimates.")
        reading = find_column(self._model.response.node.variables[0], readings.columns)
        return readings.drop(reading).with_columns(y=readings[reading], estimate=np.nan)

    def _coefficients(self, level: float, alternative: str, null: Mapping[str, float] | None) -> Cells:
        return groups.group_coefficients(self._model, self._keys, level, alternative, null)

    def _fit(self, group: int) -> Fit:
        if group not in self._fits:
            model, warnings = fit_model(
                group_design(self._model.design, group), self._model.require_rows(), self._choice
            )
            for message in warnings:
                warn(message)
            self._fits[group] = Fit(model, self._request.within(self._keys.row(group, named=True)))
        return (
            self._fits[group] if not self._pandas else Fit(self._fits[group]._model, self._fits[group]._request, True)
        )

    @property
    def _shown(self) -> dict[str, Fit]:
        fitted = np.flatnonzero(~self._model.is_unfitted)[:SHOWN_PANELS]
        if not len(fitted):
            raise DataError("No group could be fitted.")
        return {", ".join(map(str, self._keys.row(int(k)))): self._fit(int(k)) for k in fitted}

    def _tables(
        self, most: int, level: float, alternative: str = "two-sided", null: Mapping[str, float] | None = None
    ) -> list[Part]:
        from suora.render.summary import group_tables

        count = max(most // len(self.terms), 1)
        estimates = {
            name: cells[: count * len(self.terms)]
            for name, cells in self._coefficients(level, alternative, null).items()
        }
        fits = {name: cells[:count] for name, cells in groups.group_statistics(self._model, self._keys).items()}
        rest = [Text(f"These are the first {count} groups; coefficients() and CSV output have all.", "note")]
        return group_tables(estimates, fits, len(self._by), level) + rest * (count < len(self))

    def _slopes(self) -> list[str]:
        from suora.wording import figure, p_phrase

        try:
            test = groups.equal_slopes(self._model)
        except ModelError:
            return []
        if np.isnan(test["p_value"]):
            return []
        verdict = (
            "The slopes differ between the groups"
            if test["p_value"] < 0.05
            else "The data do not show that the slopes differ"
        )
        f = f"F({test['df']}, {test['df_resid']}) = {figure(test['statistic'], 3)}"
        return [f"{verdict}: {f}, {p_phrase(test['p_value'])}."]
