"""The story and the report of one fit, or of fits by group."""

from dataclasses import replace
from itertools import islice
from typing import Any

from suora.render.report import MOST_CALCULATED, report
from suora.render.story import Story, story_of, story_of_groups

type Reported = Any
"""A `Fit` or `Fits`, which both import this."""


def story(result: Reported, level: float) -> Story:
    """Its commands name files without their folders, since it is made to be passed on."""
    request = result._request and result._request.without_folders()
    checks = [
        replace(check, command=request.suggest(check.remedy)) if check.remedy and request else check
        for check in result.check().in_order()
    ]
    if not result._model.design.by:
        return story_of(result._diagnosis, checks, level)
    shown = {name: fit._diagnosis for name, fit in result._members.shown().items()}
    return story_of_groups(replace(result._model, notes=result.notes), result._members.keys, checks, shown, level)


def report_of(result: Reported, level: float, title: str | None) -> str:
    told = story(result, level)
    models = dict(islice(result._members.alone(), MOST_CALCULATED)) if result._model.design.by else {"": result._model}
    command = result._request.without_folders().as_command() if result._request else result.formula
    return report(replace(told, title=title or told.title), models, command, level)
