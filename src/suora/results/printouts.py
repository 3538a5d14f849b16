"""Results with the words that go around them, as the command line and the page both show them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from suora.data.source import Data
from suora.data.tables import Cells, Table
from suora.inference.new_rows import NewRows, with_own_shifts
from suora.inference.prediction import Predictor
from suora.inference.variables import Names, Variables
from suora.messages import Message, Option
from suora.model.covariance import Classical
from suora.render.elements import Element, Heading, Text, notes
from suora.render.export import records
from suora.render.grids import grid_of
from suora.render.sentences import equation
from suora.results.fit import Fit
from suora.results.fitted import Fitted
from suora.results.groups import Fits
from suora.wording import listing, percent
lazy from suora.diagnostics.check import Check
lazy from suora.diagnostics.influence import influence


class Printout(NamedTuple):
    """Programs get the whole table alone. People also get what is around it, without the hidden columns."""

    tables: Iterable[Cells]
    """The blocks of one table, which may be computed as they are read."""
    before: Sequence[Element] = ()
    after: Sequence[Element] = ()
    hidden: Sequence[str] = ()
    dates: Sequence[str] = ()
    """The columns that hold days."""


def heading(result: Fitted) -> list[Element]:
    return [Text(equation(result._model.estimate), "strong")] if isinstance(result, Fit) else []


def of_table(result: Fitted, table: Table, in_x: Sequence[str] = (), legend: str = "") -> Printout:
    """`in_x` are the columns that hold values of the predictor."""
    return Printout(
        [table.to_dict()], heading(result), notes([*[legend] * bool(legend), *result.notes]), dates=_dated(result, in_x)
    )


def of_anova(fit: Fit, kind: Any) -> Printout:
    is_wald = kind != "lack-of-fit" and not isinstance(fit._estimate.covariance, Classical)
    legend = "Under these errors each statistic is Wald's F, and not a ratio of the mean squares." * is_wald
    return of_table(fit, fit.anova(kind), legend=legend)


def of_shelf_life(fit: Fit, table: Table, level: float) -> Printout:
    legend = f"shelf_life is the {fit.predictors[0]} at which the {percent(level)} bound on the mean reaches the limit."
    return of_table(fit, table, legend=legend)._replace(before=(), hidden=["batch"] * table["batch"].has_nulls())


def _dated(result: Fitted, columns: Sequence[str]) -> Sequence[str]:
    return columns if result._model.design.date else ()


def of_predictions(
    result: Fitted,
    data: Data,
    level: float,
    scale: str,
    weights: str | None,
    simultaneous: bool = False,
    unseen: str = "error",
) -> Printout:
    data = with_own_shifts(result._model.design, data)
    rows = NewRows(result._model, data, level, scale, weights, simultaneous=simultaneous, unseen=unseen)
    centre = rows.predictor.centre
    legend = f"conf is the {percent(level)} interval for the {centre}, and pred the one for a new observation."
    legend += " They hold for all the rows at once." * simultaneous
    tables = rows.tables(data.select(rows.wanted))
    return Printout(
        tables,
        heading(result),
        notes([legend, *result.notes]),
        hidden=("se_fit", "se_pred", *["extrapolated"] * bool(np.isnan(rows.predictor.extent.low).any())),
    )


def of_influence(fit: Fit, dfbetas: bool) -> Printout:
    return Printout(influence(fit._model, dfbetas, lines=True), hidden=("row", "std_residual"))


def of_inversion(result: Fitted, found: Table, level: float, sample: str | None, dilution: str | None) -> Printout:
    said = [Message(f"estimate is {result.predictors[0]}, with its {percent(level)} interval.")]
    said += [Message(f"Rows with the same {sample} are averaged; cv is in percent.")] * bool(sample)
    said += [Message(f"Results are multiplied by {dilution}, after their range is checked.")] * bool(dilution)
    if "below_loq" not in found.columns:
        lacking = "No limit of quantification is flagged: that needs a straight line, and "
        said.append(Message(lacking, Option("blank_sd"), " if it is weighted."))
    after, dates = notes([*said, *result.notes]), _dated(result, ("estimate", "conf_low", "conf_high"))
    if isinstance(result, Fit) and result._model.source and not dates:
        after += [
            Heading("The standards calculated back, with recovery in percent"),
            grid_of(result.recovery().to_dict()),
        ]
    return Printout([found.to_dict()], heading(result), after, ("std_error",), dates)


def check_rows(checks: Iterable[Check]) -> list[dict[str, Any]]:
    return [
        {name: getattr(check, name) for name in ("name", "verdict", "message", "advice", "rows")} for check in checks
    ]


def as_record(result: Fit | Fits, coefficients: Table, check: bool) -> dict[str, Any]:
    """A whole fit, for JSON."""
    content = {"formula": result.formula, "coefficients": records(coefficients.to_dict())}
    if not isinstance(result, Fit):
        return content | {"statistics": records(result.statistics().to_dict()), "notes": result.notes}
    anova = records(result.anova().to_dict()) if result.method == "ols" else []
    checks = check_rows(result.check() if check and result._model.source else [])
    return (
        dict(result.statistics().row(0, named=True))
        | content
        | {"anova": anova, "checks": checks, "notes": result.notes}
    )


def of_effects(fit: Fit, of: Names, by: Names, at: Mapping[str, Any] | None, level: float) -> Printout:
    legend = f"Each is the change in {fit._model.design.response.node.label}, averaged over the rows."
    unit = "A slope is per unit of its variable" + ", and a date's is a day" * bool(fit._model.design.date)
    printout = of_table(fit, fit.effects(of, by, at, level), legend=f"{_held(at)}{legend} {unit}.")
    return printout._replace(hidden=("statistic",))


def of_means(
    fit: Fit, of: Sequence[str], by: Names, at: Mapping[str, Any] | None, scale: Any, level: float
) -> Printout:
    legend = f"{_held(at)}Other numbers stand at their means, and the levels of other categories count equally."
    if scale == "original" and fit._model.design.response.is_transformed and fit._model.can_undo:
        legend += f" The transform is undone, so these are medians of {fit.response}."
    return of_table(fit, fit.means(of, by, at, scale, level), legend=legend)


def of_contrasts(
    fit: Fit, of: str, by: Names, at: Mapping[str, Any] | None, against: Any, adjust: Any, level: float
) -> Printout:
    method = {"family": "Tukey" if against is None else "Dunnett", "bonferroni": "Bonferroni"}.get(adjust)
    allowing = f"allow for all the comparisons, by {method}'s method" if method else "are not adjusted"
    legend = (
        f"{_held(at)}Differences in {fit._model.design.response.node.label}. The p-values and intervals {allowing}."
    )
    return of_table(fit, fit.contrasts(of, by, at, against, adjust, level), legend=legend)


def _held(at: Mapping[str, Any] | None) -> str:
    return f"At {listing([f'{name} = {value}' for name, value in at.items()])}. " if at else ""


def inputs(result: Fitted) -> list[str]:
    """The columns that a new row must have."""
    design = result._model.design
    return list(dict.fromkeys([*design.by, *design.inputs]))


def categories(fit: Fitted) -> list[str]:
    return list(Variables(fit._model.design).factors)


def centre_of(result: Fitted) -> str:
    return Predictor(result._model).centre
