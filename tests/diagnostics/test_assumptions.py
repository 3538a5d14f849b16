"""Tests of the assumptions against statsmodels and their definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor
from textbook import CLASSICAL, SMALL, assert_columns, each

import suora

DATA = mixed_table(50)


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


def unexplained(y, *columns):
    return np.sum(sm.OLS(y, np.column_stack(columns)).fit().resid ** 2)


def f_test(larger, smaller, df, df_resid):
    f = (larger - smaller) / df / (smaller / df_resid)
    return f, stats.f.sf(f, df, df_resid)


def breusch_pagan(case):
    predictors = sm.add_constant(case.x)
    statistic = case.n * sm.OLS(case.E**2, predictors).fit().rsquared
    return statistic, stats.chi2.sf(statistic, predictors.shape[1] - 1)


def durbin_watson(case):
    steps = np.diff(np.eye(case.n), axis=0)
    roots = linalg.svdvals(steps @ linalg.null_space(case.X.T)) ** 2
    roots = np.pad(roots, (0, case.df_resid - len(roots))) / 4
    mean, variance = roots.mean(), 2 * roots.var() / (case.df_resid + 2)
    statistic, size = sm.stats.durbin_watson(case.E), mean * (1 - mean) / variance - 1
    return statistic, stats.beta.cdf(statistic / 4, size * mean, size * (1 - mean))


def breusch_godfrey(case):
    statistic = case.n * (1 - unexplained(case.E, case.X, np.append(0, case.E[:-1])) / case.sse)
    return statistic, stats.chi2.sf(statistic, 1)


def reset(case):
    powers = [np.sqrt(case.w) * (case.x @ case.coef) ** power for power in (2, 3)]
    return f_test(case.sse, unexplained(case.Y, case.X, *powers), 2, case.df_resid - 2)


def outlier(case):
    sigmas = np.array([case.without(row)[1] for row in range(case.n)])
    largest = np.max(np.abs(case.E) / (sigmas * np.sqrt(1 - case.leverage)))
    return largest, min(2 * case.n * stats.t.sf(largest, case.df_resid - 1), 1)


def lack_of_fit(case):
    settings, cell = np.unique(case.x, axis=0, return_inverse=True)
    pure = unexplained(case.Y, np.eye(len(settings))[cell] * np.sqrt(case.w)[:, None])
    return f_test(case.sse, pure, len(settings) - case.p, case.n - len(settings))


DEFINITIONS = {
    "shapiro-wilk": lambda case: stats.shapiro(case.E),
    "anderson-darling": lambda case: diagnostic.normal_ad(case.E),
    "breusch-pagan": breusch_pagan,
    "durbin-watson": durbin_watson,
    "breusch-godfrey": breusch_godfrey,
    "reset": reset,
    "outlier": outlier,
    "lack-of-fit": lack_of_fit,
}


@each(CLASSICAL)
def test_each_test_follows_its_definition(case):
    statistics, p_values = zip(*(definition(case) for definition in DEFINITIONS.values()), strict=True)
    assert_columns(case.fit.tests(), {"test": list(DEFINITIONS), "statistic": statistics, "p_value": p_values}, 1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_anderson_darling_over_the_pieces_of_its_p_value(seed):
    y = np.random.default_rng(seed).normal(size=20) * (seed > 0) + stats.norm.ppf(np.linspace(0.03, 0.97, 20))
    x = np.arange(20) % 2
    fit = suora.fit(x, y if seed < 7 else np.exp(y))
    assert_allclose(fit.tests().row(1)[1:], diagnostic.normal_ad(fit.residuals))


@pytest.mark.filterwarnings("ignore:acorr_breusch_godfrey:FutureWarning")
def test_serial_tests_follow_the_dates_not_the_rows():
    days = np.random.default_rng(0).permutation(60)
    table = suora.fit("y ~ day", {"day": days.astype("datetime64[D]"), "y": SMALL["y"]}).tests()
    theirs = sm.OLS(SMALL["y"][np.argsort(days)], sm.add_constant(np.arange(60.0))).fit()
    assert table["statistic"][3] == pytest.approx(sm.stats.durbin_watson(theirs.resid))
    assert_allclose(table.row(4)[1:], diagnostic.acorr_breusch_godfrey(theirs, 1)[:2])
    assert np.isnan(table["statistic"][7])
