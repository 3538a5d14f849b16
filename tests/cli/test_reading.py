"""How commands read their files and typed values."""

import json

import polars as pl
import xlsxwriter
from helpers import EXAMPLES, run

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
