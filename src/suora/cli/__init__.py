"""The command line. It imports the library only once a command runs, so that --help is instant."""

from __future__ import annotations

import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

from suora.cli import startup
from suora.errors import SuoraError, SuoraWarning


def main() -> None:
    startup.prepare()
    from suora.cli.app import app

    for commands in ("model", "diagnose", "calibrate"):
        import_module(f"suora.cli.{commands}")
    warnings.simplefilter("always", SuoraWarning)
    warnings.showwarning = _show_warning
    # Unwinding removes any half-written file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        app(prog_name="suora")
    except SuoraError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory for this.")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.strerror or error}.")


def _say(label: str, message: str) -> None:
    from suora.render.text import harmless

    print(f"{label}: " + "\n".join(map(harmless, message.split("\n"))), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("Warning", str(message))


def _fail(message: str) -> None:
    _say("Error", message)
    sys.exit(1)
