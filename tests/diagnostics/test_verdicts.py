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
