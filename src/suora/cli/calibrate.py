"""The commands for when x is the unknown."""

from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, cast

from typer import Argument, BadParameter, Option

from suora.cli.app import command
from suora.cli.options import FormulaArgument, Level, ModelFlags, NewSheet, OutputFlags, ReaderFlags
lazy from suora.cli.loading import fit_any, fit_one, open_new
lazy from suora.cli.writing import Writer
lazy from suora.formula.tokens import match_column
lazy from suora.results.printouts import of_inversion, of_shelf_life, of_table
lazy from suora.results.shelf import shelf_life_of

Standards = Annotated[str, Argument(metavar="FILE", help="A data file, or a saved model.")]
BlankSd = Annotated[
    float | None, Option(help="The standard deviation of blanks, which a weighted fit needs for its limits.")
]
Interval = StrEnum("Interval", ["inversion", "wald"])
Of = StrEnum("Of", ["observation", "mean"])


@command(
    "standards.csv 'signal ~ conc' --reading 0.42",
    "standards.csv --weights '1/conc^2' --new samples.csv",
)
def invert(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    reading: Annotated[list[float] | None, Option(help="A reading of y. May be repeated.")] = None,
    new: Annotated[str | None, Option(metavar="FILE", help="A file of samples, with the response's column.")] = None,
    new_sheet: NewSheet = None,
    sample: Annotated[
        str | None, Option(help="Its column whose equal values are replicates; by default 'sample'.")
    ] = None,
    factor: Annotated[str | None, Option(help="Its column of dilutions, or one number; by default 'dilution'.")] = None,
    replicates: Annotated[int, Option(help="How many readings each value is the mean of.")] = 1,
    interval: Annotated[Interval, Option(help="How the interval is found.")] = Interval.inversion,
    level: Level = 0.95,
    blank_sd: BlankSd = None,
) -> None:
    """Find the x behind readings of y, as in a calibration."""
    if bool(reading) == bool(new):
        raise BadParameter("Give either --reading VALUE or --new FILE.")

    writer = Writer(writing, file, new)
    fit = fit_any(file, formula, modelling, reader)
    data = open_new(new, new_sheet, file, reader) if new else None
    sample = sample or match_column("sample", data.names if data else ())
    factor = factor or match_column("dilution", data.names if data else ())
    dilution: str | float | None = factor
    with suppress(ValueError):
        dilution = float(factor or "")
    readings = data or {fit.response: reading}
    found = fit.invert(
        readings,
        level,
        replicates=replicates,
        interval=cast("Any", interval.value),
        sample=sample,
        factor=dilution,
        blank_sd=blank_sd,
    )
    writer.table(of_inversion(fit, found, level, sample, factor))


@command("process.csv 'yield ~ temp' --low 80 --high 90")
def control(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    low: Annotated[float | None, Option(help="The lower limit of y.")] = None,
    high: Annotated[float | None, Option(help="The upper limit of y.")] = None,
    of: Annotated[Of, Option(help="What must stay within the limits.")] = Of.observation,
    level: Level = 0.95,
) -> None:
    """Find the x that keeps y within limits. For a shelf life, use shelf-life."""
    writer = Writer(writing, file)
    fit = fit_one(file, formula, modelling, reader)
    found = fit.control(low, high, level, cast("Any", of.value))
    writer.table(of_table(fit, found, in_x=("x_low", "x_high")))


@command("standards.csv 'signal ~ conc' --alpha 0.01")
def limits(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    alpha: Annotated[float, Option(help="The risk of a false detection, and of a missed one.")] = 0.05,
    k: Annotated[float, Option("--k", help="Quantification needs a relative uncertainty of 1/k.")] = 3,
    blank_sd: BlankSd = None,
) -> None:
    """Give the limits of detection and quantification."""
    writer = Writer(writing, file)
    fit = fit_any(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.detection_limits(alpha, k, blank_sd)))


@command("stability.csv 'assay ~ month' --batch lot --low 95")
def shelf_life(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    batch: Annotated[str | None, Option(help="The column that names the batches.")] = None,
    low: Annotated[float | None, Option(help="The lower limit of y.")] = None,
    high: Annotated[float | None, Option(help="The upper limit of y.")] = None,
    level: Level = 0.95,
) -> None:
    """Give the shelf life by ICH Q1E."""
    writer = Writer(writing, file)
    fit = fit_one(file, formula, modelling, reader)
    table = shelf_life_of(fit, batch, low, high, level)
    writer.table(of_shelf_life(fit, table, level))


@command("spiked.csv 'signal ~ added'")
def standard_addition(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    level: Level = 0.95,
) -> None:
    """Find the amount in a sample by standard addition."""
    writer = Writer(writing, file)
    fit = fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.standard_addition(level)))


@command("methods.csv 'new ~ old' --method deming --at 5 --at 10")
def bias(
    file: Standards,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    at: Annotated[list[float] | None, Option(help="A decision level of x. May be repeated.")] = None,
    level: Level = 0.95,
) -> None:
    """Give the bias of one method of measurement against another."""
    if not at:
        raise BadParameter("Give the decision levels, as in --at 5.")
    writer = Writer(writing, file)
    fit = fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.bias(at, level)))
