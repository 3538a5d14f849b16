"""The commands that fit, predict, describe and compare."""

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
    Side,
    Sides,
    null_values,
)
from suora.cli.telling import owe, shown

Scale = StrEnum("Scale", ["original", "model"])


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
    from suora.cli.loading import fit_any
    from suora.cli.writing import Writer, guard
    from suora.render.export import to_json
    from suora.results.fit import Fit
    from suora.results.printouts import Printout, as_record

    writer = Writer(writing, file)
    guard([save, plot, writer.path], [file])
    result = fit_any(file, formula, modelling, reader)
    if save:
        if not isinstance(result, Fit):
            raise BadParameter("Fits by group cannot be saved. Choose a group with --where.", param_hint="--save")
        result.save(save)
    if plot:
        from suora.render.plots import canvas

        canvas.save(result.plot(level=level), plot)
    testing: Any = (level, alternative.value, null_values(null))
    if writer.format == "csv":
        writer.table(Printout([result.coefficients(*testing).to_dict()]))
    elif writer.format == "json":
        shown(result.notes)
        writer.write([to_json(as_record(result, result.coefficients(*testing), check))])
    else:
        writer.document(result.summary(level, testing[1], testing[2], check).parts)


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
) -> None:
    """Predict, with intervals for the mean and for a new observation."""
    if bool(at) == bool(new):
        raise BadParameter("Give either --at NAME=VALUE or --new FILE.")
    from suora.cli.loading import fit_any, open_new, rows_at
    from suora.cli.writing import Writer
    from suora.results.printouts import of_predictions

    writer = Writer(writing, file, new)
    result = fit_any(file, formula, modelling, reader)
    data = open_new(new, new_sheet, file, reader) if new else rows_at(at, result, reader)
    writer.table(of_predictions(result, data, level, scale.value, new_weights))


@command("houses.csv", "houses.csv --plot pairs.png")
def describe(
    file: FileArgument,
    reader: ReaderFlags,
    writing: OutputFlags,
    plot: Annotated[str | None, Option(metavar="FILE", help="Save a scatter matrix as PNG, SVG or PDF.")] = None,
) -> None:
    """Show each column, and how it was read."""
    from suora.cli.loading import open_file
    from suora.cli.writing import Writer, guard
    from suora.inference.description import describe_data
    from suora.render.description import description
    from suora.results.printouts import Printout

    writer = Writer(writing, file)
    guard([plot, writer.path], [file])
    cells, source = describe_data(open_file(file, reader))
    notes = [*source.notes, *(doubt.question for doubt in source.doubts)]
    owe(lambda: notes)
    if plot:
        from suora.diagnostics.points import sampled_columns
        from suora.render.plots import canvas, figures

        canvas.save(figures.scatter_matrix(sampled_columns(source)), plot)
    if writer.is_for_programs:
        writer.table(Printout([cells]))
    else:
        writer.document(description(cells, notes))


@command(
    "cars.csv 'mpg ~ mph' 'mpg ~ mph + mph^2' 'mpg ~ log(mph)'",
    "houses.csv 'price ~ area' 'price ~ rooms' --table -o table.tex",
)
def compare(
    file: FileArgument,
    formulas: Annotated[list[str], Argument(metavar="FORMULA...", help="The models.")],
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    common_rows: Annotated[bool, Option("--common-rows", help="Fit all to the rows that every one can use.")] = False,
    table: Annotated[bool, Option("--table", help="Show a paper's table of coefficients instead.")] = False,
) -> None:
    """Set models side by side, with the F test of nested ones."""
    from suora.cli.loading import fit_one, open_file
    from suora.cli.writing import Writer
    from suora.results import comparing
    from suora.results.printouts import Printout

    writer = Writer(writing, file)
    if table and writer.is_for_programs:
        raise BadParameter("A paper's table comes as text, markdown or latex.", param_hint="--format")
    data = open_file(file, reader, modelling.scheduler, " ".join(formulas))
    fits = [fit_one(file, formula, modelling, reader, data) for formula in formulas]
    if table:
        writer.document(comparing.table(*fits).parts)
    else:
        writer.table(
            Printout([comparing.compare(*fits, common_rows=common_rows).to_dict()], hidden=("df_resid", "sigma", "r2"))
        )
