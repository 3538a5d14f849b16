"""The formula language."""

import contextlib
import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import mixed_table
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import suora

DATA = mixed_table(80)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ x:z + z + x", "Intercept z x x:z"),
        ("y ~ x * z - x:z - 1", "x z"),
        ("y ~ (x + z):w", "Intercept x:w z:w"),
        ("y ~ poly(x, 2) + x**2 + I(x^2)", "Intercept x x^2"),
        ("y ~ g * h", "Intercept g[b] g[c] h[v] g[b]:h[v] g[c]:h[v]"),
        ("y ~ 0 + g + h", "g[a] g[b] g[c] h[v]"),
        ("y ~ g:x", "Intercept g[a]:x g[b]:x g[c]:x"),
        ("y ~ x + g:x", "Intercept x x:g[b] x:g[c]"),
        ("y ~ C(g, ref='c')", "Intercept g[a] g[b]"),
        ("log(y) ~ . - g - h - unit - w", "Intercept x z"),
        ("Y ~ I(1/X)", "Intercept 1/x"),
    ],
)
def test_terms(formula, terms):
    fit = suora.fit(formula, DATA)
    assert fit.terms == tuple(terms.split())
    assert_allclose(suora.fit(fit.formula, DATA).fitted, fit.fitted)


def test_arithmetic_follows_the_usual_precedence():
    x, z = DATA["x"], DATA["z"]
    fit = suora.fit("y ~ I(-x^2 / 2 / z - (x - z) * 2^-1 + sin(pi * z))", DATA)
    assert_allclose(fit.coef, suora.fit(-(x**2) / 2 / z - (x - z) / 2 + np.sin(np.pi * z), DATA["y"]).coef)


def test_dot_leaves_out_what_keywords_name():
    assert suora.fit("y ~ . - g - h", DATA, weights="w", cluster="unit").terms == ("Intercept", "x", "z")


def test_levels_follow_their_declared_or_numeric_order():
    y = np.arange(6.0) ** 2
    declared = ["low", "mid", "high"]
    for frame in (
        pd.DataFrame({"g": pd.Categorical(declared * 2, [*declared, "unused"]), "y": y}),
        pl.DataFrame({"g": pl.Series(declared * 2, dtype=pl.Enum(declared)), "y": y}),
    ):
        assert suora.fit("y ~ g", frame).terms[1:] == ("g[mid]", "g[high]")
    assert suora.fit("y ~ C(g)", {"g": ["10", "9", "100"] * 2, "y": y}).terms[1:] == ("g[10]", "g[100]")
    assert suora.fit("y ~ flag", {"flag": [True, False] * 3, "y": y}).terms[1] == "flag[true]"


def test_dates_are_days_years_and_seasons():
    days = [date(2021, 1, 1) + timedelta(7 * k) for k in range(200)]
    data = {"day": days, "y": np.random.default_rng(0).normal(size=200)}
    per_day = suora.fit("y ~ day", data)
    assert suora.fit("y ~ years(day)", data).slope == pytest.approx(365.25 * per_day.slope)
    assert "per day" in str(per_day) and "per year" in str(per_day)
    assert suora.fit("y ~ month(day)", data).terms[1:3] == ("month(day)[Feb]", "month(day)[Mar]")
    assert suora.fit("y ~ day", data, where="day >= '2022-01-01'").n == sum(day.year > 2021 for day in days)
    assert per_day.predict("2022-03-01")["fit"][0] == per_day.predict(date(2022, 3, 1))["fit"][0]


def test_where_skips_rows_whose_truth_is_unknown():
    data = DATA | {"z": np.where(np.arange(80) < 5, np.nan, DATA["z"])}
    fit = suora.fit("y ~ x", data, where="not z < 2 and g in ('a', 'c') or h == 'v'")
    assert fit.n == np.sum((data["z"] >= 2) & (data["g"] != "b") | (data["h"] == "v"))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x + unti", 'Did you mean "unit"?\n  y ~ x + unti\n          ^'),
        ("y ~ (x + z)^2", "I((x + z)^2)"),
        ("y ~ lgo(x)", '"log"'),
        ("y ~ log(g)", "text"),
        ("y ~ x / z", "I(a/b)"),
        ("y ~ month(x)", "dates"),
        ("y ~ Temp (°C)", "`Temp (°C)`"),
        ("y ~ poly(x, 21)", "1 to 20"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested"),
        ("y ~ I(" + "+".join("x" * 2000) + ")", "chains"),
        ("y ~ x" + " " * 60_000, "characters"),
        ("y ~ " + "*".join(f"I(x + {k})" for k in range(30)), "terms"),
    ],
    ids=range(12),
)
def test_errors_say_what_to_do(formula, words):
    with pytest.raises(suora.FormulaError) as raised:
        suora.fit(formula, DATA | {"Temp (°C)": DATA["z"]})
    assert words in str(raised.value)


def test_an_id_is_named_as_the_cause():
    with pytest.raises(suora.ModelError, match='"id" is a category'):
        suora.fit("y ~ id", {"id": [f"k{k}" for k in range(5000)], "y": np.arange(5000.0)})


PIECES = [*"xzgy.+-*:^/()()~,012`>", "0.5", "ref=", "'a'", "==", "and", "not", "pi"]
PIECES += ["log(", "I(", "C(", "poly(", "scale(", "boxcox("]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.sampled_from(["y ~", "", "y ~ x +", "y ~ I("]),
    st.lists(st.sampled_from(PIECES), max_size=7),
    st.sampled_from(["", ")", "~ x"]),
)
def test_any_text_gives_a_fit_or_one_of_our_errors(start, pieces, end):
    with warnings.catch_warnings(), contextlib.suppress(suora.SuoraError):
        warnings.simplefilter("ignore", suora.SuoraWarning)
        assert suora.fit(" ".join([start, *pieces, end]), DATA).n == 80


def test_a_time_without_a_zone_is_in_that_of_the_column():
    frame = pd.DataFrame(
        {"t": pd.date_range("2020-01-01", periods=6, freq="h", tz="Asia/Tokyo"), "y": [0, 1, 2.1, 3, 4, 5]}
    )
    fit = suora.fit("y ~ t", frame)
    assert suora.fit("y ~ t", frame, where="t >= '2020-01-01 02:00'").n == 4
    for text in ("2020-01-01 02:00", "2019-12-31T17:00Z"):
        assert fit.predict([text])["fit"][0] == pytest.approx(fit.fitted[2])


def test_intervals_are_levels():
    frame = pd.DataFrame({"b": pd.cut(np.arange(6), 2), "y": [1, 3, 2, 5, 4, 7]})
    assert suora.fit("y ~ b", frame).slope == pytest.approx(10 / 3)
