"""Dates and times as predictors."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from textbook import SMALL

import suora


def test_dates_are_days_years_and_seasons():
    days = [date(2021, 1, 1) + timedelta(7 * k) for k in range(200)]
    data = {"day": days, "y": np.random.default_rng(0).normal(size=200)}
    per_day = suora.fit("y ~ day", data)
    assert suora.fit("y ~ years(day)", data).slope == pytest.approx(365.25 * per_day.slope)
    assert "each year later" in " ".join(str(per_day).split())
    assert suora.fit("y ~ month(day)", data).terms[1:3] == ("month(day)[Feb]", "month(day)[Mar]")
    assert suora.fit("y ~ day", data, where="day >= '2022-01-01'").n == sum(day.year > 2021 for day in days)
    assert per_day.predict("2022-03-01")["fit"][0] == per_day.predict(date(2022, 3, 1))["fit"][0]


def test_a_time_without_a_zone_is_in_that_of_the_column():
    frame = pd.DataFrame(
        {"t": pd.date_range("2020-01-01", periods=6, freq="h", tz="Asia/Tokyo"), "y": [0, 1, 2.1, 3, 4, 5]}
    )
    fit = suora.fit("y ~ t", frame)
    assert suora.fit("y ~ t", frame, where="t >= '2020-01-01 02:00'").n == 4
    for text in ("2020-01-01 02:00", "2019-12-31T17:00Z"):
        assert fit.predict([text])["fit"][0] == pytest.approx(fit.fitted[2])


STAMPS = pd.date_range("2021-01-01", periods=60, freq="217h")
DAYS = np.array([stamp.timestamp() / 86400 for stamp in STAMPS])
TIMES = pd.DataFrame({"t": STAMPS, "since": STAMPS - STAMPS[0], "y": SMALL["y"]})


@pytest.mark.parametrize(
    ("term", "values"), [("t", DAYS), ("years(t)", 1970 + DAYS / 365.25), ("since", DAYS - DAYS[0])], ids=range(3)
)
def test_times_as_numbers(term, values):
    assert_allclose(suora.fit(f"y ~ {term}", TIMES).coef, np.polyfit(values, TIMES["y"], 1)[::-1])


@pytest.mark.parametrize(
    ("term", "names", "baseline"),
    [("month(t)", STAMPS.month_name(), "Jan"), ("weekday(t)", STAMPS.day_name(), "Mon")],
    ids=["month", "weekday"],
)
def test_calendar_levels_are_differences_of_means(term, names, baseline):
    fit, means = suora.fit(f"y ~ {term}", TIMES), TIMES["y"].groupby(names.str[:3]).mean()
    expected = {f"{term}[{name}]": mean - means[baseline] for name, mean in means.drop(baseline).items()}
    assert dict(zip(fit.terms, fit.coef, strict=True)) == pytest.approx({"Intercept": means[baseline]} | expected)
