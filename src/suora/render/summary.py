"""A fit as a person reads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from suora.data.tables import Cells
from suora.diagnostics.verdicts import NAMES, Check
from suora.errors import counted
from suora.inference import statistics
from suora.inference.anova import anova
from suora.inference.coefficients import coefficient_table
from suora.model.model import Model
from suora.render.document import Finding, Grid, Heading, Part, Text
from suora.render.grids import grid_of
from suora.render.sentences import equation, findings
from suora.wording import brief, figure, percent

MOST_ROWS = 40
TITLES = {name: name.capitalize() for name in NAMES} | {"constant_variance": "Equal spread"}
UNSEEN = (
    "Residuals cannot show whether the predictors are measured without error, which flattens a slope if not "
    '(see method="deming"), nor whether the relation is one of cause.'
)


def summary(model: Model, level: float, alternative: str, null: Mapping[str, float] | None) -> list[Part]:
    parts: list[Part] = [Text(equation(model), "strong"), coefficient_grid(model, level, alternative, null)]
    if not model.method:
        parts.append(anova_grid(model))
    parts.append(Text(overview(model)))
    if sentences := findings(model, level):
        parts.append(Text(" ".join(sentences)))
    is_wald = model.errors is not None and not model.method
    wald = [f"F is a Wald test under those errors, with {model.df:,} denominator df."] if is_wald else []
    return parts + notes([*_tests_note(alternative, null), *method_notes(model), *wald, *model.notes])


def notes(sentences: Sequence[str]) -> list[Part]:
    return [Text(sentence, "note") for sentence in sentences]


def coefficient_grid(
    model: Model, level: float = 0.95, alternative: str = "two-sided", null: Mapping[str, float] | None = None
) -> Grid:
    grid = grid_of(coefficient_table(model, level, alternative, null), _headings(level))
    rows = [(row[0], row[1] or "aliased", *row[2:]) for row in grid.rows]
    if len(rows) > MOST_ROWS:
        rows[MOST_ROWS - 1 :] = [(f"… {len(rows) - MOST_ROWS + 1} more", *[""] * 6)]
    return grid._replace(rows=rows)


def _headings(level: float) -> dict[str, str]:
    headings = {"term": "Term", "estimate": "Estimate", "std_error": "Std. error", "statistic": "t", "p_value": "p"}
    return headings | {"conf_low": f"{percent(level)} low", "conf_high": f"{percent(level)} high"}


def group_tables(estimates: Cells, fits: Cells, keys: int, level: float) -> list[Part]:
    named = {name: name for name in list(estimates)[:keys]}
    own = {"n": "n", "r2": "R²", "sigma": "Residual SD"} | ({"note": "Note"} if any(fits["note"]) else {})
    headings = {name: heading for name, heading in _headings(level).items() if name != "statistic"}
    return [grid_of(estimates, named | headings), grid_of(fits, {name: name for name in list(fits)[:keys]} | own)]


def anova_grid(model: Model, kind: str = "overall") -> Grid:
    headings = {
        "source": "Source",
        "df": "df",
        "sum_sq": "Sum of squares",
        "mean_sq": "Mean square",
        "statistic": "F",
        "p_value": "p",
    }
    return grid_of(anova(model, kind), headings)


def r2_text(value: float) -> str:
    """Never rounded up to 1."""
    digits = next((k for k in range(3, 12) if round(value, k - 1) < 1 or not value < 1), 3)
    return f"{value:.{digits}f}" if value == value else "undefined"


def overview(model: Model) -> str:
    figures = [f"n = {model.solution.n:,}"]
    if not model.method:
        figures.append(f"R² = {r2_text(statistics.r2(model))}{'' if model.intercept else ' (uncentred)'}")
        figures.append(f"adjusted R² = {r2_text(statistics.adj_r2(model))}")
    if model.sigma == model.sigma:
        figures.append(f"{'robust scale' if model.method else 'residual SD'} = {figure(model.sigma)}")
    return ", ".join(figures)


def method_notes(model: Model) -> list[str]:
    weights = model.design.plan.spec.weights
    found = [f"{model.method.label}."] if model.method else []
    if model.design.is_weighted:
        found.append(
            f"Weighted by {weights.label if weights else 'the weights given'}; the residual SD is that of weight 1."
        )
    return [*found, f"Standard errors: {model.errors.label}."] if model.errors else found


def _tests_note(alternative: str, null: Mapping[str, float] | None) -> list[str]:
    found = [f"The test of {term} is against {brief(value)}." for term, value in (null or {}).items()]
    return (
        found
        if alternative == "two-sided"
        else [*found, f"p-values are one-sided ({alternative}); intervals are two-sided."]
    )


def finding(check: Check) -> Finding:
    advice, _, command = check.advice.partition("Try: ")
    return Finding(check.verdict, TITLES[check.name], check.message, advice.strip(), command)


def brief_verdicts(checks: Sequence[Check]) -> list[Part]:
    """The problems, or one line if there is none."""
    if problems := [check for check in checks if check.verdict == "problem"]:
        return list(map(finding, problems))
    passed = [check for check in checks if check.verdict == "ok" and check.name != "collinearity"]
    if not passed:
        return [Finding("not applicable", "", f"Assumptions not checked. {checks[0].message}")]
    count = sum(check.verdict == "ok" for check in checks)
    return [Finding("ok", "", f"No problem found in {counted(count, 'check')} of the assumptions.")]


def full_verdicts(checks: Sequence[Check]) -> list[Part]:
    problems = [check for check in checks if check.verdict == "problem"]
    others = sorted(
        (check for check in checks if check.verdict != "problem"), key=lambda check: NAMES.index(check.name)
    )
    return [*map(finding, problems + others), Text(UNSEEN, "note")]


def description(cells: Cells, about: Sequence[str]) -> list[Part]:
    """Numbers, dates and text each have their own things to show."""
    shown = {
        ("number",): ("mean", "sd", "min", "q1", "median", "q3", "max"),
        ("date",): ("min", "median", "max"),
        ("text", "flag", "other"): ("type", "levels"),
    }
    parts: list[Part] = []
    for kinds, columns in shown.items():
        if rows := [k for k, kind in enumerate(cells["type"]) if kind in kinds]:
            table = {name: [cells[name][k] for k in rows] for name in ("variable", "n", "missing", *columns)}
            parts.append(grid_of(table, dates=columns if kinds == ("date",) else ()))
    remarks = zip(cells["variable"], cells["read_as"], strict=True)
    return parts + notes([*about, *(f"{name}: {remark.rstrip('.')}." for name, remark in remarks if remark)])


def calibration_notes(
    model: Model, columns: Sequence[str], level: float, sample: str | None, factor: str | None, standards: Cells | None
) -> list[Part]:
    said = [f"estimate is {model.design.plan.spec.predictors[0]}, with its {percent(level)} interval."]
    said += [f"Rows with the same {sample} are averaged; cv is in percent."] * bool(sample)
    said += [f"Results are multiplied by {factor}, after their range is checked."] * bool(factor)
    if "below_loq" not in columns:
        said.append(
            "No limit of quantification is flagged: that needs a straight line, and --blank-sd if it is weighted."
        )
    back: list[Part] = (
        [Heading("The standards calculated back, with recovery in percent"), grid_of(standards)] if standards else []
    )
    return [*notes([*said, *model.notes]), *back]
