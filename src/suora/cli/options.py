"""The options that several commands take."""

import inspect
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Self

from typer import Argument, BadParameter, Option

from suora.wording import listing
lazy from suora.estimators.registry import ESTIMATORS, SETTINGS, takers

Format = StrEnum("Format", ["text", "json", "csv", "markdown", "latex", "html"])
Scale = StrEnum("Scale", ["original", "model"])
Side = StrEnum("Side", {"two_sided": "two-sided", "less": "less", "greater": "greater"})

FileArgument = Annotated[
    str, Argument(metavar="FILE", help="A data file, a quoted pattern, - for standard input, or 'x=1,2,3; y=2,4,5'.")
]
FormulaArgument = Annotated[str | None, Argument(metavar="[FORMULA]", help="Such as 'y ~ x + group'.")]
NewSheet = Annotated[str | None, Option(help="The sheet of the --new workbook.")]
Level = Annotated[float, Option(help="The confidence level.")]
Sides = Annotated[Side, Option("--alternative", help="The alternative of the t tests.")]
Null = Annotated[list[str] | None, Option(metavar="TERM=VALUE", help="Test a term against this value, not 0.")]
At = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Where to predict. Repeat for more variables or rows.")
]
Held = Annotated[list[str] | None, Option("--at", metavar="NAME=VALUE", help="Hold a variable at this value.")]
Within = Annotated[list[str] | None, Option(help="Answer for each level of this category of the model.")]


class FlagGroup:
    """Options that several commands share, as the fields of a dataclass."""

    heading: ClassVar[str]

    @classmethod
    def flags(cls) -> list[inspect.Parameter]:
        return list(inspect.signature(cls, eval_str=True).parameters.values())

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        return cls(**values)


@dataclass
class ReaderFlags(FlagGroup):
    heading = "Reading the file"
    sep: Annotated[str | None, Option(help="The field separator: a character, tab or space.")] = None
    decimal: Annotated[str | None, Option(help='The decimal mark: "." or ",".')] = None
    encoding: Annotated[str | None, Option(help="The text encoding.")] = None
    header_row: Annotated[int | None, Option(help="The header's line; 0 if there is none.")] = None
    sheet: Annotated[str | None, Option(help="A workbook's sheet, by name or number.")] = None
    na: Annotated[list[str] | None, Option(help="A further mark for a missing value. May be repeated.")] = None
    dayfirst: Annotated[bool | None, Option(help="Whether 01/02/2024 is the first of February.")] = None
    read_as: Annotated[
        list[str] | None,
        Option(help="For cells with two readings: year-first, month-year, month-day, h:mm, m:ss or ratio."),
    ] = None
    as_is: Annotated[bool | None, Option("--as-is", help="Take every line after the header as a row.")] = None


@dataclass
class ModelFlags(FlagGroup):
    heading = "Fitting"
    response: Annotated[
        str | None, Option("-y", metavar="NAME", help="The response's column, in place of a formula.")
    ] = None
    predictors: Annotated[
        list[str] | None, Option("-x", metavar="NAME", help="A predictor's column. May be repeated.")
    ] = None
    weights: Annotated[str | None, Option(help="Precision weights: a column, or such as '1/x^2'.")] = None
    where: Annotated[str | None, Option(help="Use only such rows, as in 'year >= 2020'.")] = None
    exclude_lines: Annotated[str | None, Option(metavar="14,20", help="Leave out these lines of the file.")] = None
    vcov: Annotated[
        str | None, Option(help="The standard errors: classical, HC0 to HC3, HAC, CR1, CR2 or bootstrap.")
    ] = None
    lags: Annotated[int | None, Option(help="For Newey-West errors with so many lags.")] = None
    time: Annotated[str | None, Option(help="The column that puts the rows in order of time.")] = None
    panel: Annotated[str | None, Option(help="The column of the units within which lags are taken.")] = None
    draws: Annotated[int | None, Option(help="How many draws the bootstrap takes; by default 2000.")] = None
    seed: Annotated[int | None, Option(help="The seed of the bootstrap; by default 0.")] = None
    cluster: Annotated[list[str] | None, Option(help="Cluster the errors by this column. May be given twice.")] = None
    by: Annotated[list[str] | None, Option(help="One fit for each value of this column. May be repeated.")] = None
    label: Annotated[str | None, Option(help="The column that names the rows in verdicts and plots.")] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Read the files on this Dask cluster.")] = None
    estimating: dict[str, Any] = field(default_factory=dict)
    """The method and its settings, whose flags come from the estimators' own records."""

    @classmethod
    def flags(cls) -> list[inspect.Parameter]:
        flags = [*super().flags()[:-1], _flag("method", str, f"The estimator: {listing(list(ESTIMATORS), 20, 'or')}.")]
        for name, setting in SETTINGS.items():
            meaning = f"For {listing(takers(name))}: {setting.meaning}."
            flags.append(_flag(name, str if setting.is_per_row else float, meaning))
        return flags

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        own = {one.name: values.pop(one.name) for one in fields(cls)[:-1]}
        return cls(**own, estimating=values)


def _flag(name: str, kind: type, meaning: str) -> inspect.Parameter:
    annotation = Annotated[kind | None, Option(f"--{name.replace('_', '-')}", help=meaning)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


@dataclass
class OutputFlags(FlagGroup):
    heading = "Output"
    format: Annotated[Format | None, Option(help="The default is text, or what the output's extension says.")] = None
    output: Annotated[str | None, Option("-o", "--output", metavar="FILE", help="Write to this file.")] = None


def given(group: Any) -> dict[str, Any]:
    values = vars(group) | getattr(group, "estimating", {})
    return {name: value for name, value in values.items() if value not in (None, [], ()) and name != "estimating"}


def assignments(items: list[str] | None, flag: str) -> list[tuple[str, str]]:
    pairs = [item.rpartition("=") for item in items or []]
    if not all(value for _, _, value in pairs):
        raise BadParameter("Write NAME=VALUE.", param_hint=flag)
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def null_values(items: list[str] | None) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in assignments(items, "--null")}
    except ValueError:
        raise BadParameter("Write TERM=NUMBER, as in x=1.", param_hint="--null") from None


def held_values(items: list[str] | None) -> dict[str, str]:
    if len(held := dict(assignments(items, "--at"))) < len(items or ()):
        raise BadParameter("Hold each variable at one value, and run the command again for another.", param_hint="--at")
    return held
