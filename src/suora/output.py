"""Writes a file whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from suora.errors import SuoraError

_FORMATS = (".xlsx", ".xls", ".ods", ".docx", ".pdf", ".png", ".svg", ".html", ".parquet", ".gz")


def require_apart(path: str | os.PathLike[str], inputs: Iterable[int | str | os.PathLike[str]]) -> None:
    """An input may be an open descriptor."""
    for other in inputs if os.path.isfile(path) else ():
        if os.path.isfile(other) and os.path.samestat(os.stat(path), os.stat(other)):
            raise SuoraError(f"{path} is an input, and would be lost. Choose another name for the output.")


def require_extension(path: str | os.PathLike[str], *allowed: str) -> None:
    """Refuse a name that promises a format which is not being written."""
    suffix = Path(path).suffix.lower()
    if suffix in _FORMATS and suffix not in allowed:
        can = "HTML" if allowed else "text, .json, .csv, .md, .tex or .html"
        raise SuoraError(f"This cannot be written as {suffix}, only as {can}.")


@contextmanager
def replacing(path: str | os.PathLike[str], source: Any = None) -> Iterator[IO[bytes]]:
    """`source` is where the data came from, if anywhere."""
    given = Path(path).expanduser()
    require_apart(given, getattr(source, "paths", ()))
    is_device = given.exists() and not given.is_file()
    target = given if is_device else given.resolve()
    draft = target if is_device else target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if not is_device:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SuoraError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not is_device and draft.exists():
            draft.unlink()
