"""What the page's forms send, as changes to a state."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

from starlette.datastructures import FormData

from suora.app.controls import FORMS, OF_RESPONSE, Controls
from suora.app.work import State
from suora.errors import SuoraError
from suora.estimators.registry import SETTINGS, takers
from suora.formula.syntax import quote
from suora.messages import Option
from suora.results.request import OPTIONS

READING = ("sheet", "sep", "decimal", "encoding", "header_row", "dayfirst", "na", "read_as", "as_is")
FITTING = ("weights", "where", "by", "vcov", "cluster", "time", "panel", "label", "method", *SETTINGS)
FIELD_LABELS = {
    "sheet": "Sheet",
    "sep": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "header_row": "Line of the header",
    "dayfirst": "Day first",
    "na": "Marks for missing",
    "read_as": "Read as",
    "as_is": "Take every line as it is",
    "exclude_lines": "Leave out lines",
    "weights": "Weights",
    "where": "Only rows where",
    "by": "A fit for each",
    "vcov": "Standard errors",
    "cluster": "Clusters",
    "time": "Time",
    "panel": "Units",
    "label": "Name rows by",
    "method": "Method",
}


def shown(value: Any) -> str:
    """As a field holds it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(map(str, value)) if isinstance(value, list | range) else str(value)


def as_label(option: Option) -> str:
    label = FIELD_LABELS.get(option.name, option.name)
    if option.value is None or (option.name, option.value) == ("as_is", True):
        return f"“{label}”"
    value = f"{option.value[0]} to {option.value[-1]}" if isinstance(option.value, range) else shown(option.value)
    return f"“{label}: {value}”"


def _typed(name: str, text: str) -> Any:
    """What should be a number but is not stays text, so that the option's own check reports it."""
    if not text:
        return None
    if name in ("dayfirst", "as_is"):
        return text == "yes"
    if name in ("na", "read_as"):
        return [part.strip() for part in text.split(";")]
    with suppress(ValueError):
        if name == "header_row":
            return int(text)
        if name in SETTINGS and not SETTINGS[name].is_per_row:
            return float(text.replace(",", "."))
    return text


def _text(form: FormData, name: str) -> str:
    value = form.get(name, "")
    return value if isinstance(value, str) else ""


def changes(form: FormData, state: State, columns: Sequence[str]) -> dict[str, Any]:
    """A button says what it changes. Otherwise the fields that were sent do."""
    if "apply" in form:
        return _applied(_text(form, "apply"), state)
    if "put_back" in form:
        return {"exclude_lines": [line for line in state.left_out if _text(form, "put_back") not in (str(line), "all")]}
    found = {name: _typed(name, _text(form, name)) for name in (*READING, *FITTING) if name in form}
    found = _without_strays(found)
    return found | {"formula": _formula(form, state, columns)} if "formula" in form else found


def _applied(text: str, state: State) -> dict[str, Any]:
    """Lines to leave out and marks for missing values add to those that there are."""
    try:
        given = json.loads(text)
        found = {name: given[name] for name in ("formula", *READING, *OPTIONS) if name in given}
        for name in ("exclude_lines", "na", "read_as"):
            if (value := found.get(name)) is not None:
                found[name] = sorted({*state.settings.get(name, ()), *(value if isinstance(value, list) else [value])})
    except ValueError, TypeError:
        raise SuoraError("The page sent a change that suora cannot read. Load it again.") from None
    return _without_strays(found)


def _without_strays(found: dict[str, Any]) -> dict[str, Any]:
    """A new method takes the settings of the others away."""
    return found | {name: None for name in SETTINGS if "method" in found and found["method"] not in takers(name)}


def _formula(form: FormData, state: State, columns: Sequence[str]) -> str:
    """The text counts if it was edited, and else the controls, if they were."""
    if (text := _text(form, "formula").strip()) != state.formula:
        return text

    def chosen(field: str, allowed: Collection[str]) -> str:
        return value if (value := _text(form, field)) in allowed else ""

    forms = {column: chosen(f"form-{k}", FORMS) for k, column in enumerate(columns) if f"use-{k}" in form}
    pairs = [(a, b) for a, b in combinations(forms, 2) if f"pair-{columns.index(a)}-{columns.index(b)}" in form]
    response = chosen("y", list(map(str, range(len(columns)))))
    controls = Controls(response and columns[int(response)], chosen("scale", OF_RESPONSE), forms, pairs)
    before = Controls.of(state.formula, columns)
    if state.formula and controls == before:
        return text
    if controls.response and before.forms and not before.tell(text, columns):
        return controls.applied(text, columns)
    # Until a predictor is chosen, the response alone is a model.
    return controls.formula or (controls.response and f"{quote(controls.response)} ~ 1")
