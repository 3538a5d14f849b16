"""A request as the command that makes it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suora.messages import Option
from suora.results.request import Request
from suora.results.spelling import flag_words, joined_for_shell


def spell(request: Request, changes: dict[str, Any], scheduler: str | None = None) -> str:
    """With no changes, the command of the report."""
    path, reading = request.origin
    options = request.changed(changes).options | {"formula": changes.get("formula", request.formula)}
    file = f"./{path}" if path.startswith("-") and path != "-" else path
    words = ["suora", "fit" if changes else "report", file, options.pop("formula")]
    if lines := sorted({*options.pop("exclude_lines", ()), *_lines_of(options.pop("exclude", []), request)}):
        options["exclude_lines"] = lines
    for name, value in (options | reading | {"scheduler": scheduler or None}).items():
        is_repeated = isinstance(value, list) and name != "exclude_lines"
        if value is not None:
            for item in value if is_repeated else [value]:
                words += flag_words(Option(name, item))
    return joined_for_shell(words)


def _lines_of(rows: Sequence[int], request: Request) -> list[int]:
    found = request.source.locate(np.array(rows)) if request.source and len(rows) else []
    return [int(row.line_numbers[0]) for row in found]
