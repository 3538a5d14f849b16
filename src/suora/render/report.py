"""One HTML file that tells a story, and needs no network."""

import base64
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from suora import __version__
from suora.calibration.curve import Curve
from suora.calibration.samples import quantification_limit
from suora.errors import ModelError
from suora.inference.program import Program, why_no_program
from suora.messages import Option, as_keyword
from suora.model.model import Model
from suora.output import replacing, require_extension
from suora.render.elements import MARKS
from suora.render.html import to_html
from suora.render.plots import canvas
from suora.render.story import Picture, Story
from suora.render.verdicts import TITLES, UNSEEN
from suora.wording import percent

MOST_CALCULATED = 100
"""Groups that the calculator offers."""


@cache
def environment(*packages: str) -> Environment:
    """With the templates of some packages, and then those of the report."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, "suora.render")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters["html"] = lambda parts: Markup(to_html(parts))
    templates.globals |= {"marks": MARKS, "titles": TITLES, "unseen": UNSEEN, "version": __version__}
    return templates


def svg(picture: Picture, is_narrow: bool) -> bytes:
    return canvas.to_bytes(picture.draw(is_narrow), "svg", metadata={"Date": None, "Creator": None})


def _embedded(picture: Picture, is_narrow: bool) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg(picture, is_narrow)).decode()


def report(story: Story, models: Mapping[str, Model], command: str, level: float) -> str:
    """`models` are those of the groups by their names, or one with no name."""
    reason = why_no_program(next(iter(models.values())))
    calculator = None if reason else _calculator(models, level)
    return (
        environment()
        .get_template("report.html")
        .render(story=story, calculator=calculator, no_calculator=reason, command=command, source=_embedded)
    )


def write(content: str, path: str | os.PathLike[str], model: Model) -> None:
    require_extension(path, ".html")
    with replacing(path, model.source) as file:
        file.write(content.encode())


def _calculator(models: Mapping[str, Model], level: float) -> dict[str, Any]:
    programs = [Program(model, level) for model in models.values()]
    first = programs[0]
    response = first.design.response
    inverts = all(own.is_monotone for own in programs)
    written = [
        own.written()
        | {"notes": [note.spelt(_named) for note in own.notes], "least": _least(own.model) if inverts else None}
        for own in programs
    ]
    return {
        "groups": list(filter(None, models)),
        "fields": first.fields,
        "response": response.column if first.predictor.undoes else response.node.label,
        "centre": first.predictor.centre,
        "level": percent(level),
        "inverts": inverts,
        "programs": written,
    }


def _least(model: Model) -> str | None:
    """The limit of quantification, as JavaScript reads numbers."""
    with suppress(ModelError):
        limit = quantification_limit(Curve(model, "A reading"))
        return None if limit is None else json.dumps(limit)
    return None


def _named(option: Option) -> str:
    return f"{option.name} to predict()" if option.of_new_rows else as_keyword(option)
