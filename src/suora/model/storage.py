"""A model as versioned JSON that holds no rows of data."""

from __future__ import annotations

import hashlib
import json
import math
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from suora.core.solve import Solution
from suora.errors import DataError, ModelError
from suora.formula.design import Design
from suora.formula.plan import Plan
from suora.formula.selection import Selection
from suora.formula.spec import Spec
from suora.formula.syntax import Formula, Node
from suora.model.extent import Extent, extent_of
from suora.model.model import Errors, Method, Model
from suora.model.ranks import Ranks
from suora.output import replacing

FORMAT, VERSION = "suora model", 1


def save(model: Model, path: str | os.PathLike[str]) -> None:
    content = _plain(to_content(model))
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content), "model": content}
    with replacing(path, model.source) as file:
        file.write(json.dumps(document, allow_nan=False).encode() + b"\n")


def is_saved_model(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(100)


def load(path: str | os.PathLike[str]) -> Model:
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
        if document["format"] != FORMAT:
            raise KeyError("format")
        version, content = int(document["version"]), document.get("model")
        is_whole = version == VERSION and document["checksum"] == _checksum(content)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ModelError(f"{path} is not a model that suora saved, or it is damaged.") from None
    if version > VERSION:
        raise ModelError(
            f"{path} was saved by a newer suora (format {version}; this one reads {VERSION}). Upgrade suora."
        )
    if not is_whole:
        raise ModelError(f"{path} is damaged: it has been changed since it was saved. Fit and save the model again.")
    return from_content(content)


def portable(model: Model) -> Model:
    """For pickling: with its rows if they are in memory, and else as it would be saved."""
    if model.source and model.source.in_memory:
        kept: dict[str, Any] = {name: model.cache[name] for name in ("extent", "least squares") if name in model.cache}
        return replace(model, cache=kept)
    return model if model.source is None else from_content(_plain(to_content(model)))


def to_content(model: Model) -> dict[str, Any]:
    design, spec, method = model.design, model.design.plan.spec, model.method
    kept = Spec(spec.formula, spec.weights)
    return {
        "written": spec.formula.code,
        "formula": spec.formula._asdict(),
        "weights": spec.weights,
        "weighted": design.is_weighted,
        "kinds": {name: design.plan.kinds[name] for name in kept.required},
        "learnt": design.learnt,
        "levels": design.levels,
        "missing": model.missing,
        "notes": model.notes,
        "solution": asdict(model.solution),
        "errors": model.errors and model.errors._asdict(),
        "method": method and method._replace(ranks=method.ranks and method.ranks.known())._asdict(),
        "extent": asdict(extent_of(model)),
    }


def from_content(content: dict[str, Any]) -> Model:
    formula, weights = content["formula"], content["weights"]
    terms = tuple(tuple(map(_node, term)) for term in formula["terms"])
    spec = Spec(Formula(_node(formula["response"]), terms, formula["intercept"]), weights and _node(weights))
    design = Design(
        Plan(spec, content["kinds"]), learnt=content["learnt"], levels=tuple(map(tuple, content["levels"] or ()))
    )
    if content["weighted"] and not weights:
        design.selection = Selection(weights=np.empty(0))
    model = Model(
        design, Solution(**_numbers(content["solution"])), None, content["missing"], notes=tuple(content["notes"])
    )
    model.cache["extent"] = Extent(**_numbers(content["extent"]))
    if errors := content["errors"]:
        model.errors = Errors(errors["kind"], errors["label"], **_numbers({key: errors[key] for key in ("root", "df")}))
    if method := content["method"]:
        ranks = method["ranks"] and Ranks.remembering(method["ranks"])
        model.method = Method(
            method["name"],
            method["label"],
            *(float(method[key]) for key in ("scale", "cutoff", "variation")),
            ranks=ranks,
        )  # type: ignore[misc]
    return model


def _node(tree: list[Any]) -> Node:
    return Node(tree[0], tree[1], tuple(map(_node, tree[2])))


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so those go as text."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _numbers(fields: dict[str, Any]) -> dict[str, Any]:
    def restored(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return np.array(value, bool if name == "aliased" else float)
        return float(value) if isinstance(value, str) else value

    return {name: restored(name, value) for name, value in fields.items()}


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
