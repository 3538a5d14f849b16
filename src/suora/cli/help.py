"""Help in sections by job. Typer has those only through Rich, which takes long to import."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


def _write(formatter: Any, rows: Iterable[tuple[str, tuple[str, str] | None]]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for heading, row in rows:
        if row:
            sections.setdefault(heading, []).append(row)
    for heading, own in sections.items():
        with formatter.section(heading):
            formatter.write_dl(own)


class Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: Any = self.commands
        _write(formatter, ((one.rich_help_panel, (name, one.get_short_help_str(90))) for name, one in commands.items()))


class Sectioned(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        def heading(parameter: Any) -> str:
            return getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.capitalize()}s"

        _write(formatter, ((heading(one), one.get_help_record(ctx)) for one in self.get_params(ctx)))
