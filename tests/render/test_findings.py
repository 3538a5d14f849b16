"""The sentences of a summary say what the tables say, and nothing that the rows do not identify."""

import re

import numpy as np
import polars as pl
import pytest

import suora

RANDOM, N = np.random.default_rng(5), 400
TABLE = pl.DataFrame(
    {
        "x": RANDOM.uniform(1, 9, N),
        "a": RANDOM.integers(0, 2, N),
        "b": RANDOM.integers(0, 2, N),
        "g": RANDOM.choice(["p", "q", "r"], N),
        "id": np.arange(N) % 40,
        "e": RANDOM.normal(size=N),
    }
)
x, a, b, g, e = (pl.col(name) for name in "xabge")


def said(formula, y, **more):
    fit = suora.fit(formula, TABLE.with_columns(y=y, **more))
    return fit, " ".join(str(fit.summary(check=False)).split())


def test_an_indicator_of_a_logged_response():
    fit, text = said("log(y) ~ a + x", (x / 10 - 0.3 * a + e / 5).exp())
    value, low, high = -100 * np.expm1(fit.coefficients()["estimate", "conf_high", "conf_low"].row(1))
    claim = f"y is {value:.1f}% lower where a is 1 than where it is 0 (95% CI {low:.1f}% to {high:.1f}%)."
    assert f"With the other variables held fixed, {claim}" in text


def test_numbers_that_only_sum_like_an_indicator_are_not_one():
    assert "where x is" not in str(suora.fit([0.5, 0.5, 0.5, 1.5], [1, 2, 2.5, 7]))


def test_a_difference_in_differences():
    fit, text = said("y ~ a * b", a + b + 3 * a * b + e)
    assert f"from a = 0 to a = 1 is {fit.coef[3]:.2f} higher where b is 1 than where it is 0" in text


def test_a_category_is_judged_by_its_own_f():
    fit, text = said("y ~ g + x", (g == "q") * 0.5 - (g == "r") * 0.5 + e)
    assert f"y differs with g (F(2, 396) = {fit.anova('marginal')['statistic'][0]:.1f}, p < 0.001)" in text
    assert re.search(r"highest where g is q: \S+ higher than at the lowest, r", text)
    assert "do not show that y differs with g" in said("y ~ g", e)[1]


@pytest.mark.parametrize("formula", ["y ~ x + x^2", "y ~ poly(x, 2)"])
def test_a_curve_that_turns(formula):
    fit, text = said(formula, e - (x - 4) ** 2)
    assert f"highest where x is about {-fit.coef[1] / (2 * fit.coef[2]):.2f}" in text
    assert "highest" not in said(formula, e + x**2)[1]


def test_a_logarithm_in_an_interaction_stays_in_percent():
    fit, text = said("y ~ log(x) * g", 300 * x.log() + e)
    slope = fit.coef[1] + np.array([(TABLE["g"] == level).mean() for level in "qr"]) @ fit.coef[-2:]
    assert f"on average {slope * np.log(1.01):.4f} higher for each 1% increase in x" in text


def test_what_is_not_identified_is_marked_and_never_a_finding():
    with pytest.warns(suora.SuoraWarning):
        fit, text = said("y ~ x + odd + C(id)", x + e, odd=pl.col("id") % 2)
    assert fit.coefficients()["identified"][1:3].to_list() == [True, False]
    assert "where odd is" not in text
    assert "id 39 rows" in text


def test_long_names_stay_in_their_column():
    name = "concentration of the analyte in the second fraction"
    lines = (
        str(suora.fit(f"e ~ `{name}` * g", TABLE.rename({"x": name})).summary(check=False)).split("\n\n")[1].split("\n")
    )
    assert max(map(len, lines)) <= 80
    assert len({len(line) for line in lines if len(line) > 30}) == 1


def test_an_interaction_with_a_curve_is_one_test():
    fit, text = said("y ~ a * (x + x^2)", a * x + e)
    assert f"depends on x (F(2, 394) = {fit.hypothesis('a:x', '`a:x^2`')['statistic'][0]:.0f}," in text


def test_a_curve_is_told_from_end_to_end():
    fit, text = said("y ~ I(1/x)", 20 / x + e)
    low, high = TABLE["x"].min(), TABLE["x"].max()
    assert f"y is {fit.slope * (1 / low - 1 / high):.2f} lower where x is {high:.6g} than where it is {low:.6g}" in text


@pytest.mark.parametrize("formula", ["y ~ x + x:g", "y ~ 0 + C(a):g"])
def test_a_category_without_a_term_of_its_own_is_not_lost(formula):
    assert "y differs with g (F(2," in said(formula, (g == "q") * x + e)[1]


def test_a_column_that_enters_two_ways_is_never_changed_in_one():
    fit, text = said("y ~ C(b) + b:x", b + e)
    assert "where b is" not in text and "increase of 1 in b" not in text
    with pytest.raises(suora.ModelError, match="both as a number and as a category"):
        fit.means("C(b)")


def test_a_threshold_follows_its_number_in_a_plot():
    fit = said("y ~ x + I(x > 5)", x + 4 * (x > 5) + e)[0]
    across, up = fit.plot("effect", of="x").axes[0].lines[0].get_data()
    assert up == pytest.approx(fit.predict(across)["fit"].to_numpy())


def test_a_quantile_is_named():
    assert "The 0.1 quantile of e is" in str(suora.fit("e ~ x", TABLE, method="quantile", q=0.1).summary(check=False))
