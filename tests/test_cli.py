"""The command line as a program: its formats, its exit status, and what it leaves behind."""

import csv
import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from helpers import EXAMPLES, run

import suora

HEALTH = EXAMPLES / "health.csv"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def test_json_keeps_full_precision():
    result = json.loads(run("fit", HEALTH, "--format", "json").stdout)
    assert result["coefficients"][1]["estimate"] == suora.fit("bmi ~ steps", HEALTH).slope
    assert result["coefficients"][0]["std_estimate"] is None
    assert list(result)[-5:] == ["formula", "coefficients", "anova", "checks", "notes"]


@pytest.mark.parametrize("command", [["fit"], ["predict", "--at", "9"], ["describe"]])
def test_every_format(command):
    outputs = {
        form: run(command[0], HEALTH, *command[1:], "--format", form).stdout
        for form in ("text", "json", "csv", "markdown", "latex")
    }
    assert max(map(len, outputs["text"].splitlines())) <= 80 and "\x1b" not in outputs["text"]
    assert json.loads(outputs["json"]) and list(csv.DictReader(io.StringIO(outputs["csv"])))
    assert "| --: |" in outputs["markdown"] and r"\end{tabular}" in outputs["latex"]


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
    done = run("fit", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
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


@posix
def test_suggested_commands_run(tmp_path):
    x = np.append(np.arange(20.0), 70)
    y = np.append(np.arange(20.0) + np.random.default_rng(0).normal(size=20), 10)
    pl.DataFrame({"it's $x": x, "y (m)": y}).write_csv(tmp_path / "my data.csv", separator=";")
    checks = json.loads(run("check", tmp_path / "my data.csv", "--sep", ";", "--format", "json").stdout)
    commands = [shlex.split(check["advice"].partition("Try: ")[2]) for check in checks if check["verdict"] == "problem"]
    assert ["--exclude-lines", "22"] in [words[4:6] for words in commands]
    assert all(run(*words[1:]).returncode == 0 for words in commands)


def test_users_text_stays_text(tmp_path):
    name = "=cmd|\x1b[31m<b>$a_\\b&"
    pl.DataFrame({name: [1, 2, 3, 5], "y": [1, 3, 2, 6]}).write_csv(tmp_path / "data.csv")
    outputs = {
        form: run("fit", tmp_path / "data.csv", "--format", form).stdout
        for form in ("text", "csv", "markdown", "latex")
    }
    assert "\x1b" not in outputs["text"] + outputs["markdown"] + outputs["latex"]
    assert "\n'=cmd" in outputs["csv"] and "<b>" not in outputs["markdown"] and r"=cmd\|" in outputs["markdown"]
    assert r"\$a\_\textbackslash{}b\&" in outputs["latex"]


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


def test_samples_on_another_sheet_must_be_named(tmp_path):
    book = tmp_path / "run.xlsx"
    with xlsxwriter.Workbook(book) as workbook:
        for name in ("standards", "samples"):
            pl.read_csv(EXAMPLES / f"{name}.csv").write_excel(workbook, name)
    arguments = ("invert", book, "signal ~ conc", "--new", book, "--format", "json")
    assert "--new-sheet" in run(*arguments).stderr
    assert json.loads(run(*arguments, "--new-sheet", "samples").stdout)[0]["sample"] == "well"


def test_typed_values_follow_the_flags_of_the_reader():
    assert "--decimal" in run("predict", HEALTH, "--at", "9,500").stderr
    text = pl.read_csv(HEALTH).write_csv(separator=";", decimal_comma=True)
    (row,) = json.loads(run("predict", "-", "--at", "9,500", "--decimal", ",", "--format", "json", input=text).stdout)
    assert row["steps"] == 9.5


@pytest.mark.parametrize(("command", "name"), [("fit", "out.xlsx"), ("report", "out.pdf")])
def test_an_extension_never_lies(tmp_path, command, name):
    assert run(command, HEALTH, "-o", tmp_path / name).returncode == 1
    assert os.listdir(tmp_path) == []
