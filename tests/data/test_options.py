"""Each option of the reader, on a file that would read otherwise without it."""

from datetime import datetime

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import suora

Y = [1, 3, 2, 7]
CASES = {
    "sep": ("x!y\n1!1\n2!3\n4!2\n8!7\n", {"sep": "!"}, [1, 2, 4, 8]),
    "decimal comma": ("x\ty\n1,250\t1\n2,500\t3\n4,125\t2\n8,000\t7\n", {"decimal": ","}, [1.25, 2.5, 4.125, 8]),
    "decimal point": ("x;y\n1,250;1\n2,500;3\n4,125;2\n8,000;7\n", {"decimal": "."}, [1250, 2500, 4125, 8000]),
    "encoding": ("x,y\n1,1\n2,3\n4,2\n8,7\n".encode("cp037"), {"encoding": "cp037"}, [1, 2, 4, 8]),
    "header_row": ("x,y\n9,9\n9,8\nx,y\n1,1\n2,3\n4,2\n8,7\n", {"header_row": 4}, [1, 2, 4, 8]),
    "na as a number": ("x,y\n1,1\n-999,3\n4,2\n8,7\n", {"na": -999}, [1, None, 4, 8]),
    "na as text": ("x,y\n1,1\n<0.05,3\n4,2\n8,7\n", {"na": "<0.05"}, [1, None, 4, 8]),
    "na as a list": ("x,y\n1,1\n99,3\nND,2\n8,7\n", {"na": ["ND", 99]}, [1, None, None, 8]),
}


@pytest.mark.parametrize(("content", "options", "x"), CASES.values(), ids=CASES)
@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_read_fit_and_describe_all_obey(write, content, options, x):
    path = write(content)
    assert suora.read(path, **options).to_dict(as_series=False) == {"x": x, "y": Y}
    present = np.array([pair for pair in zip(x, Y, strict=True) if pair[0] is not None])
    fit = suora.fit("y ~ x", path, **options)
    assert fit.n_dropped == x.count(None)
    assert_allclose(fit.coef, np.polyfit(*present.T, 1)[::-1])
    assert_allclose(suora.describe(path, **options)["mean"], [present[:, 0].mean(), np.mean(Y)])


@pytest.mark.parametrize(("sep", "columns"), [("tab", ["a b", "c"]), ("space", ["a", "b", "c"])])
def test_a_separator_by_name(write, sep, columns):
    assert suora.read(write("a b\tc\nu v\t1\nw x\t2\n"), sep=sep).columns == columns


def test_no_header(write):
    assert suora.read(write("a,b\nc,d\n"), header_row=0).to_dict(as_series=False) == {
        "column_1": ["a", "c"],
        "column_2": ["b", "d"],
    }


@pytest.mark.parametrize(("dayfirst", "first"), [(True, datetime(2024, 2, 1)), (False, datetime(2024, 1, 2))])
def test_dayfirst(write, dayfirst, first):
    assert suora.read(write("day,y\n01/02/2024,1\n03/04/2024,2\n"), dayfirst=dayfirst)["day"][0] == first


@pytest.mark.parametrize(("sheet", "slope"), [(None, 1), (1, 1), (2, 2), ("Third", 3)])
def test_sheet_and_na_in_a_workbook(tmp_path, sheet, slope):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for k, name in enumerate(["First", "Second", "Third"], 1):
            page = book.add_worksheet(name)
            page.write_column(0, 0, ["x", 1, -999, 2, 4])
            page.write_column(0, 1, ["y", k, 5, 2 * k, 4 * k])
    assert suora.fit("y ~ x", tmp_path / "book.xlsx", sheet=sheet, na=-999).slope == pytest.approx(slope)


@pytest.mark.parametrize("options", [{"sep": "::"}, {"decimal": ";"}, {"encoding": "klingon"}, {"header_row": -1}])
def test_a_senseless_option_is_named(write, options):
    with pytest.raises(suora.SuoraError, match=next(iter(options))):
        suora.read(write("x,y\n1,2\n"), **options)
