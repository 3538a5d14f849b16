"""A request as the command that makes it."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import Any

import numpy as np

from suora.results.request import Request


def spell(request: Request, changes: dict[str, Any], scheduler: str | None = None) -> str:
    """With no changes, the command of the report."""
    path, reading = request.origin
    options = request.options | changes
    formula = options.pop("formula", request.formula)
    words = [
        "suora",
        "fit" if changes else "report",
        f"./{path}" if path.startswith("-") and path != "-" else path,
        formula,
    ]
    if (rows := options.pop("exclude", None)) is not None:
        found = request.source.locate(np.array(rows)) if request.source else []
        options["exclude_lines"] = sorted(
            {*options.get("exclude_lines", ()), *(int(row.line_numbers[0]) for row in found)}
        )
    for name, value in (options | reading | ({"scheduler": scheduler} if scheduler else {})).items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{flag[2:]}")
        else:
            items = (
                [",".join(map(str, value))]
                if name == "exclude_lines"
                else value
                if isinstance(value, list)
                else [value]
            )
            words += [word for item in items for word in (flag, str(item))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
