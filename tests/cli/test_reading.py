"""How commands read their files and typed values."""

import json

import polars as pl
import pytest
import xlsxwriter
from helpers import EXAMPLES, run
from textbook import assert_columns

HEALTH = EXAMPLES / "health.csv"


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


@pytest.mark.parametrize(("order", "days"), [("--dayfirst", [31, 90]), ("--no-dayfirst", [1, 3])])
def test_each_flag_of_the_reader(tmp_path, order, days):
    lines = ["a!b!c", "1!2!3", "day!x!y", "01/02/1970!1.250!-999", "01/04/1970!2.500!7", "!ND!8"]
    (tmp_path / "data.txt").write_bytes("\n".join([*lines, ""]).encode("cp037"))
    flags = ("--sep", "!", "--decimal", ",", "--encoding", "cp037", "--header-row", 3, "--na", "-999", "--na", "ND")
    rows = json.loads(run("describe", tmp_path / "data.txt", *flags, order, "--format", "json").stdout)
    assert_columns(rows, {"variable": ["day", "x", "y"], "min": [days[0], 1250, 7], "max": [days[1], 2500, 8]})


def test_describe_a_sheet_and_plot_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        for k in (1, 2):
            pl.DataFrame({"x": [k, 2 * k, 6 * k]}).write_excel(workbook, f"run {k}")
    done = run("describe", tmp_path / "book.xlsx", "--sheet", 2, "--plot", tmp_path / "pairs.png", "--format", "json")
    assert_columns(json.loads(done.stdout), {"mean": [6]})
    assert (tmp_path / "pairs.png").read_bytes().startswith(b"\x89PNG")
