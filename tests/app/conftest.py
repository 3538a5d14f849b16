"""The page as a user starts it."""

import os
import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Once it has been stopped, it must have left no file and no traceback."""
    folder = tmp_path_factory.mktemp("app")
    command = [sys.executable, "-m", "suora", "app", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}, **pipes) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.send_signal(signal.SIGTERM)
            said = server.communicate(timeout=30)[1]
    assert (said, list(folder.iterdir())) == ("", [])
