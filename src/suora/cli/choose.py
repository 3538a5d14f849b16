"""The commands that choose between models."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from suora.cli.app import command
from suora.cli.options import (
    FileArgument,
    FormulaArgument,
    Level,
    ModelFlags,
    NewSheet,
    OutputFlags,
    ReaderFlags,
)
lazy from suora.cli.loading import fit_one, open_file, open_new
lazy from suora.cli.writing import Writer
lazy from suora.results import comparing
lazy from suora.results.printouts import Printout, of_table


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


@command("houses.csv 'price ~ area + rooms + district' --keep area")
def subsets(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    keep: Annotated[list[str] | None, Option(help="A term that every model has. May be repeated.")] = None,
    best: Annotated[int, Option(help="How many models of each size to show.")] = 1,
) -> None:
    """Find the best model for each number of terms."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.subsets(keep or (), best))._replace(before=(), hidden=("r2",)))


@command("houses.csv 'price ~ area' --folds street", "model.json --new later.csv")
def validate(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    new: Annotated[str | None, Option(metavar="FILE", help="Judge on these rows, in place of folds.")] = None,
    new_sheet: NewSheet = None,
    folds: Annotated[str, Option(help="How many, or the column that gives them.")] = "10",
    fold_seed: Annotated[int, Option(help="The seed by which rows are dealt to folds.")] = 0,
    level: Level = 0.95,
) -> None:
    """Measure the errors of prediction on rows that were not fitted."""
    writer, fit = Writer(writing, file, new), fit_one(file, formula, modelling, reader)
    rows = open_new(new, new_sheet, file, reader) if new else None
    found = fit.validate(rows, int(folds) if folds.isdecimal() else folds, fold_seed, level)
    writer.table(of_table(fit, found, legend="coverage is the share of the rows within their prediction intervals."))


@command("houses.csv 'price ~ log(area) + district'")
def boxcox(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    level: Level = 0.95,
) -> None:
    """Find the power of y that fits best."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.boxcox(level), legend="power is the nearest simple one; 0 is the logarithm."))
