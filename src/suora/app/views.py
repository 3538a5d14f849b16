"""What each tab of the page shows."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from suora.app.analysis import Analysis, Outcome, attempt
from suora.app.work import State
from suora.data.block import Block
from suora.data.column import as_series, kind_of, level_names
from suora.data.inputs import open_data
from suora.data.source import Wanted
from suora.data.tables import Cells
from suora.data.typed import typed_data
from suora.errors import DataError, ModelError
from suora.formula import evaluate
from suora.formula.expressions import parse_expression
from suora.inference import correlation
from suora.render.elements import Element, Grid, Heading
from suora.render.grids import grid_of
from suora.results import printouts
from suora.results.comparing import compare, table
from suora.results.fit import Fit
from suora.results.printouts import Printout
from suora.results.suggesting import spell
from suora.wording import quoted

PAGE_OF_ROWS, SHOWN_COLUMNS, MOST_COMPARED = 50, 60, 4
type Query = Mapping[str, str]
type View = Callable[[Analysis, Query], dict[str, Any]]
_PLAINLY = {
    "fit": "Prediction",
    "conf_low": "95% low",
    "conf_high": "95% high",
    "pred_low": "New row, low",
    "pred_high": "New row, high",
    "extrapolated": "Outside the data",
    "std_error": "Std. error",
    "p_value": "p",
    "adj_r2": "Adjusted R²",
    "aic": "AIC",
    "bic": "BIC",
    "loo_rmse": "Prediction error",
    "below_loq": "Too low to quantify",
    "decision_limit": "Decision limit",
    "detection_limit": "Detection limit",
    "quantification_limit": "Quantification limit",
    "ich_lod": "LOD (ICH Q2)",
    "ich_loq": "LOQ (ICH Q2)",
}


def _grid(cells: Cells, hidden: Collection[str] = (), dates: Sequence[str] = ()) -> Grid:
    return grid_of(cells, {name: _PLAINLY.get(name, name) for name in cells if name not in hidden}, dates)


def _parts(printout: Printout, with_legend: bool = True) -> list[Element]:
    """The legend is the first thing said after a table. The fit's own notes are shown with the findings."""
    grids = [_grid(cells, printout.hidden, printout.dates) for cells in printout.tables]
    return [*grids, *printout.after[:with_legend]]


