"""Verdicts against known faults."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table

import suora

DATA = mixed_table(50)


def problems(fit):
    return [check.name for check in fit.check().problems]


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


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def test_a_strong_curve_is_not_ticked_and_its_symptoms_are_doubts():
    x = np.linspace(0, 9, 25)
    checks = suora.fit(x, np.exp(x + 0.02 * noise(25))).check()
    assert [(one.name, one.remedy) for one in checks.problems] == [("linearity", {"formula": "log(y) ~ x"})]
    assert "symptom of the bend" in checks["independence"].message and checks["independence"] in checks.doubts
    assert checks.repairs()["repair"][0] == "take the logarithm of y"


def test_a_power_law_is_sent_to_logarithms_and_keeps_its_largest_rows():
    x = np.exp(2 * noise(40, 1))
    checks = suora.fit(x, x**0.7 * np.exp(0.3 * noise(40))).check()
    assert checks.problems[0].remedy == {"formula": "log(y) ~ log(x)"}
    assert checks.problems[0].suggestion == "Take the logarithm of both."


@pytest.mark.parametrize("count", [1, 5])
def test_far_rows_that_hide_each_other_are_not_taken_for_a_curve(count):
    x = np.append(np.linspace(1, 5, 35), 14 + 0.1 * np.arange(count))
    fit = suora.fit(x, np.where(x < 10, x, 2) + 0.3 * noise(35 + count))
    (problem,) = fit.check().problems
    assert (problem.name, problem.rows) == ("influence", tuple(range(35, 35 + count)))
    resistant = fit.refit(**problem.remedy)
    assert resistant.check().problems == [] and resistant.check()["outliers"].rows == problem.rows


def test_the_top_of_a_dilution_series_is_no_stray():
    x = 2.0 ** np.arange(12)
    assert np.mean([bool(problems(suora.fit(x, x + noise(12, seed)))) for seed in range(100)]) <= 0.08
    assert problems(suora.fit(x, x - 1e-4 * x**2 + noise(12)))[0] == "linearity"


def test_two_values_are_sent_to_robust_errors():
    x = noise(200)
    fit = suora.fit(x, (noise(200, 1) < 0.3 * x) * 1)
    assert [(one.name, one.remedy) for one in fit.check().problems] == [("constant_variance", {"vcov": "HC3"})]
    assert problems(fit.refit(vcov="HC3")) == []


@pytest.mark.parametrize("order", [["unit", "day"], ["day", "unit"]])
@pytest.mark.parametrize("lasting", [0, 2])
def test_a_panel_is_judged_within_its_units(order, lasting):
    days = pd.date_range("2020-01-01", periods=10, freq="YS")
    table = pd.DataFrame({"unit": np.repeat(np.arange(30), 10), "day": np.tile(days, 30)})
    table["y"] = lasting * np.repeat(noise(30, 1), 10) + noise(300)
    assert ("independence" in problems(suora.fit("y ~ day", table.sort_values(order)))) == bool(lasting)


def test_groups_are_all_judged_and_summed_up():
    x, g = np.tile(np.linspace(1, 9, 30), 20), np.repeat(np.arange(20), 30)
    fits = suora.fit("y ~ x", {"x": x, "g": g, "y": np.where(g < 17, x, 5 * np.log(x)) + 0.1 * noise(600)}, by="g")
    check = fits.check()["linearity"]
    assert check.verdict == "problem" and "3 of 20 groups: 17, 18 and 19" in check.message
    assert "17, 18 and 19" not in fits.refit(**check.remedy).check()["linearity"].message


def test_labels_name_the_rows():
    x = np.arange(30.0)
    table = {"x": x, "y": x + noise(30) + 15 * (x == 12), "well": [f"B{k}" for k in range(30)]}
    fit = suora.fit("y ~ x", table, label="well")
    assert "B12" in fit.check()["outliers"].message and fit.influence().row(12).count("B12") == 1


def test_results_mention_a_failed_check_that_they_rest_on():
    x = np.linspace(1, 9, 30)
    fit = suora.fit(x, 5 * np.log(x) + 0.1 * noise(30))
    with pytest.warns(suora.SuoraWarning, match="fails a check.*bend"):
        fit.invert(5)
    with pytest.warns(suora.SuoraWarning, match="fails a check.*bend"):
        fit.detection_limits()
    assert "fails a check" in str(fit.explain()) and "fails a check" not in str(fit.refit("y ~ log(x)").explain())


def test_only_clusters_that_hold_related_rows_allow_for_dependence():
    unit, day = np.repeat(np.arange(30), 10), np.tile(np.arange(10), 30)
    fit = suora.fit("y ~ day", {"unit": unit, "day": day, "y": 2 * noise(30, 1)[unit] + noise(300)})
    verdicts = [fit.refit(cluster=name, vcov="CR1").check()["independence"].verdict for name in ("unit", "day")]
    assert verdicts == ["ok", "problem"]


def test_a_missing_intercept_is_restored():
    x = np.linspace(1, 9, 40)
    assert suora.fit(x, 50 + 2 * x + noise(40), intercept=False).check().problems[0].remedy == {"formula": "y ~ x"}


def test_a_missing_interaction_is_not_ticked():
    x, z = noise(80, 1), np.tile([-1, 1], 40)
    assert suora.fit("y ~ x + z", {"x": x, "z": z, "y": x * z + noise(80)}).check()["linearity"].verdict != "ok"
