"""The command line. It imports the library only once a command runs, so that --help is instant."""

import os
import signal
import sys
import warnings
from typing import Any

from suora.cli import startup
from suora.cli.telling import say
from suora.errors import SuoraError, SuoraWarning
lazy from suora.cli.app import program


def main() -> None:
    startup.prepare()
    if sys.stdout is None:
        _fail("Standard output is closed.")
    from suora.cli import answer, calibrate, choose, diagnose, fit, page  # noqa: F401 - they register their commands

    warnings.simplefilter("always", SuoraWarning)
    warnings.showwarning = _show_warning
    # Unwinding removes any half-written file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        program(sys.argv[1:])(prog_name="suora", windows_expand_args=False)
    except SuoraError as error:
        _fail(error.message)
    except MemoryError:
        _fail("There is not enough memory for this.")
    except OSError as error:
        # Python flushes standard output as it exits, which must not fail a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        _fail(f"{error.strerror or error}.")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say("Warning", message.args[0] if isinstance(message, SuoraWarning) else str(message))


def _fail(message: str) -> None:
    say("Error", message)
    sys.exit(1)
