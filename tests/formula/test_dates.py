"""Dates and times as predictors."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import suora


def test_dates_are_days_years_and_seasons():
    days = [date(2021, 1, 1) + timedelta(7 * k) for k in range(200)]
    data = {"day": days, "y": np.random.default_rng(0).normal(size=200)}
    per_day = suora.fit("y ~ day", data)
    assert suora.fit("y ~ years(day)", data).slope == pytest.approx(365.25 * per_day.slope)
    assert "per day" in str(per_day) and "per year" in str(per_day)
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
