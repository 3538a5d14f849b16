"""Influence against refitting, tests against statsmodels, and verdicts against known faults."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import mixed_table
from numpy.testing import assert_allclose
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor

import suora

DATA = mixed_table(50)


def problems(fit):
    return [check.name for check in fit.check().problems]


def test_influence_is_what_leaving_a_row_out_does():
    fit = suora.fit("y ~ x + g", DATA, weights="w")
    table, without = fit.influence(dfbetas=True).row(7, named=True), fit.refit(exclude=[7])
    change = fit.coef - without.coef
    assert table["cooks_d"] == pytest.approx(change @ np.linalg.solve(fit.vcov, change) / 4)
    assert table["student_residual"] == pytest.approx(table["std_residual"] * fit.sigma / without.sigma)
    assert_allclose([table[f"dfbetas_{term}"] for term in fit.terms], change / (fit.se * without.sigma / fit.sigma))


def test_tests_and_vif_agree_with_statsmodels():
    fit = suora.fit("y ~ x + z + w", DATA)
    design = sm.add_constant(np.column_stack([DATA[name] for name in "xzw"]))
    theirs, ours = sm.OLS(DATA["y"], design).fit(), dict(fit.tests().select("test", "p_value").rows())
    assert ours["breusch-pagan"] == pytest.approx(diagnostic.het_breuschpagan(theirs.resid, design)[1])
    assert ours["reset"] == pytest.approx(float(diagnostic.linear_reset(theirs, 3, use_f=True).pvalue), rel=1e-5)
    assert ours["anderson-darling"] == pytest.approx(diagnostic.normal_ad(theirs.resid)[1])
    assert_allclose(fit.vif()["vif"], [variance_inflation_factor(design, j) for j in (1, 2, 3)])


def test_durbin_watson_p_values_are_uniform():
    random, x = np.random.default_rng(0), np.arange(15.0)
    p_values = [suora.fit(x, random.normal(size=15)).tests()["p_value"][3] for _ in range(600)]
    assert_allclose(np.quantile(p_values, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.05)


@pytest.mark.parametrize("n", [25, 150])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x * g + h"])
def test_sound_weighted_models_raise_few_alarms(formula, n):
    def sample(seed):
        data = mixed_table(n, seed)
        return data | {"y": data["x"] + data["z"] * np.random.default_rng([seed, 1]).normal(size=n)}

    assert np.mean([bool(problems(suora.fit(formula, sample(seed), weights="w"))) for seed in range(250)]) <= 0.08


@pytest.mark.parametrize("n", [200, 60_000])
@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("linearity", lambda x, e: 5 * np.log(x) + 0.4 * e),
        ("constant_variance", lambda x, e: 20 + x + 0.3 * x * e),
        ("independence", lambda x, e: x + np.convolve(e, [1, 0.8, 0.5], "same")),
        ("normality", lambda x, e: x + np.exp(0.7 * e)),
        ("outliers", lambda x, e: x + e + 12 * (np.arange(len(e)) == 40)),
    ],
)
def test_one_fault_shows_as_one_and_its_advice_mends_it(name, response, n):
    random = np.random.default_rng(2)
    x = np.sort(random.uniform(1, 10, n))
    fit = suora.fit(x, response(x, random.normal(size=n)))
    assert problems(fit) == [name]
    assert problems(eval(fit.check()[name].advice.partition("Try: ")[2])) == []


def test_an_outlier_is_named_with_the_slope_either_way():
    x = np.arange(30.0)
    y = x + np.random.default_rng(2).normal(size=30) + 15 * (x == 25)
    check = suora.fit(x, y).check()["outliers"]
    assert check.rows == (25,)
    assert f"{suora.fit(x, y, exclude=[25]).slope:.3g} without" in check.message


def test_seasons_are_offered_for_a_dated_series():
    days = pd.date_range("2015-01-01", periods=96, freq="MS")
    y = 6 * np.sin(days.month.to_numpy() * np.pi / 6) + np.random.default_rng(3).normal(size=96)
    fit = suora.fit("y ~ day", pd.DataFrame({"day": days, "y": y}))
    assert fit.check().problems[0].remedy == {"formula": "y ~ day + month(day)"}


def test_collinearity_is_of_variables_not_of_their_powers():
    assert problems(suora.fit("y ~ poly(x, 2) + x:z + z", DATA, weights="w", where="g != 'b'")) == []
    twin = DATA | {"twin": DATA["x"] + 0.1 * np.random.default_rng(4).normal(size=50)}
    assert suora.fit("y ~ x + twin", twin).check()["collinearity"].verdict == "problem"


def test_too_few_rows_are_never_ok():
    checks = suora.fit([1, 2, 3, 4, 5, 6], [1.1, 1.9, 3.2, 3.9, 5.1, 5.9]).check()
    assert {check.verdict for check in checks} == {"not applicable"}


def test_rows_sorted_by_the_response_do_not_look_dependent():
    x, e = np.random.default_rng(5).normal(size=(2, 200))
    order = np.argsort(x + e)
    assert problems(suora.fit(x[order], (x + e)[order])) == []


def test_a_straight_calibration_with_blanks_is_sent_to_weights():
    random, x = np.random.default_rng(6), np.repeat([0, 0.5, 1, 5, 10, 50, 100], 3)
    fits = [suora.fit(x, 20 + 1500 * x + (5 + 30 * x) * random.normal(size=21)) for _ in range(100)]
    remedies = [str(check.remedy) for fit in fits for check in fit.check().problems]
    assert sum("linearity" in problems(fit) for fit in fits) <= 8
    assert not any("log(y)" in remedy for remedy in remedies) and sum("weights" in remedy for remedy in remedies) > 40
