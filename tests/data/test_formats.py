"""Workbooks and the other formats that are not delimited text."""

import sys
import zipfile
from datetime import date

import pandas as pd
import pyreadstat
import pytest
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
    assert "per day" in str(suora.fit("y ~ day", tmp_path / "book.xlsx", sheet=2))
    with pytest.raises(suora.DataError, match="row 6 of book"):
        suora.fit("y ~ bad", tmp_path / "book.xlsx")


def test_a_vast_workbook_is_refused_unopened(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "sparse.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(suora.DataError, match="spans over"):
        suora.read(tmp_path / "sparse.xlsx")
    monkeypatch.setattr("suora.data.files.workbook.WORKBOOK_BYTES", 1 << 20)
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
