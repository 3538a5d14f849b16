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


def column(write, cells, **options):
    path = write("k\tv\n" + "".join(f"{k}\t{cell}\n" for k, cell in enumerate(cells)))
    return suora.fit("k ~ v", path, **options)


@pytest.mark.parametrize(
    ("cells", "answers"),
    [
        (["Mar 10", "Mar 11"], {"month-year": 365, "month-day": 1}),
        (["1:10", "1:20"], {"h:mm": 10 / 1440, "m:ss": 10 / 86_400, "ratio": -0.05}),
        (["24-01-10", "24-01-13"], {"day-first": 1096, "year-first": 3}),
    ],
)
@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_two_readings_are_a_question_and_each_answer_gives_its_own(write, cells, answers):
    with pytest.raises(suora.DataError) as caught:
        column(write, cells)
    steps = [1 / column(write, cells, **{one.name: one.value}).slope for one in caught.value.message.options]
    assert steps == pytest.approx(list(answers.values()))


@pytest.mark.parametrize(
    ("cells", "step", "said"),
    [
        (["Mar 98", "Mar 99"], 365, "Mar 98 as March 1998"),
        (["98-01-10", "98-01-13"], 3, "98-01-10 as 10 January 1998"),
        (["1:01:40", "25:01:40"], 1, "1:01:40 as 1 h 1 min 40 s"),
        (["58:30", "59:15.6"], 45.6 / 86_400, "58:30 as 58 min 30 s"),
        (["9:30 am", "1:30 pm"], 1 / 6, "9 h 30 min"),
        (["88 b", "90"], 2, "88 b as 88"),
        (["1 (not at all)", "7 = fully"], 6, "1 (not at all) as 1"),
        (["12€50", "13€"], 0.5, "€"),
    ],
)
@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_a_proven_reading_is_taken_and_shown(write, cells, step, said):
    fit = column(write, cells)
    assert 1 / fit.slope == pytest.approx(step) and said in " ".join(fit.notes)


@pytest.mark.parametrize("odd", ["1.2 k", "3 M", "5 (kg)", "<5"])
def test_a_size_or_a_unit_is_no_flag(write, odd):
    with pytest.raises(suora.DataError):
        column(write, ["1 g", "2 g", "3 g", odd])


@pytest.mark.parametrize(
    ("cells", "formula", "outcome"),
    [
        (["a", "b", "NA"], "y ~ g", "refused"),
        (["a", "b", "NA"], "y ~ C(g)", 3),
        (['"a"', '"b"', "NA"], "y ~ g", 2),
        (['"a"', '"b"', '"NA"'], "y ~ g", 3),
        (["a", "b", "A"], "y ~ g", "refused"),
        (["a", "b", "A"], "y ~ lower(g)", 2),
        (["a", "b", "A"], "y ~ C(g)", 3),
    ],
)
def test_levels_that_may_be_missing_or_the_same(write, cells, formula, outcome):
    path = write("g,y\n" + "".join(f"{cell},{k % 5}\n" for k, cell in enumerate(cells * 4)))
    if outcome == "refused":
        with pytest.raises(suora.DataError, match=r"C\(g\)"):
            suora.fit(formula, path)
    else:
        assert len(suora.fit(formula, path).terms) == outcome


def test_only_a_wanted_column_can_show_a_decimal_comma(write):
    path = write("x\ty\tticked\n1,234\t2\t1,2\n2,345\t4\t1,3\n3,456\t5\t2,4\n4,567\t9\t1,2\n")
    with pytest.raises(suora.DataError, match="decimal"):
        suora.fit("y ~ x", path)
    assert suora.fit("y ~ x + ticked", path).descriptives()["max"][1] == 4.567


def test_new_rows_must_have_the_fitted_unit(tmp_path):
    suora.fit("y ~ x", {"x": ["1 mg", "2 mg", "3 mg"], "y": ["2 V", "4 V", "7 V"]}).save(tmp_path / "model.json")
    fit = suora.load(tmp_path / "model.json")
    assert fit.predict({"x": ["2 mg"]})["fit"][0] == pytest.approx(13 / 3)
    for call in (lambda: fit.predict({"x": ["2 kg"]})), (lambda: fit.invert({"y": ["4 mV"]})):
        with pytest.raises(suora.DataError, match="fitted in"):
            call()
