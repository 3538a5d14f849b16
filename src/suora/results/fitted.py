"""What one fit and fits by group have in common."""

import os
from typing import Any, Literal

from suora.data.tables import Cells, Table, to_table
from suora.messages import Message
from suora.model.model import Model
from suora.results.request import Request
lazy from suora.render.report import write
lazy from suora.results.predicting import predict
lazy from suora.results.reporting import report_of

type FilePath = str | os.PathLike[str]


class Fitted:
    __slots__ = ("_estimate", "_model", "_pandas", "_request")

    def __init__(self, model: Model, request: Request | None = None, pandas: bool = False) -> None:
        self._model, self._request, self._pandas = model, request, pandas
        self._estimate = model.estimate

    @property
    def formula(self) -> str:
        """The formula, with its shorthand written out."""
        return self._model.design.formula.code

    @property
    def response(self) -> str:
        """The column that the response is computed from."""
        return self._model.design.response.column

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the terms are computed from."""
        return self._model.design.predictors

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return self._estimate.terms

    @property
    def method(self) -> str:
        """The estimator, as `method=` names it."""
        method = self._estimate.method
        return method.name if method else "ols"

    @property
    def notes(self) -> tuple[Message, ...]:
        """Whatever must be known: rows dropped, terms aliased, how a file was read."""
        return self._model.notes

    def predict(
        self,
        new: Any,
        level: float = 0.95,
        scale: Literal["original", "model"] = "original",
        weights: Any = None,
        *,
        simultaneous: bool = False,
        unseen: Literal["error", "nan"] = "error",
    ) -> Table:
        """Predictions for any table, or for bare values, with intervals for the mean and for a new observation.

        With groups, each row goes by the model of its own. `simultaneous` intervals hold for all the rows at once.
        `unseen` says what a level that was not fitted gives.

        Examples:
            >>> health.predict([6, 9])["extrapolated"].to_list()
            [False, False]
        """
        return predict(self._model, new, level, scale, weights, self._pandas, simultaneous=simultaneous, unseen=unseen)

    def report(self, path: FilePath, *, level: float = 0.95, title: str | None = None) -> None:
        """Write one HTML file with the findings, the plots, a calculator, the verdicts and the methods.

        Examples:
            >>> health.report(folder / "report.html")
        """
        write(report_of(self, level, title), path, self._model)

    def _table(self, cells: Cells) -> Table:
        return to_table(cells, self._pandas)
