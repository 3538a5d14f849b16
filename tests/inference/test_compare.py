"""Comparing fits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from statsmodels.stats.anova import anova_lm
from textbook import CLASSICAL, ERRORS, LARGE, SEVERAL, Case, assert_columns, each

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()


def test_compare_finds_nesting_and_the_leave_one_out_error():
    frame = COMPLETE.head(40).assign(k=np.arange(40) % 4)
    table = suora.compare(*(suora.fit(formula, frame) for formula in ("y ~ k", "y ~ C(k)", "y ~ x")))
    assert table["p_value"][1] == pytest.approx(
        anova_lm(smf.ols("y ~ k", frame).fit(), smf.ols("y ~ C(k)", frame).fit())["Pr(>F)"][1]
    )
    assert np.isnan(table["p_value"][2])
    lines = [np.polyfit(np.delete(frame["x"], k), np.delete(frame["y"], k), 1) for k in range(40)]
    errors = [y - np.polyval(line, x) for line, x, y in zip(lines, frame["x"], frame["y"], strict=True)]
    assert table["loo_rmse"][2] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_compare_can_keep_to_common_rows():
    table = suora.compare(suora.fit("y ~ z", FRAME), suora.fit("y ~ z + x", FRAME), common_rows=True)
    assert table["n"].tolist() == [398, 398]
    assert table["p_value"][1] == pytest.approx(suora.fit("y ~ z + x", FRAME).p[2])


@each(CLASSICAL)
def test_a_models_own_columns(case):
    left_out = np.array([case.x[row] @ case.without(row)[0] for row in range(case.n)])
    errors = np.exp(case.y) - np.exp(left_out) if case.is_logged else case.y - left_out
    expected = {name: case.statistics[name] for name in ("n", "df_resid", "r2", "adj_r2", "sigma", "aic", "bic")}
    expected |= {"model": ["mine"], "loo_rmse": np.sqrt(np.mean(errors**2)), "statistic": np.nan, "p_value": np.nan}
    assert_columns(suora.compare(case.fit, names=["mine"]), expected)


@pytest.mark.parametrize("options", [{}, *ERRORS.values()], ids=["classical", *ERRORS])
def test_nested_models_are_tested_under_the_larger_ones_errors_in_either_order(options):
    large = Case("y ~ x + z + g", SEVERAL, options | {"weights": "w"}, LARGE)
    small, (f, p) = large.fit.refit("y ~ x"), large.wald(large.solver[2:])
    expected = {
        "model": ["y ~ x (1)", large.formula, "y ~ x (3)"],
        "statistic": [np.nan, f, f],
        "p_value": [np.nan, p, p],
    }
    assert_columns(suora.compare(small, large.fit, small), expected)


@pytest.mark.parametrize("changes", [{"formula": "log(y) ~ x + z"}, {"formula": "y ~ x + z", "weights": "w"}])
def test_another_scale_or_other_weights_are_not_nested(changes):
    line = CLASSICAL["line"].fit
    assert np.isnan(suora.compare(line, line.refit(**changes))["p_value"][1])


def test_models_of_different_rows_are_refused():
    line = CLASSICAL["line"].fit
    with pytest.raises(suora.ModelError, match="common_rows"):
        suora.compare(line.refit(exclude=[0]), line.refit(exclude=[1]))
