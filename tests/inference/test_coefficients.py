"""The table of coefficients, and the coverage of its intervals."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import stats
from textbook import CLASSICAL, ROBUST, assert_columns, each

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan


def test_two_levels_give_the_pooled_t_test():
    fit, groups = suora.fit("y ~ h", FRAME), [FRAME["y"][FRAME["h"] == level] for level in "vu"]
    expected = stats.ttest_ind(*groups)
    assert_allclose([fit.t[1], fit.p[1]], [expected.statistic, expected.pvalue])
    assert_allclose(fit.coefficients().loc[1, ["conf_low", "conf_high"]].astype(float), expected.confidence_interval())


def test_intervals_cover_95_percent():
    random, covered = np.random.default_rng(0), []
    for _ in range(2000):
        x = random.uniform(0, 10, 8)
        fit = suora.fit(np.append(x, [0, 10]), 1 + 2 * np.append(x, [0, 10]) + random.normal(size=10))
        slope, row = fit.coefficients().row(1, named=True), fit.predict(7).row(0, named=True)
        pairs = ((slope, "conf", 2), (row, "conf", 15), (row, "pred", 15 + random.normal()))
        covered.append([own[f"{name}_low"] < truth < own[f"{name}_high"] for own, name, truth in pairs])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.015)


@each(CLASSICAL | ROBUST)
@pytest.mark.parametrize(
    "options",
    [{}, {"level": 0.8, "alternative": "less", "null": {"x": 0.25}}, {"alternative": "greater"}],
    ids=["default", "less", "greater"],
)
def test_the_table(case, options):
    table, expected = case.fit.coefficients(**options), case.coefficients(**options)
    assert table.columns == list(expected) + ["identified"] * bool(np.isnan(case.fit.coef).any())
    assert_columns(table, expected)


@each(CLASSICAL | ROBUST)
def test_the_properties(case):
    fit, expected = case.fit, case.coefficients()
    assert fit.terms == tuple(case.terms)
    assert_allclose(
        [fit.coef, fit.se, fit.t, fit.p], [expected[name] for name in ("estimate", "std_error", "statistic", "p_value")]
    )
    assert_allclose(fit.intercept, case.coef[0] if case.intercept else np.nan)
    live = np.isin(case.terms, case.live)
    assert_allclose(fit.vcov[np.ix_(live, live)], case.vcov)
    assert np.isnan(fit.vcov[~live]).all()
