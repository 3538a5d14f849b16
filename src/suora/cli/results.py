"""What `fit` and `predict` write."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from suora.cli.writing import Writer
from suora.data.source import Data
from suora.diagnostics.verdicts import Check
from suora.inference.new_rows import NewRows
from suora.inference.statistics import statistics
from suora.render.document import Part, Text
from suora.render.export import records, to_json
from suora.render.sentences import equation
from suora.render.summary import notes
from suora.results.fit import Fit
from suora.results.groups import Fits
from suora.wording import percent


def heading(result: Fit | Fits) -> list[Part]:
    return [Text(equation(result._model), "strong")] if isinstance(result, Fit) else []


def check_rows(checks: Iterable[Check]) -> list[dict[str, Any]]:
    return [
        {name: getattr(check, name) for name in ("name", "verdict", "message", "advice", "rows")} for check in checks
    ]


def write_fit(
    writer: Writer, result: Fit | Fits, level: float, alternative: Any, null: dict[str, float], check: bool
) -> None:
    if not writer.is_for_programs:
        options = {"check": check} if isinstance(result, Fit) else {}
        writer.document(result.summary(level, alternative, null, **options).parts)
        return
    coefficients = result.coefficients(level, alternative, null).to_dict()
    if writer.format == "csv":
        writer.table([coefficients])
        return
    model = result._model
    content = {"formula": model.design.plan.spec.formula.code, "coefficients": records(coefficients)}
    if isinstance(result, Fit):
        anova = [] if model.method else records(result.anova().to_dict())
        content = (
            statistics(model)
            | content
            | {"anova": anova, "checks": check_rows(result.check() if check and model.source else [])}
        )
    else:
        content["statistics"] = records(result.statistics().to_dict())
    writer.write([to_json(content | {"notes": result.notes})])


def write_predictions(
    writer: Writer, result: Fit | Fits, data: Data, level: float, scale: str, weights: str | None
) -> None:
    rows = NewRows(result._model, data, level, scale, weights)
    centre = "median" if rows.predictor.undoes else "mean"
    legend = f"conf is the {percent(level)} interval for the {centre}, and pred the one for a new observation."
    writer.table(
        rows.tables(data.select(rows.wanted)),
        heading(result),
        notes([legend, *result.notes]),
        hidden=("se_fit", "se_pred"),
    )
