"""Numbers, dates and labels as people write them."""

from datetime import datetime

import polars as pl
import pytest
from helpers import ROWS, SLOPE

import suora


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 234,5", "−0,25", "12"], [1234.5, -0.25, 12]),
        (["1.234.567", "1.000", "950"], [1234567, 1000, 950]),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4]),
        (["1'234.5", "1.5D+02", "5-"], [1234.5, 150, -5]),
        (["12,5 %", "7%", "n/a"], [12.5, 7, None]),
        (
            ["3 Feb 2021", "March 4th, 2021", "05-Apr-21"],
            [datetime(2021, 2, 3), datetime(2021, 3, 4), datetime(2021, 4, 5)],
        ),
        (
            ["1/2/2021 1:30 PM", "1/13/2021 12:05 AM", "-"],
            [datetime(2021, 1, 2, 13, 30), datetime(2021, 1, 13, 0, 5), None],
        ),
        (
            ["2021-03-04T10:00:00+02:00", "2021-03-04", "2021M05"],
            [datetime(2021, 3, 4, 8), datetime(2021, 3, 4), datetime(2021, 5, 1)],
        ),
        (["2020Q4", "2021Q1", "2021Q2"], [datetime(2020, 10, 1), datetime(2021, 1, 1), datetime(2021, 4, 1)]),
        (["TRUE", "FALSE", "NA"], [True, False, None]),
        (["+", "-", "NA"], ["+", "-", "NA"]),
    ],
)
def test_values(write, cells, values):
    assert (
        suora.read(write("k\tv\n" + "".join(f"{k}\t{cell}\n" for k, cell in enumerate(cells))))["v"].to_list() == values
    )


def test_text_in_a_frame_is_cleaned_like_a_file():
    frame = pl.DataFrame(
        {"x": [str(x).replace(".", ",") for x, _ in ROWS] + ["-"], "y": [f"{y} €" for _, y in ROWS] + ["1 €"]}
    )
    assert suora.fit("y ~ x", frame).slope == pytest.approx(SLOPE)


def test_labels_that_look_like_numbers_stay_apart(write):
    path = write("g,y\n" + "".join(f"{g},{k}\n" for k, g in enumerate(["7", "007", "7.0"] * 3)))
    assert len(suora.fit("y ~ C(g)", path).terms) == 3
