"""The groups of a fit by groups, one at a time."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import polars as pl

from suora.core.labels import positions
from suora.data.column import as_series
from suora.data.memory import Excerpt
from suora.data.tables import Cells, beside
from suora.diagnostics.check import Check
from suora.diagnostics.diagnosis import Diagnosis
from suora.errors import DataError, SuoraWarning, give_warnings, warn
from suora.estimators.fitting import fit_model
from suora.estimators.grouped import fit_alone, fit_groups, group_design, rows_of_each
from suora.formula.levels import key_columns
from suora.model.model import Model
from suora.results.fit import Fit
from suora.results.request import Request
from suora.wording import listing, quoted
lazy from suora.diagnostics.verdicts import verdicts

SHOWN_GROUPS = 16


class Members:
    def __init__(self, model: Model, request: Request) -> None:
        self.model, self._request, self._fits = model, request, dict[int, Fit]()

    @cached_property
    def keys(self) -> pl.DataFrame:
        design = self.model.design
        assert design.groups is not None
        return key_columns(design.groups, design.by, typed=bool(self.model.passes().source.paths))

    def find(self, key: Any) -> int:
        values, by = key if isinstance(key, tuple) else (key,), self.model.design.by
        if len(values) == len(by):
            wanted = pl.DataFrame([as_series(pl.Series(name, [value])) for name, value in zip(by, values, strict=True)])
            if (found := positions(wanted.to_struct(), self.keys.to_struct())[0]) >= 0:
                return int(found)
        raise KeyError(f"There is no group {quoted(key)}.")

    def name(self, group: int) -> str:
        return ", ".join(map(str, self.keys.row(group)))

    def fit(self, group: int) -> Fit:
        """With the levels, centres and scales of all groups, as the tables have it."""
        if group not in self._fits:
            request = self._request
            model = fit_model(group_design(self.model.design, group), self.model.passes().source, request.choice)
            give_warnings(model.notes)
            member = partial(_refitted, self.keys.row(group))
            self._fits[group] = Fit(model, replace(request, member=member), request.data.is_pandas)
        return self._fits[group]

    def stacked(self, ask: Callable[[Fit], Any]) -> Cells:
        """The tables of all groups that could be fitted, each after its keys."""
        fitted = self._fitted()
        if unfitted := [self.name(group) for group in np.flatnonzero(self.model.estimate.is_unfitted).tolist()]:
            warn(f"There is no fit, and so no row, for {listing(unfitted, 5)}.")
        tables = [self._answered(group, ask) for group in fitted]
        keys = self.keys[np.repeat(fitted, [table.height for table in tables])]
        return beside(keys.to_dict(), dict(pl.concat(tables).to_dict()))

    def _answered(self, group: int, ask: Callable[[Fit], Any]) -> pl.DataFrame:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SuoraWarning)
            table = pl.DataFrame(ask(Fit(self.fit(group)._model, self._request)))
        for one in caught:
            warn(f"In {self.name(group)}: ", cast("Warning", one.message).args[0])
        return table

    def _fitted(self) -> list[int]:
        if self.model.estimate.is_unfitted.all():
            raise DataError("No group could be fitted.")
        return list(np.flatnonzero(~self.model.estimate.is_unfitted).tolist())

    def alone(self) -> Iterator[tuple[str, Model]]:
        """Every group that could be fitted, by name, from one pass."""
        passes = self.model.passes("check()")
        passes.require_room(len(self.model.estimate.terms) + 1)
        fitted = set(self._fitted())
        for group, block in enumerate(rows_of_each(self.model)):
            if group in fitted:
                yield (
                    self.name(group),
                    fit_alone(self.model, group, Excerpt(block, passes.source), self._request.choice),
                )

    @cached_property
    def checks(self) -> dict[str, list[Check]]:
        return {name: verdicts(Diagnosis(model), lambda _: "").checks for name, model in self.alone()}

    def shown(self) -> dict[str, Fit]:
        """The first few that could be fitted, by name."""
        return {self.name(group): self.fit(group) for group in self._fitted()[:SHOWN_GROUPS]}


def _refitted(key: tuple[Any, ...], request: Request) -> Fit:
    members = Members(fit_groups(*request.prepare()), request)
    return members.fit(members.find(key))
