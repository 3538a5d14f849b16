"""Lags and differences against a join."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import suora

RANDOM = np.random.default_rng(0)
UNIT, STEP = np.divmod(np.arange(120), 40)
TABLE = pl.DataFrame({"unit": UNIT, "step": STEP, "x": RANDOM.uniform(1, 2, 120), "y": RANDOM.normal(size=120)})
TABLE = TABLE.sample(100, shuffle=True, seed=0)
CLOCKS = {
    "whole": pl.Series(np.arange(40) + 1990.0),
    "fives": pl.Series(np.arange(40) * 5),
    "months": pl.date_range(date(2020, 1, 1), date(2023, 4, 1), "1mo", eager=True),
    "quarter ends": pl.date_range(date(2010, 3, 1), date(2019, 12, 1), "3mo", eager=True).dt.month_end(),
    "weeks": pl.date_range(date(2020, 1, 6), date(2020, 10, 5), "1w", eager=True),
    "days": pl.datetime_range(
        datetime(2020, 3, 10), datetime(2020, 4, 18), "1d", time_zone="Europe/Helsinki", eager=True
    ),
    "hours": pl.datetime_range(datetime(2020, 1, 1), datetime(2020, 1, 2, 15), "1h", eager=True),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*outside the fitted")


def earlier(steps, name):
    return TABLE.select("unit", pl.col("step") + steps, pl.col("x").alias(name))


JOINED = TABLE.join(earlier(1, "x1"), ["unit", "step"], "left", maintain_order="left")
JOINED = JOINED.join(earlier(3, "x3"), ["unit", "step"], "left", maintain_order="left")


@pytest.mark.parametrize("clock", CLOCKS)
def test_lags_are_taken_before_rows_are_left_out(clock):
    table = TABLE.with_columns(t=CLOCKS[clock].gather(TABLE["step"]))
    fit = suora.fit("y ~ lag(log(x), 3) + diff(x)", table, time="t", panel="unit", where="x < 1.9")
    expected = suora.fit("y ~ log(x3) + I(x - x1)", JOINED, where="x < 1.9")
    assert fit.terms[1:] == ("lag(log(x), 3)", "diff(x)")
    assert_allclose(fit.fitted, expected.fitted)


def test_by_row_within_units_and_groups():
    shifted = TABLE.with_columns(x1=pl.col("x").shift().over("unit"))
    assert_allclose(suora.fit("y ~ lag(x)", TABLE, panel="unit").coef, suora.fit("y ~ x1", shifted).coef)
    found, expected = (suora.fit(f"y ~ {own}", shifted, by="unit").coefficients() for own in ("lag(x)", "x1"))
    assert_allclose(found["estimate"], expected["estimate"])


def test_new_rows_bring_the_series_or_the_lag(tmp_path):
    TABLE.write_csv(tmp_path / "t.csv")
    fit = suora.fit("y ~ lag(x)", tmp_path / "t.csv", time="step", panel="unit")
    fit.save(tmp_path / "model.json")
    loaded = suora.load(tmp_path / "model.json")
    assert_allclose(loaded.predict(TABLE)["fit"], fit.fitted)
    assert_allclose(loaded.predict({"lag(x)": [1.5]})["fit"], fit.intercept + 1.5 * fit.slope)


def test_a_remedy_keeps_the_lag():
    fit = suora.fit("y ~ lag(x)", TABLE.with_columns(y=pl.col("y") + 99 * (pl.col("x").shift() - 1.5) ** 2))
    assert fit.refit(**fit.check()["linearity"].remedy).terms[1:] == ("lag(x)", "lag(x)^2")


@pytest.mark.parametrize(
    ("formula", "options", "said"),
    [
        ("y ~ lag(x)", {"time": "step"}, r'"step" is 0 on both row \d+ and row \d+.*panel='),
        ("y ~ lag(x)", {"time": "x"}, "whole numbers or dates"),
        ("y ~ lag(log(x - 1.5))", {}, "infinite"),
        ("y ~ lag(x, 0)", {}, "whole number from 1"),
        ("y ~ lag(scale(x))", {}, "outside"),
    ],
)
def test_errors(formula, options, said):
    with pytest.raises(suora.SuoraError, match=said):
        suora.fit(formula, TABLE, **options)


def test_a_lead_undoes_a_lag():
    fit = suora.fit("x ~ lead(lag(x, 2), 2)", TABLE, time="step", panel="unit")
    assert fit.coef.tolist() == [0, 1]
