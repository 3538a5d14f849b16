"""The command line. It imports the library only once a command runs, so that --help is instant."""

from __future__ import annotations

import os
import re
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

from suora.cli import startup
from suora.errors import SuoraError, SuoraWarning

_OPTIONS = "where|weights|cluster|by|lags|vcov|method|q|ratio|x_error|y_error|low|high|blank_sd|common_rows"
_KEYWORD = rf'(?<![-\w])({_OPTIONS})=(?:True|(?=(")))?'
"""An option as a message names it for Python."""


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


def say(label: str, message: str) -> None:
    from suora.render.text import harmless

    message = re.sub(_KEYWORD, lambda match: "--" + match[1].replace("_", "-") + " " * bool(match[2]), message)
    print(f"{label}: " + "\n".join(map(harmless, message.split("\n"))), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say("Warning", str(message))


def _fail(message: str) -> None:
    say("Error", message)
    sys.exit(1)
