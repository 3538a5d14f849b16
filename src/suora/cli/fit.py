"""The commands that describe, fit and predict."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from suora.cli.app import command
from suora.cli.options import (
    At,
    FileArgument,
    FormulaArgument,
    Level,
    ModelFlags,
    NewSheet,
    Null,
    OutputFlags,
    ReaderFlags,
    Scale,
    Side,
    Sides,
    null_values,
)
from suora.cli.telling import owe, shown
lazy import suora
lazy from suora.cli.loading import fit_any, open_file, open_new, rows_at
lazy from suora.cli.writing import Writer, guard
lazy from suora.diagnostics.points import sampled_columns
lazy from suora.inference import correlation
lazy from suora.inference.description import describe_data
lazy from suora.render.description import description
lazy from suora.render.export import to_json
lazy from suora.render.plots import canvas, correlations, figures
lazy from suora.results.fit import Fit
lazy from suora.results.groups import Fits
lazy from suora.results.printouts import Printout, as_record, of_predictions

Correlation = StrEnum("Correlation", ["pearson", "spearman"])
Unseen = StrEnum("Unseen", ["error", "nan"])


@command(
    "health.csv 'bmi ~ steps'",
    "flow.xlsx -y 'Flow (ml/h)' -x Temp --plot fit.png",
    "houses.csv 'log(price) ~ area' --by district",
)
def fit(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    level: Level = 0.95,
    alternative: Sides = Side.two_sided,
    null: Null = None,
    check: Annotated[bool, Option(help="End with the verdicts on the assumptions.")] = True,
    save: Annotated[str | None, Option(metavar="FILE", help="Save the model as JSON.")] = None,
    plot: Annotated[str | None, Option(metavar="FILE", help="Save the plot as PNG, SVG or PDF.")] = None,
) -> None:
    """Fit a model: estimates, tests, intervals, ANOVA and verdicts."""
    writer = Writer(writing, file)
    guard([save, plot, writer.path], [file])
    result = fit_any(file, formula, modelling, reader)
    if save:
        if not isinstance(result, Fit):
            raise BadParameter("Fits by group cannot be saved. Choose a group with --where.", param_hint="--save")
        result.save(save)
    if plot:
        canvas.save(result.plot(level=level), plot)
    _write_fit(writer, result, level, alternative.value, null_values(null), check)


@command("health.csv 'bmi ~ steps' --at steps=6 --at steps=9", "model.json --new rows.csv -o predictions.csv")
def predict(
    file: Annotated[str, Argument(metavar="FILE", help="A data file, or a saved model.")],
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    at: At = None,
    new: Annotated[str | None, Option(metavar="FILE", help="A file of rows to predict.")] = None,
    new_sheet: NewSheet = None,
    level: Level = 0.95,
    scale: Annotated[Scale, Option(help="Whether a transform of the response is undone.")] = Scale.original,
    new_weights: Annotated[str | None, Option(help="The weights of the new rows, if not those of the fit.")] = None,
    simultaneous: Annotated[
        bool, Option("--simultaneous", help="Make the intervals hold for all rows at once.")
    ] = False,
    unseen: Annotated[Unseen, Option(help="What a level that was not fitted gives.")] = Unseen.error,
) -> None:
    """Predict, with intervals for the mean and for a new observation."""
    if bool(at) == bool(new):
        raise BadParameter("Give either --at NAME=VALUE or --new FILE.")

    writer = Writer(writing, file, new)
    result = fit_any(file, formula, modelling, reader)
    data = open_new(new, new_sheet, file, reader) if new else rows_at(at, result, reader)
    writer.table(of_predictions(result, data, level, scale.value, new_weights, simultaneous, unseen.value))


@command("houses.csv", "houses.csv --plot pairs.png")
def describe(
    file: FileArgument,
    reader: ReaderFlags,
    writing: OutputFlags,
    plot: Annotated[str | None, Option(metavar="FILE", help="Save a scatter matrix as PNG, SVG or PDF.")] = None,
) -> None:
    """Show each column, and how it was read."""
    writer = Writer(writing, file)
    guard([plot, writer.path], [file])
    cells, source = describe_data(open_file(file, reader))
    notes = [*source.notes, *(doubt.question for doubt in source.doubts)]
    owe(lambda: notes)
    if plot:
        canvas.save(figures.scatter_matrix(sampled_columns(source)), plot)
    if writer.is_for_programs:
        writer.table(Printout([cells]))
    else:
        writer.document(description(cells, notes))


@command("--n 30 --mean-x 5 --mean-y 20 --sd-x 2 --sd-y 4 --r 0.5 -x dose -y gain --explain --at dose=6")
def from_summary(
    writing: OutputFlags,
    n: Annotated[int, Option("--n", help="The number of rows.")],
    mean_x: Annotated[float, Option(help="The mean of x.")],
    mean_y: Annotated[float, Option(help="The mean of y.")],
    sd_x: Annotated[float, Option(help="The standard deviation of x.")],
    sd_y: Annotated[float, Option(help="The standard deviation of y.")],
    r: Annotated[float | None, Option("--r", help="Their correlation.")] = None,
    cov: Annotated[float | None, Option(help="Their covariance, in place of --r.")] = None,
    x: Annotated[str, Option("-x", metavar="NAME", help="What to call x.")] = "x",
    y: Annotated[str, Option("-y", metavar="NAME", help="What to call y.")] = "y",
    level: Level = 0.95,
    alternative: Sides = Side.two_sided,
    null: Null = None,
    at: At = None,
    explain: Annotated[bool, Option("--explain", help="Show the worked solution.")] = False,
    table: Annotated[bool, Option("--table", help="In it, also use the t* of a printed table.")] = False,
) -> None:
    """Fit a line to the means, deviations and correlation of an exercise."""
    writer = Writer(writing)
    line = suora.from_summary(n=n, mean_x=mean_x, mean_y=mean_y, sd_x=sd_x, sd_y=sd_y, r=r, cov=cov, x=x, y=y)
    new = rows_at(at, line, ReaderFlags()) if at else None
    nulls = null_values(null)
    if explain:
        writer.document(line.explain(new, level, alternative.value, nulls, table=table).parts)
    elif new:
        writer.table(of_predictions(line, new, level, "original", None))
    else:
        _write_fit(writer, line, level, alternative.value, nulls, check=False)


def _write_fit(
    writer: Writer, result: Fit | Fits, level: float, alternative: Any, null: dict[str, float], check: bool
) -> None:
    if writer.format == "csv":
        writer.table(Printout([result.coefficients(level, alternative, null).to_dict()]))
    elif writer.format == "json":
        shown(result.notes)
        writer.write([to_json(as_record(result, result.coefficients(level, alternative, null), check))])
    else:
        writer.document(result.summary(level, alternative, null, check).parts)


@command("houses.csv", "houses.csv price area --given rooms --method spearman", "houses.csv --matrix --plot r.png")
def correlate(
    file: FileArgument,
    reader: ReaderFlags,
    writing: OutputFlags,
    columns: Annotated[list[str] | None, Argument(metavar="[COLUMN]...", help="By default, all numbers.")] = None,
    method: Annotated[Correlation, Option(help="Of the values, or of their ranks.")] = Correlation.pearson,
    given: Annotated[list[str] | None, Option(help="Hold this column fixed. May be repeated.")] = None,
    level: Level = 0.95,
    matrix: Annotated[bool, Option("--matrix", help="Show the correlations alone, as a square.")] = False,
    plot: Annotated[str | None, Option(metavar="FILE", help="Save the matrix as PNG, SVG or PDF.")] = None,
) -> None:
    """Test the correlation of each pair of columns."""
    writer = Writer(writing, file)
    guard([plot, writer.path], [file])
    pairs, source = correlation.correlate(open_file(file, reader), columns or None, method.value, given, level)
    owe(lambda: source.notes)
    if plot:
        canvas.save(correlations.correlation_matrix(*correlation.square(pairs)), plot)
    if matrix and not writer.is_for_programs:
        pairs = pairs | {"r": pairs["r"].round(3)}
    writer.table(Printout([correlation.as_matrix(pairs) if matrix else pairs]))
