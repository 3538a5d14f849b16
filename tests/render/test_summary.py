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
    assert "Each 1 more x goes with 2.00 less y; 95% CI 0.99 to 3.01." in flowing(fit)


def test_logs_are_said_in_percent():
    fit = suora.fit("log10(y) ~ log(x) + z", DATA)
    per_percent, per_unit = 100 * (10 ** (fit.coef[1] * np.log(1.01)) - 1), 100 * (1 - 10 ** fit.coef[2])
    assert f"1% more x goes with {per_percent:.3g}% more y" in flowing(fit)
    assert f"1 more z goes with {per_unit:.2f}% less y" in flowing(fit)


def test_long_names_fit_80_columns_and_p_is_never_zero():
    name = "a very long name for a column, " * 3
    text = str(suora.fit(f"y ~ `{name}` * g", DATA | {name: DATA["x"] * 1e-7}).summary(check=False))
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"(?<![\d.<])0\.0000?(?!\d)", text)
