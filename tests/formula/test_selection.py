"""Which rows are fitted."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora

DATA = mixed_table(80)


def test_where_skips_rows_whose_truth_is_unknown():
    data = DATA | {"z": np.where(np.arange(80) < 5, np.nan, DATA["z"])}
    fit = suora.fit("y ~ x", data, where="not z < 2 and g in ('a', 'c') or h == 'v'")
    assert fit.n == np.sum((data["z"] >= 2) & (data["g"] != "b") | (data["h"] == "v"))


X, G, ROWS = np.round(DATA["x"]), DATA["g"], np.arange(80)


def assert_fitted_to(fit, used):
    assert (~np.isnan(fit.fitted)).tolist() == used.tolist()
    assert (fit.n, fit.n_dropped) == (used.sum(), 0)
    assert_allclose(fit.coef, np.polyfit(X[used], DATA["y"][used], 1)[::-1])


CONDITIONS = {
    "x < 50": X < 50,
    "x <= 50": X <= 50,
    "x > 50": X > 50,
    "x >= 50": X >= 50,
    "x != 50": X != 50,
    "g == 'b'": G == "b",
    "g not in ('a', 'c')": G == "b",
    "x in (48, 50, 51)": np.isin(X, [48, 50, 51]),
    "abs(x - 50) > 2 * z": np.abs(X - 50) > 2 * DATA["z"],
    "not (x > 50 or g == 'a')": (X <= 50) & (G != "a"),
}


@pytest.mark.parametrize("where", CONDITIONS)
def test_where(where):
    assert_fitted_to(suora.fit("y ~ x", DATA | {"x": X}, where=where), CONDITIONS[where])


@pytest.mark.parametrize("exclude", [[0, 17], {17, 0}, np.isin(ROWS, [0, 17])], ids=["list", "set", "mask"])
def test_exclude_counts_the_rows_of_the_data_from_0(exclude):
    fit = suora.fit("y ~ x", DATA | {"x": X}, exclude=exclude, where="g != 'a'")
    assert_fitted_to(fit, ~np.isin(ROWS, [0, 17]) & (G != "a"))


@pytest.fixture
def titled(tmp_path):
    """The header is on line 3, and a comment follows the first ten rows."""
    rows = [f"{x},{y}" for x, y in zip(X, DATA["y"], strict=True)]
    (tmp_path / "data.csv").write_text("\n".join(["# title", "", "x,y", *rows[:10], "# remark", *rows[10:], ""]))
    return tmp_path / "data.csv"


def test_exclude_lines_counts_the_lines_of_the_file_from_1(titled):
    assert_fitted_to(suora.fit("y ~ x", titled, exclude_lines=[4, 15, 84], exclude=[5]), ~np.isin(ROWS, [0, 5, 10, 79]))


@pytest.mark.parametrize("line", [3, 85])
def test_a_line_without_a_row_cannot_be_excluded(titled, line):
    with pytest.raises(suora.DataError, match=str(line)):
        suora.fit("y ~ x", titled, exclude_lines=[line])
