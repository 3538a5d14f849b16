"""A model as versioned JSON that holds no rows of data."""

import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from suora.errors import DataError, ModelError
from suora.model import format1, format2
from suora.model.model import Model
from suora.output import replacing

FORMAT, VERSION = "suora model", 2
UPGRADES = {1: format1.upgraded}
"""Turns the content of each earlier format into that of the next."""


def save(model: Model, path: str | os.PathLike[str]) -> None:
    content = _plain(format2.written(model))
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
        is_whole = version in (*UPGRADES, VERSION) and document["checksum"] == _checksum(content)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError, RecursionError:
        raise ModelError(f"{path} is not a model that suora saved, or it is damaged.") from None
    if version > VERSION:
        raise ModelError(
            f"{path} was saved by a newer suora (format {version}; this one reads {VERSION}). Upgrade suora."
        )
    if not is_whole:
        raise ModelError(f"{path} is damaged: it has been changed since it was saved. Fit and save the model again.")
    for earlier in range(version, VERSION):
        content = UPGRADES[earlier](content)
    return format2.read(content)


def portable(model: Model) -> Model:
    """For pickling: with its rows if they are in memory, and else as it would be saved."""
    if model.source is None or model.source.in_memory:
        return model
    return format2.read(_plain(format2.written(model)))


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so those go as text."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(np.asarray(value)).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
