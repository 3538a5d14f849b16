"""The printed summary."""

import re

import numpy as np
import pandas as pd
from helpers import mixed_table

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


def flowing(document):
    return " ".join(str(document).split())


def test_the_slope_is_said_in_words():
    fit = suora.from_summary(n=50, mean_x=10, mean_y=100, sd_x=2, sd_y=8, r=-0.5)
    assert "y is 2.00 lower for each increase of 1 in x (95% CI 0.99 to 3.01)." in flowing(fit)


def test_logs_are_said_in_percent():
    fit = suora.fit("log10(y) ~ log(x) + z", DATA)
    per_percent, per_unit = 100 * (10 ** (fit.coef[1] * np.log(1.01)) - 1), 100 * (1 - 10 ** fit.coef[2])
    assert f"y is {per_percent:.3g}% higher for each 1% increase in x" in flowing(fit)
    assert f"y is {per_unit:.2f}% lower for each increase of 1 in z" in flowing(fit)


def test_long_names_fit_80_columns_and_p_is_never_zero():
    name = "a very long name for a column, " * 3
    text = str(suora.fit(f"y ~ `{name}` * g", DATA | {name: DATA["x"] * 1e-7}).summary(check=False))
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"(?<![\d.<])0\.0000?(?!\d)", text)


def test_the_effect_within_a_product_is_called_an_average():
    said = [
        "on average" not in flowing(suora.fit(text, DATA).summary(check=False)) for text in ("y ~ x + z", "y ~ x:z")
    ]
    assert said == [True, False]


def test_a_trend_within_one_day_is_given_by_the_hour():
    hours = np.arange(12)
    y = 3.21 * hours + 0.001 * np.sin(hours)
    fit = suora.fit("y ~ time", {"time": pd.date_range("2020-01-01", periods=12, freq="h"), "y": y})
    assert re.search(r"3\.2(1|09)\d* higher for each hour", flowing(fit.summary(check=False)))


def test_a_term_that_is_an_expression_can_be_printed():
    assert f"{np.polyfit(np.sqrt(DATA['x']), DATA['y'], 1)[0]:.4g} sqrt(x)" in str(suora.fit("y ~ sqrt(x)", DATA))
