"""The program, and how its commands share groups of options."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any

import typer

import suora
from suora.cli import startup

app = typer.Typer(
    help="Linear regression: does x affect y, how much, how sure are we, and can the model be trusted?",
    epilog="\b\nExamples:\n  suora fit health.csv 'bmi ~ steps'\n"
    "  suora predict health.csv 'bmi ~ steps' --at steps=9\n"
    "  suora report houses.xlsx 'log(price) ~ area + district' -o report.html",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"suora {suora.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def command(*examples: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. A parameter that is a dataclass stands for the options that are its fields."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(function, eval_str=True).parameters
        groups: dict[str, Any] = {
            name: parameter.annotation for name, parameter in own.items() if is_dataclass(parameter.annotation)
        }
        fields = {name: inspect.signature(group, eval_str=True).parameters for name, group in groups.items()}

        def run(**given: Any) -> None:
            startup.import_numpy()
            from suora.cli.progress import watching

            grouped = {
                name: group(**{field: given.pop(field) for field in fields[name]}) for name, group in groups.items()
            }
            with watching():
                function(**given, **grouped)

        flat = [parameter for name, parameter in own.items() if name not in groups]
        flat += [parameter for group in fields.values() for parameter in group.values()]
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
        epilog = "\b\nExamples:\n" + "\n".join(f"  suora {function.__name__} {example}" for example in examples)
        app.command(function.__name__, help=function.__doc__, epilog=epilog)(run)
        return function

    return register