def data(analysis: Analysis, query: Query) -> dict[str, Any]:
    if not (whole := analysis.table.value):
        return {"rows": None}
    pages = max(-(-whole.block.size // PAGE_OF_ROWS), 1)
    page = min(max(int(query["page"]), 1), pages) if query.get("page", "").isdecimal() else 1
    block = whole.block.take(slice((page - 1) * PAGE_OF_ROWS, min(page * PAGE_OF_ROWS, whole.block.size)))
    cells = {name: as_series(column).to_list() for name, column in list(block.columns.items())[:SHOWN_COLUMNS]}
    written = ([_as_read(value) for value in column] for column in cells.values())
    rows = list(zip(block.line_numbers.tolist(), zip(*written, strict=True), strict=True))
    return {"rows": rows, "names": list(cells), "page": page, "pages": pages, "whole": whole}


def _as_read(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _choices(analysis: Analysis, name: str) -> list[str] | None:
    fit, whole = analysis.fit.value, analysis.table.value
    assert fit is not None and whole
    labels = (*printouts.categories(fit), analysis.state.settings.get("by"))
    if name not in whole.block.columns or not (name in labels or analysis.kinds[name] in ("text", "flag")):
        return None
    levels = level_names(as_series(whole.block.columns[name]).drop_nulls().unique().sort())
    return levels.to_list() if len(levels) <= 500 else None


def _require_numbers(name: str, texts: Sequence[str]) -> None:
    """The reader's own questions would be about the file."""
    for text in texts:
        read = attempt(partial(typed_data({name: [text]}, "the form", {}).select, Wanted((name,)))).value
        if not read or read.kinds != ("number",):
            wanted = "a number such as 8.5, with no mark for thousands"
            raise DataError(f"For {name}, type {wanted}, and not {quoted(text)}.")


def predict(analysis: Analysis, query: Query) -> dict[str, Any]:
    result = analysis.fit.value
    assert result is not None
    fields = {name: (query.get(f"at:{name}", ""), _choices(analysis, name)) for name in printouts.inputs(result)}

    def answer() -> list[Element]:
        for name, (value, choices) in fields.items():
            if not choices and analysis.kinds.get(name, "number") == "number":
                _require_numbers(name, [value])
        rows = typed_data({name: [value] for name, (value, _) in fields.items()}, "the form", {})
        return _parts(printouts.of_predictions(result, rows, 0.95, "original", None), with_legend=False)

    return {
        "fields": fields,
        "centre": printouts.centre_of(result),
        "answer": attempt(answer) if fields and all(value for value, _ in fields.values()) else None,
    }


def means(analysis: Analysis, query: Query) -> dict[str, Any]:
    fit = analysis.single
    names = printouts.categories(fit)
    of = query["of"] if query.get("of") in names else next(iter(names), None)

    def answer() -> list[Element]:
        assert of
        found = _parts(printouts.of_means(fit, [of], None, None, "original", 0.95))
        differences = printouts.of_contrasts(fit, of, None, None, None, "family", 0.95)
        return [*found, Heading("Differences"), *_parts(differences._replace(hidden=("statistic", "std_error")))]

    return {"names": names, "of": of, "answer": attempt(answer) if of else None}


def _chosen_rows(block: Block, where: str | None) -> Block:
    if where is None:
        return block
    condition = parse_expression(where, list(block.columns))
    evaluate.require_sense(condition, {name: kind_of(block.columns[name]) for name in condition.variables})
    return block.take(np.flatnonzero(np.abs(evaluate.numbers(condition, block, {})) > 0))


def correlations(analysis: Analysis, query: Query) -> Cells:
    assert analysis.table.value
    numbers = [name for name, kind in analysis.kinds.items() if kind == "number"][:16]
    method = "spearman" if query.get("ranks") else "pearson"
    frame = _chosen_rows(analysis.table.value.block, analysis.state.settings.get("where")).frame()
    if numbers:
        frame = frame.select(map(frame.get_column, numbers))
    pairs, _ = correlation.correlate(open_data(frame), None, method, None, 0.95)
    return pairs


def correlate(analysis: Analysis, query: Query) -> dict[str, Any]:
    return {"answer": attempt(lambda: [_grid(correlations(analysis, query), ["statistic"])])}


def calibrate(analysis: Analysis, query: Query) -> dict[str, Any]:
    fit, readings = analysis.single, re.findall(r"[^;\s]+", query.get("readings", ""))
    if len(fit.predictors) != 1:
        raise ModelError("A calibration has one x: the known amount in each standard. Choose that alone.")

    def answer() -> list[Element]:
        _require_numbers(fit.response, readings)
        found = fit.invert(typed_data({fit.response: readings}, "the form", {}))
        return _parts(printouts.of_inversion(fit, found, 0.95, None, None))

    standards = attempt(lambda: [_grid(fit.recovery().head(200).to_dict())])
    limits = attempt(lambda: [_grid(fit.detection_limits().to_dict())])
    is_asked = readings and not standards.error
    return {
        "answer": attempt(answer) if is_asked else Outcome([], standards.error),
        "standards": standards.value,
        "limits": limits,
    }


def explain(analysis: Analysis, _: Query) -> dict[str, Any]:
    return {"answer": attempt(lambda: analysis.single.explain().parts)}


def earlier(analysis: Analysis, _: Query) -> dict[str, Any]:
    """This model and the latest others, oldest first."""
    seen: dict[str, tuple[State, Fit]] = {}
    for state in islice(analysis.state.trail(), 40):
        label = f"{state.formula} {sorted(state.settings.items())}"
        if state.formula and label not in seen and len(seen) < MOST_COMPARED:
            fit = analysis.fit.value if state is analysis.state else attempt(state.fit).value
            if isinstance(fit, Fit) and (fit.predictors or state is analysis.state):
                seen[label] = state, fit
    states, fits = [state for state, _ in seen.values()][::-1], [fit for _, fit in seen.values()][::-1]
    names = [f"({k})" for k in range(1, len(fits) + 1)]
    criteria = attempt(lambda: [_grid(compare(*fits, names=names).to_dict(), ("df_resid", "sigma", "r2", "statistic"))])
    return {"states": states, "criteria": criteria, "answer": attempt(lambda: table(*fits).parts)}


def take_away(analysis: Analysis, _: Query) -> dict[str, Any]:
    request, result = analysis.state.request(), analysis.fit.value
    paper = table(result).parts if isinstance(result, Fit) else None
    return {
        "paper": paper,
        "python": f"import suora\n\nfit = {request.as_command()}\nprint(fit)",
        "command": spell(request, {"formula": request.formula}),
    }


class Tab(NamedTuple):
    title: str
    view: View
    needs_fit: bool = True


TABS = {
    "findings": Tab("Findings", lambda *_: {}),
    "data": Tab("Data", data, False),
    "predict": Tab("Predict", predict),
    "means": Tab("Compare means", means),
    "correlate": Tab("Correlations", correlate, False),
    "calibrate": Tab("Calibrate", calibrate),
    "explain": Tab("Worked solution", explain),
    "earlier": Tab("Earlier models", earlier),
    "take": Tab("Take away", take_away),
}
