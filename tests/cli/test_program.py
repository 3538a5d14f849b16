"""The command line as a program: its exit status, its terminal, and what it leaves behind."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from helpers import EXAMPLES, run

HEALTH = EXAMPLES / "health.csv"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["fit", "absent.csv"], 1),
        (["fit", EXAMPLES / "houses.csv"], 1),
        (["fit", HEALTH, "--level", "95"], 1),
        (["fit", HEALTH, "--exclude-lines", "500"], 1),
        (["fit", HEALTH, "--format", "pdf"], 2),
        (["predict", HEALTH], 2),
        (["check", EXAMPLES / "cars.csv", "--strict"], 3),
    ],
)
def test_exit_status(arguments, status):
    done = run(*arguments)
    assert done.returncode == status and "Traceback" not in done.stderr


def test_help_imports_nothing_heavy():
    done = run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Examples:" in done.stdout and "numpy" not in done.stderr


def test_shell_completion_lists_commands():
    done = run(env={"_SUORA_COMPLETE": "complete_bash", "COMP_WORDS": "suora in", "COMP_CWORD": "1"})
    assert sorted(done.stdout.split()) == ["influence", "invert"]


def test_standard_input_and_a_narrow_console():
    done = run("explain", "-", input=HEALTH.read_text(), env={"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "sqrt(" in done.stdout and "?" not in done.stdout


@pytest.mark.parametrize("flag", ["-o", "--save"])
def test_an_input_is_never_overwritten(tmp_path, flag):
    path = shutil.copy(HEALTH, tmp_path)
    assert run("fit", path, flag, path).returncode == 1
    assert (tmp_path / "health.csv").read_bytes() == HEALTH.read_bytes()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.csv"
    pl.DataFrame(np.random.default_rng(0).normal(size=(1_500_000, 2)), ["x", "y"]).write_csv(path)
    return path


def started(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "suora", *map(str, arguments)], **({"stderr": subprocess.PIPE} | options)
    )


@posix
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing(large, tmp_path, interruption):
    with started(
        "influence", large, "-o", tmp_path / "out.txt", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not os.listdir(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(interruption)
        assert process.wait(60) == 128 + interruption and b"Traceback" not in process.stderr.read()
    assert os.listdir(tmp_path) == []


@posix
def test_a_closed_pipe_ends_quietly(large):
    with started("influence", large, "--format", "csv", stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"row,line,fitted")
        process.stdout.close()
        process.wait(60)
        assert process.stderr.read() == b""


@posix
def test_a_full_disk_leaves_the_old_file(large, tmp_path):
    import resource

    (tmp_path / "out.csv").write_text("old")
    done = run(
        "influence",
        large,
        "-o",
        tmp_path / "out.csv",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: Cannot write")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def on_terminal(code, env):
    import pty

    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | env
    with subprocess.Popen([sys.executable, "-c", code], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while piece := os.read(ours, 4096):
                shown += piece
        except OSError:
            pass
    os.close(ours)
    return shown.decode()


@posix
def test_a_terminal_gets_colour_and_progress_unless_told_not_to(large):
    code = "import sys, suora.cli.progress; c = suora.cli; c.progress.PATIENCE = {};"
    code += "sys.argv[1:] = ['fit', {!r}]; c.main()"
    shown = on_terminal(code.format(0, str(large)), {})
    assert "Reading" in shown and "\x1b[1my = " in shown
    assert "\x1b" not in on_terminal(code.format(99, str(HEALTH)), {"NO_COLOR": "1"})
