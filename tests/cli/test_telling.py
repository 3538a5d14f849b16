"""Nothing is lost or hidden by a command."""

import pytest
from helpers import EXAMPLES, body, run

from suora.results.spelling import quoted_for_windows


@pytest.fixture
def totalled(tmp_path):
    (path := tmp_path / "table.csv").write_text("id,x,y\n" + body("s{k},{x},{y}") + "Total,23.25,95\n")
    return path


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit"],
        ["fit", "--format", "csv"],
        ["fit", "--format", "json"],
        ["check", "--strict"],
        ["influence"],
        ["explain"],
    ],
    ids=" ".join,
)
def test_a_skipped_line_is_told_once(arguments, totalled):
    done = run(arguments[0], totalled, "y ~ x", *arguments[1:])
    assert (done.stdout + done.stderr).count("Skipped line 8") == 1


def test_the_equation_heads_a_table():
    assert run("predict", EXAMPLES / "health.csv", "--at", 9).stdout.startswith("bmi = 29.63")


def test_an_output_replaces_neither_standard_input_nor_another_output(totalled, tmp_path):
    before = totalled.read_bytes()
    with totalled.open() as given:
        assert run("fit", "-", "y ~ x", "-o", totalled, stdin=given).returncode == 1
    assert totalled.read_bytes() == before
    assert run("fit", totalled, "y ~ x", "-o", tmp_path / "m.json", "--save", tmp_path / "m.json").returncode == 1
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("C:\\data\\a.csv", "C:\\data\\a.csv"),
        ("1/x^2", '"1/x^2"'),
        ("x>0", '"x>0"'),
        ('g=="a"', '"g==""a"""'),
        ("a b\\", '"a b\\\\"'),
    ],
)
def test_windows_gets_quotes_round_its_own_signs(word, written):
    assert quoted_for_windows(word) == written
