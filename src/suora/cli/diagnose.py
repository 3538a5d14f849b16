"""The commands that judge and show a model."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast, get_args

from typer import BadParameter, Exit, Option
lazy from typer import echo

from suora.arguments import PlotKind
from suora.cli.app import command
from suora.cli.options import (
    At,
    FileArgument,
    FormulaArgument,
    Held,
    Level,
    ModelFlags,
    Null,
    OutputFlags,
    ReaderFlags,
    Scale,
    Side,
    Sides,
    held_values,
    null_values,
)
from suora.cli.telling import shown
lazy from suora.cli.loading import fit_any, fit_one, rows_at
lazy from suora.cli.writing import Writer, guard
lazy from suora.data.tables import from_rows
lazy from suora.render.grids import grid_of
lazy from suora.render.plots import canvas
lazy from suora.render.text import harmless
lazy from suora.results.fit import Fit
lazy from suora.results.printouts import Printout, check_rows, heading, of_influence

PlotChoice = StrEnum("PlotChoice", list(get_args(PlotKind.__value__)))  # type: ignore[misc]
_FIT = PlotChoice("fit")


@command("cars.csv 'mpg ~ mph'", "cars.csv 'mpg ~ log(mph)' --strict --tests")
def check(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    strict: Annotated[bool, Option("--strict", help="Exit with status 3 if there is a problem.")] = False,
    tests: Annotated[
        bool, Option("--tests", help="Add the classical tests and the best repairs; in JSON or CSV, only the tests.")
    ] = False,
) -> None:
    """Judge the assumptions, and say what to do about any that fails."""
    writer = Writer(writing, file)
    fit = (fit_one if tests else fit_any)(file, formula, modelling, reader)
    checks = fit.check()
    classical = fit.tests().to_dict() if isinstance(fit, Fit) and tests else None
    if writer.is_for_programs:
        rows = [
            row | {"rows": " ".join(map(str, row["rows"])) if writer.format == "csv" else list(row["rows"])}
            for row in check_rows(checks)
        ]
        writer.table(Printout([classical or from_rows(rows)]))
    else:
        tables = [classical, checks.repairs().to_dict()] if classical else []
        writer.document([*heading(fit), *checks.parts, *(grid for grid in map(grid_of, tables) if grid.rows)])
    if strict and checks.problems:
        raise Exit(3)


@command("houses.csv 'price ~ area' -o influence.csv")
def influence(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    dfbetas: Annotated[bool, Option("--dfbetas", help="Add each row's effect on each coefficient.")] = False,
) -> None:
    """List each row's residual, leverage and Cook's distance."""
    writer = Writer(writing, file)
    writer.table(of_influence(fit_one(file, formula, modelling, reader), dfbetas))


@command("health.csv 'bmi ~ steps' -o fit.png", "houses.csv 'price ~ area' --kind diagnostics -o panel.pdf")
def plot(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    formula: FormulaArgument = None,
    kind: Annotated[PlotChoice, Option(help="Which plot.")] = _FIT,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="A PNG, SVG or PDF; named after the data by default.")
    ] = None,
    level: Level = 0.95,
    residuals: Annotated[bool, Option("--residuals", help="Draw the residuals as segments.")] = False,
    scale: Annotated[Scale | None, Option(help="model leaves transforms as they are.")] = None,
    of: Annotated[str | None, Option(help="The variable across an effect plot.")] = None,
    within: Annotated[str | None, Option(help="The variable that has a line for each value there.")] = None,
    at: Held = None,
    terms: Annotated[list[str] | None, Option(help="A term to show among coefficients. May be repeated.")] = None,
) -> None:
    """Save a plot of the fit or of its residuals."""
    path = output or _unused_name(file, f"-{kind.value}", ".png")
    guard([path], [file])
    result = fit_any(file, formula, modelling, reader)
    if not isinstance(result, Fit) and kind != _FIT:
        raise BadParameter("Groups have only the plot of the fit. Choose one with --where.", param_hint="--kind")
    look: Any = {"residuals": residuals, "scale": scale and scale.value, "of": of, "by": within, "terms": terms or None}
    look["at"] = held_values(at) or None
    figure = (
        result.plot(cast("Any", kind.value), level=level, **look) if isinstance(result, Fit) else result.plot(level)
    )
    canvas.save(figure, path)
    _announce(path)


@command("houses.csv 'log(price) ~ area + district' -o report.html")
def report(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    formula: FormulaArgument = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Named after the data by default.")
    ] = None,
    level: Level = 0.95,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
) -> None:
    """Write one HTML file with the finding, plots and verdicts."""
    path = output or _unused_name(file, "-report", ".html")
    guard([path], [file])
    result = fit_any(file, formula, modelling, reader)
    result.report(path, level=level, title=title)
    shown(result.notes)
    _announce(path)


@command("health.csv 'bmi ~ steps' --at steps=9 --table", "health.csv 'bmi ~ steps' --alternative less -o solution.tex")
def explain(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    at: At = None,
    level: Level = 0.95,
    alternative: Sides = Side.two_sided,
    null: Null = None,
    digits: Annotated[int, Option(help="Significant digits.")] = 4,
    table: Annotated[bool, Option("--table", help="Also use the t* of a printed table.")] = False,
) -> None:
    """Show the worked solution, step by step."""
    writer = Writer(writing, file)
    if writer.is_for_programs:
        raise BadParameter("The worked solution comes as text, markdown, latex or html.", param_hint="--format")
    fit = fit_one(file, formula, modelling, reader)
    rows = rows_at(at, fit, reader) if at else None
    solution = fit.explain(rows, level, alternative.value, null_values(null), digits, table)
    writer.document(solution.parts)


def _unused_name(file: str, suffix: str, extension: str) -> str:
    """A name that nobody chose must not replace anything."""
    stem = "suora" if file == "-" or "*" in file else Path(file).name.partition(".")[0]
    names = (f"{stem}{suffix}{f'-{k}' if k > 1 else ''}{extension}" for k in range(1, 10**6))
    return next(name for name in names if not Path(name).exists())


def _announce(path: str) -> None:
    echo(f"Wrote {harmless(path)}", err=True)
