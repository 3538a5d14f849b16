"""Workbooks and the other formats that are not delimited text."""

import io
import sys
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlsxwriter
from helpers import ROWS, SLOPE

import suora


def test_labelled_values_are_categories(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["x", "y"]).assign(g=[2, 1] * 3)
    pyreadstat.write_sav(frame, str(tmp_path / "data.sav"), variable_value_labels={"g": {1: "yes", 2: "no"}})
    assert suora.fit("y ~ g", tmp_path / "data.sav").terms == ("Intercept", "g[no]")


def test_a_workbook_keeps_all_digits_and_its_row_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "About this file")
        sheet, dated = book.add_worksheet("Data"), book.add_format({"num_format": "d.m.yyyy"})
        sheet.write_row(2, 1, ["x", "y", "day", "bad"])
        for k, (x, y) in enumerate(ROWS):
            sheet.write_row(
                3 + k, 1, [x * 1.234567e-12, str(y).replace(".", ",") if k % 2 else y, None, "ND" if k == 2 else k]
            )
            sheet.write_datetime(3 + k, 3, date(2024, 1, 1 + k), dated)
    assert suora.fit("y ~ x", tmp_path / "book.xlsx").slope == pytest.approx(SLOPE / 1.234567e-12, rel=1e-12)
    assert "each day" in str(suora.fit("y ~ day", tmp_path / "book.xlsx", sheet=2))
    with pytest.raises(suora.DataError, match="row 6 of book"):
        suora.fit("y ~ bad", tmp_path / "book.xlsx")


