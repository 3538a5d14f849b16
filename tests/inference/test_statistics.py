"""The numbers that describe a whole model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from textbook import CLASSICAL, ROBUST, SMALL, assert_columns, each

import suora


@each(CLASSICAL | ROBUST)
def test_the_table_and_the_properties(case):
    table = case.fit.statistics()
    assert table.columns == list(case.statistics)
    assert_columns(table, case.statistics)
    assert_allclose([getattr(case.fit, name) for name in case.statistics], list(case.statistics.values()))


@each(CLASSICAL)
def test_fitted_values_and_residuals_line_up_with_the_rows(case):
    assert_allclose(case.fit.fitted, case.by_row(case.x @ case.coef))
    assert_allclose(case.fit.residuals, case.by_row(case.y - case.x @ case.coef))


@pytest.mark.parametrize("name", ["x", "z"])
def test_a_line_agrees_with_scipy(name):
    fit, line = suora.fit(SMALL[name], SMALL["y"]), stats.linregress(SMALL[name], SMALL["y"])
    assert_allclose(
        [fit.slope, fit.intercept, fit.r, fit.p[1], *fit.se], [*line[:4], line.intercept_stderr, line.stderr]
    )


@pytest.mark.parametrize("name", ["slope", "r"])
def test_several_predictors_have_no_one_slope(name):
    with pytest.raises(suora.ModelError):
        getattr(CLASSICAL["several"].fit, name)


@each(CLASSICAL)
def test_descriptives(case):
    terms = case.terms[case.intercept :]
    values = np.column_stack([case.y, case.design(case.data, terms)[case.used]]).T
    cov = np.cov(values, aweights=case.w, ddof=0) * case.n / (case.n - 1)
    sd = np.sqrt(np.diag(cov))
    expected = {
        "variable": [case.formula.split()[0], *terms],
        "mean": np.average(values, 1, case.w),
        "sd": sd,
        "min": values.min(axis=1),
        "max": values.max(axis=1),
        "cov": cov[0],
        "cor": cov[0] / (sd[0] * sd),
    }
    assert_columns(case.fit.descriptives(), expected)


def test_a_constant_response_has_a_slope_of_zero_and_no_r2():
    fit = suora.fit(SMALL["x"], np.full(60, 0.1))
    assert (fit.slope, fit.intercept) == (0, 0.1) and np.isnan(fit.r2)


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_as_many_rows_as_terms_give_no_errors():
    fit = suora.fit([1, 3], [2, 8])
    assert_allclose([fit.coef, fit.se], [[-1, 3], [np.nan, np.nan]])


def test_descriptives_and_dropped_rows_add_up_over_many_blocks():
    random = np.random.default_rng(0)
    x = np.linspace(0, 9, 600_000)
    y = x + random.normal(size=len(x))
    x[::1000] = np.nan
    fit, kept = suora.fit(x, y), ~np.isnan(x)
    assert fit.n_dropped == 600
    assert_columns(fit.descriptives(), {"cov": np.cov(y[kept], x[kept])[0]})


def test_a_line_through_the_origin_has_a_slope():
    x, y = SMALL["x"], SMALL["y"]
    assert suora.fit(x, y, intercept=False).slope == pytest.approx(x @ y / (x @ x))
