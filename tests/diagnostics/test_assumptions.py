"""Tests of the assumptions against statsmodels and their definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import mixed_table
from numpy.testing import assert_allclose
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor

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
