"""The command that starts the local page."""

from typing import Annotated

from typer import Argument, Option

from suora.cli.app import command
lazy from suora.app.serving import serve


@command("", "houses.xlsx --no-browser --port 8000")
def app(
    file: Annotated[str | None, Argument(metavar="[FILE]", help="A data file to start with.")] = None,
    browser: Annotated[bool, Option(help="Open the page in the browser.")] = True,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0,
) -> None:
    """Work in a page in your browser, with no formulas to type."""
    serve(file, port, browser)
