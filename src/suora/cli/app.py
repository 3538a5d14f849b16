"""The program, and how its commands share groups of options."""

import inspect
import os
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any, get_args

import typer

import suora
from suora.cli import startup
from suora.cli.help import Grouped, Sectioned
from suora.cli.options import FlagGroup
from suora.cli.telling import settling_up
lazy from suora.cli.progress import watching

type Command = Callable[..., None]
_COMMANDS: dict[Command, tuple[str, ...]] = {}
"""Each with its examples."""
_JOBS = {
    "page": "Without typing",
    "fit": "Fit and predict",
    "answer": "Ask what a model says",
    "choose": "Choose a model",
    "diagnose": "Judge and show a model",
    "calibrate": "In the laboratory",
}
"""The heading of each module's commands."""


def command(*examples: str) -> Callable[[Command], Command]:
    """Register a command. A parameter that is a `FlagGroup` stands for the options that are its fields."""

    def register(function: Command) -> Command:
        _COMMANDS[function] = examples
        return function

    return register


def program(arguments: Sequence[str]) -> typer.Typer:
    """Only a command that is named gets its options, since they take time to build and some come from the library."""
    app = typer.Typer(
        help="Linear regression: does x affect y, how much, how sure are we, and can the model be trusted?",
        epilog="\b\nExamples:\n  suora fit health.csv 'bmi ~ steps'\n"
        "  suora predict health.csv 'bmi ~ steps' --at steps=9\n"
        "  suora report houses.xlsx 'log(price) ~ area + district' -o report.html",
        cls=Grouped,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    is_completing = "_SUORA_COMPLETE" in os.environ
    for function, examples in sorted(_COMMANDS.items(), key=lambda item: list(_JOBS).index(_module(item[0]))):
        name = function.__name__.replace("_", "-")
        epilog = "\b\nExamples:\n" + "\n".join(f"  suora {name} {example}" for example in examples)
        run = _flattened(function) if name in arguments or is_completing else lambda: None
        app.command(
            name, cls=Sectioned, help=function.__doc__, epilog=epilog, rich_help_panel=_JOBS[_module(function)]
        )(run)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"suora {suora.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _flattened(function: Command) -> Command:
    """The command as Typer must see it, with a parameter for each flag of its groups."""
    startup.import_numpy()
    own = inspect.signature(function, eval_str=True).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in own.items() if _is_group(one.annotation)}
    flags = {name: [_under(group.heading, flag) for flag in group.flags()] for name, group in groups.items()}

    def run(**given: Any) -> None:
        grouped = {
            name: group.of({flag.name: given.pop(flag.name) for flag in flags[name]}) for name, group in groups.items()
        }
        with settling_up(), watching():
            function(**given, **grouped)

    flat = [*(one for name, one in own.items() if name not in groups), *chain(*flags.values())]
    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in flat}
    return run


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, FlagGroup)


def _module(function: Command) -> str:
    return function.__module__.rpartition(".")[2]


def _under(heading: str, flag: inspect.Parameter) -> inspect.Parameter:
    get_args(flag.annotation)[1].rich_help_panel = heading
    return flag