def test_a_vast_workbook_is_refused_unopened(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "sparse.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(suora.DataError, match="spans over"):
        suora.read(tmp_path / "sparse.xlsx")
    monkeypatch.setattr("suora.data.files.formats.UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2 << 20))
    with pytest.raises(suora.DataError, match="unpacks"):
        suora.read(tmp_path / "packed.xlsx")


FRAME = pd.DataFrame(ROWS, columns=["x", "y"])
WRITERS = {
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "json": FRAME.to_json,
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, str(path)),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_format(tmp_path, extension):
    WRITERS[extension](tmp_path / f"data.{extension}")
    assert suora.fit("y ~ x", tmp_path / f"data.{extension}").slope == pytest.approx(SLOPE)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    WRITERS["dta"](tmp_path / "data.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(suora.DataError, match="pip install"):
        suora.read(tmp_path / "data.dta")


def workbook(path, fill):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 1, [y for _, y in ROWS])
        fill(book, sheet)
    return path


@pytest.mark.parametrize("has_footer", [False, True])
def test_a_duration_counts_days_past_the_leap_day_that_never_was(tmp_path, has_footer):
    def fill(book, sheet):
        sheet.write_column(1, 0, [57 + x for x, _ in ROWS], book.add_format({"num_format": "[h]:mm"}))
        sheet.write(9, 0, "Source: a stopwatch" * has_footer)

    assert suora.fit("y ~ x", workbook(tmp_path / "book.xlsx", fill)).slope == pytest.approx(SLOPE)


def test_merged_cells_fill_their_rows_and_hidden_rows_are_named(tmp_path):
    def fill(book, sheet):
        for k in range(3):
            sheet.merge_range(1 + 2 * k, 0, 2 + 2 * k, 0, k, book.add_format())
        sheet.set_row(3, options={"hidden": True})

    fit = suora.fit("y ~ x", workbook(tmp_path / "book.xlsx", fill))
    assert fit.slope == pytest.approx(np.polyfit([0, 0, 1, 1, 2, 2], [y for _, y in ROWS], 1)[0])
    assert [note.options[0].value for note in fit.notes if note.options] == [[4]] and len(fit.notes) == 2


@pytest.mark.parametrize("result", [0, 7.0])
def test_a_formula_counts_only_if_it_was_calculated(tmp_path, result):
    def fill(_, sheet):
        sheet.write_column(1, 0, [x for x, _ in ROWS])
        sheet.write_formula(6, 0, "=3+4", None, result)

    path = workbook(tmp_path / "book.xlsx", fill)
    assert suora.fit("y ~ 1", path).n == 6
    if result:
        assert suora.fit("y ~ x", path).descriptives()["max"][1] == 7
    else:
        with pytest.raises(suora.DataError, match="row 7"):
            suora.fit("y ~ x", path)


def test_a_stray_cell_far_away_is_named(tmp_path):
    with pytest.raises(suora.DataError, match="AW and row 1,000,000"):
        suora.read(workbook(tmp_path / "book.xlsx", lambda _, sheet: sheet.write("AW1000000", 1)))


def test_an_archive_gives_the_table_that_has_the_columns(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("readme.txt", "About these")
        archive.writestr("other.csv", "a,b\n1,2\n3,4\n")
        archive.writestr("data/table.csv", FRAME.to_csv(index=False))
    assert suora.fit("y ~ x", path).slope == pytest.approx(SLOPE)
    with pytest.raises(suora.DataError, match="several tables"):
        suora.read(path)
    assert suora.read(path, sheet="other.csv").columns == ["a", "b"]


@pytest.mark.parametrize("extension", ["rds", "rda"])
def test_a_file_of_r(tmp_path, extension):
    frame, path = FRAME.assign(g=pd.Categorical(["b", "a"] * 3, ["b", "a"])), tmp_path / f"data.{extension}"
    rdata.write_rds(path, frame) if extension == "rds" else rdata.write_rda(path, {"rows": frame, "k": np.ones(1)})
    assert suora.fit("y ~ x", path).slope == pytest.approx(SLOPE)
    assert suora.fit("y ~ g", path).terms[1] == "g[a]"


@pytest.mark.parametrize("opened", [io.BytesIO(FRAME.to_parquet()), io.StringIO(FRAME.to_csv(index=False))])
def test_an_open_file(opened):
    assert suora.fit("y ~ x", opened).slope == pytest.approx(SLOPE)


@pytest.mark.parametrize("write", [pd.DataFrame.to_feather, pd.DataFrame.to_parquet])
def test_a_dictionary_keeps_its_order(tmp_path, write):
    write(FRAME.assign(g=pd.Categorical(["low", "high"] * 3, ["low", "high"])), path := tmp_path / "data[1].bin")
    assert suora.fit("y ~ g", path).terms[1] == "g[high]"
    assert suora.fit("y ~ x", path, where="g > 'low'").n == 3


@pytest.mark.parametrize(
    ("options", "n"),
    [({"where": "g == 1"}, 3), ({"where": "g == 'yes'"}, 3), ({"where": "g > 0"}, 5), ({"where": "x != 'many'"}, 5)],
)
def test_a_labelled_value_is_known_by_its_code_and_its_label(tmp_path, options, n):
    labels = {"g": {1: "yes", 2: "no", -9: "refused"}, "x": {ROWS[-1][0]: "many"}}
    frame = FRAME.assign(g=[1, 2, 1, 2, 1, -9], t=np.arange(6) * 36_000.0)
    pyreadstat.write_sav(
        frame, path := str(tmp_path / "d.sav"), variable_value_labels=labels, variable_format={"t": "TIME8"}
    )
    assert suora.fit("y ~ x", path, **options).n == n
    assert suora.fit("y ~ g", path, na=-9).terms == ("Intercept", "g[no]")
    assert suora.read(path)["t"][5] == pytest.approx(50 / 24)


def test_a_series_and_a_matrix_as_columns_of_r():
    """Saved by R: d <- data.frame(x = 1:5)[c(3, 1, 5, 2, 4), , drop = FALSE]; d$y <- ts(2 * d$x); d$z <- scale(d$x)"""
    table = suora.read(Path(__file__).with_name("columns.rds"))
    np.testing.assert_allclose(table.to_numpy(), [[x, 2 * x, (x - 3) / 2.5**0.5] for x in (3, 1, 5, 2, 4)])
