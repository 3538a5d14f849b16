"""The commands that ask what a model says."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from suora.cli.app import command
from suora.cli.options import (
    FileArgument,
    FormulaArgument,
    Held,
    Level,
    ModelFlags,
    OutputFlags,
    ReaderFlags,
    Scale,
    Within,
    held_values,
)
lazy from suora.cli.loading import fit_one
lazy from suora.cli.writing import Writer
lazy from suora.results.printouts import of_anova, of_contrasts, of_effects, of_means, of_table

Sums = StrEnum("Sums", ["overall", "sequential", "marginal", "type3", "lack-of-fit"])
Adjustment = StrEnum("Adjustment", ["family", "bonferroni", "none"])


@command("houses.csv 'log(price) ~ area * district' --of area --within district")
def effects(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    of: Annotated[list[str] | None, Option(help="A variable; by default all. May be repeated.")] = None,
    within: Within = None,
    at: Held = None,
    level: Level = 0.95,
) -> None:
    """Give the change in y per unit of each variable, through all its terms."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_effects(fit, of, within, held_values(at), level))


@command("houses.csv 'log(price) ~ area * district' --of district --at area=100")
def means(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    *,
    of: Annotated[list[str], Option(help="The category. May be repeated.")],
    within: Within = None,
    at: Held = None,
    scale: Annotated[Scale, Option(help="Whether a transform of the response is undone.")] = Scale.original,
    level: Level = 0.95,
) -> None:
    """Give the adjusted mean of each level of a category."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_means(fit, of, within, held_values(at), scale.value, level))


@command(
    "houses.csv 'log(price) ~ area * district' --of district",
    "houses.csv 'log(price) ~ area * district' --of district --against east",
)
def contrasts(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    *,
    of: Annotated[str, Option(help="The category.")],
    within: Within = None,
    at: Held = None,
    against: Annotated[str | None, Option(metavar="LEVEL", help="Compare each level with this one only.")] = None,
    adjust: Annotated[
        Adjustment, Option(help="family is Tukey's method, or Dunnett's with --against.")
    ] = Adjustment.family,
    level: Level = 0.95,
) -> None:
    """Compare the levels of a category, pair by pair."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_contrasts(fit, of, within, held_values(at), against, adjust.value, level))


@command("houses.csv 'log(price) ~ area * district'", "standards.csv --kind lack-of-fit")
def anova(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    kind: Annotated[Sums, Option(help="marginal is type II, and sequential type I.")] = Sums.marginal,
) -> None:
    """Test each term by the analysis of variance."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_anova(fit, kind.value))


@command("houses.csv 'price ~ area + district' --test 'district[east] = district[north]'")
def hypothesis(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
    *,
    test: Annotated[list[str], Option(metavar="CONSTRAINT", help="Such as 'x = 2*z'. Several are tested together.")],
    level: Level = 0.95,
) -> None:
    """Test constraints on the coefficients, or estimate a function of them."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.hypothesis(*test, level=level)))


@command("wages.csv 'log(wage) ~ experience | school ~ distance'")
def first_stage(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
) -> None:
    """Test how strong the instruments are."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.first_stage()))


@command("stores.csv 'log(sales) ~ treated:after | store + month' -o effects.csv")
def absorbed(
    file: FileArgument,
    modelling: ModelFlags,
    reader: ReaderFlags,
    writing: OutputFlags,
    formula: FormulaArgument = None,
) -> None:
    """List the effect of each absorbed level."""
    writer, fit = Writer(writing, file), fit_one(file, formula, modelling, reader)
    writer.table(of_table(fit, fit.absorbed()))
