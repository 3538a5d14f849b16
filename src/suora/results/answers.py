"""What a fitted model says of its variables, and how it does beside smaller ones and on other rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
lazy import polars as pl

from suora.data.tables import Cells, Table, from_rows, one_row
from suora.errors import ModelError, warn
from suora.model.absorption import Absorption
from suora.model.combinations import FTest
from suora.model.stages import WEAK
from suora.results.fitted import Fitted
lazy from suora.inference.effects import effects
lazy from suora.inference.margins import contrasts, means
lazy from suora.inference.selection import subsets
lazy from suora.results.validating import by_folds, on_new_rows


class Answering(Fitted):
    __slots__ = ()

    def effects(
        self,
        of: str | Sequence[str] | None = None,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> Table:
        """The change in the response per unit of each variable, through all its terms, averaged over the rows.

        `by` averages within the levels of categories, and `at` fixes variables in all rows.

        Examples:
            >>> health.refit("bmi ~ steps + steps^2").effects(at={"steps": 9})["contrast"].to_list()
            ['slope']
        """
        return self._answer(effects(self._model, of, by, at, level))

    def means(
        self,
        of: str | Sequence[str],
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        scale: Literal["original", "model"] = "original",
        level: float = 0.95,
    ) -> Table:
        """The mean of each level, with numeric variables at their means and other levels weighted equally.

        Examples:
            >>> suora.fit("price ~ area + district", "examples/houses.csv").means("district").height
            3
        """
        return self._answer(means(self._model, of, by, at, scale, level))

    def contrasts(
        self,
        of: str,
        by: str | Sequence[str] | None = None,
        at: Mapping[str, Any] | None = None,
        against: Any = None,
        adjust: Literal["family", "bonferroni", "none"] = "family",
        level: float = 0.95,
    ) -> Table:
        """The differences between those means, on the model's scale: by Tukey, or `against` one level by Dunnett.

        Examples:
            >>> suora.fit("price ~ area + district", "examples/houses.csv").contrasts("district")["contrast"][0]
            'east - centre'
        """
        return self._answer(contrasts(self._model, of, by, at, against, adjust, level))

    def subsets(self, keep: str | Sequence[str] = (), best: int = 1) -> Table:
        """The best models for each number of terms. It warns that the p-values of such a model are too small.

        Examples:
            >>> import warnings; warnings.simplefilter("ignore", suora.SuoraWarning)
            >>> suora.fit("price ~ area + rooms + district", "examples/houses.csv").subsets()["formula"][0]
            'price ~ area'
        """
        found = subsets(self._model, keep, best)
        warn("After a search, a model's p-values are too small and its intervals too narrow. Judge it on new rows.")
        return self._table(found)

    def validate(self, new: Any = None, folds: int | str = 10, seed: int = 0, level: float = 0.95) -> Table:
        """The errors of prediction for new rows, or else by cross-validation. `folds` may name a column.

        Examples:
            >>> health.validate().columns
            ['n', 'rmse', 'mae', 'r2', 'coverage']
        """
        model = self._model
        misses = by_folds(model, self._request, folds, seed, level) if new is None else on_new_rows(model, new, level)
        return self._table(one_row(misses.row()))

    def absorbed(self) -> Table:
        """The effect of each absorbed level. The factor with the most levels has the constant; others start at zero.

        Examples:
            >>> suora.fit("price ~ area | district", "examples/houses.csv").absorbed()["level"].to_list()
            ['centre', 'east', 'north']
        """
        absorption = self._absorption("absorbed()")
        each = zip(absorption.factors, absorption.levels(self._estimate.coef), strict=True)
        tables = [pl.DataFrame({"factor": factor.name, "level": factor.names, "estimate": own}) for factor, own in each]
        return self._table(dict(pl.concat(tables).to_dict()))

    def first_stage(self) -> Table:
        """For each instrumented column, the F test of its excluded instruments under the fit's errors.

        Examples:
            >>> suora.fit("log(wage) ~ 1 | school ~ distance", "examples/wages.csv").first_stage()["df"].item()
            1
        """
        if not (stages := self._estimate.stages):
            raise ModelError('first_stage() is for a model with instruments, such as "y ~ x | educ ~ near".')
        tests = from_rows([test._asdict() for test in stages.first.values()])
        return self._table({"variable": list(stages.first), **{name: tests[name] for name in FTest._fields[1:]}})

    def _absorption(self, what: str) -> Absorption:
        if self._estimate.absorption is None:
            raise ModelError(f'{what} is for a model with absorbed effects, such as "y ~ x | firm".')
        return self._estimate.absorption

    def _answer(self, cells: Cells) -> Table:
        self._warn_if_rough()
        if np.isnan(cells["estimate"]).any():
            warn("Some of these cannot be estimated: they need a combination or a slope that the rows do not give.")
        return self._table(cells)

    def _warn_if_rough(self) -> None:
        """Where the coefficients have better intervals than their standard errors give."""
        if self._estimate.stages and self._estimate.stages.is_weak:
            warn(WEAK)
        if self._estimate.method and self._estimate.method.ranks:
            warn("These go by the standard errors. For the slope, coefficients() has the interval from ranks.")
