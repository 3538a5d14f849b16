"""The other estimators against brute force, and the coverage of their intervals."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import all_slopes, points
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import suora

METHODS = ["quantile", "huber", "mm", "theil-sen", "deming", "passing-bablok", "york"]


def test_theil_sen_agrees_with_scipy():
    x, y = points(700, 0)
    fit, expected = suora.fit(x, y, method="theil-sen"), stats.theilslopes(y, x, 0.9, method="joint")
    row = fit.coefficients(0.9).row(1, named=True)
    assert_allclose([fit.slope, fit.intercept, row["conf_low"], row["conf_high"]], expected)
    assert fit.p[1] == pytest.approx(stats.kendalltau(x, y, method="asymptotic").pvalue, rel=1e-6)


@pytest.mark.parametrize("n", [30, 401])
def test_passing_bablok_follows_its_definition(n):
    x, y = (np.round(4 * values) for values in points(n, 1))
    every = all_slopes(x, y)
    every = np.sort(every[~np.isnan(every) & (every != -1)])
    count, shift = len(every), np.sum(every < -1)
    first = round((count - stats.norm.ppf(0.975) * np.sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
    row = suora.fit(x, y, method="passing-bablok").coefficients().row(1, named=True)
    expected = [
        every[[(count - 1) // 2 + shift, count // 2 + shift]].mean(),
        every[first - 1 + shift],
        every[count - first + shift],
    ]
    assert_allclose([row["estimate"], row["conf_low"], row["conf_high"]], expected)


@pytest.mark.parametrize("q", [0.03, 0.5, 0.8])
@pytest.mark.parametrize(("n", "decimals"), [(15, None), (400, 0), (9000, None), (9000, 0)])
@pytest.mark.filterwarnings("ignore:.*has no error")
def test_quantile_reaches_the_minimum_of_the_linear_programme(n, decimals, q):
    x, y = points(n, 2, decimals)
    design = np.column_stack([np.ones(n), x, np.arange(n) % 3 == 0, x**2])
    residual = suora.fit(design[:, 1:], y, method="quantile", q=q).residuals
    dual = optimize.linprog(
        -y, A_eq=sparse.csr_array(design.T), b_eq=np.zeros(4), bounds=(q - 1, q), method="highs-ipm"
    )
    assert residual @ (q - (residual < 0)) == pytest.approx(-dual.fun, rel=1e-9)


def test_huber_agrees_with_statsmodels():
    x, y = points(200, 3)
    expected = sm.RLM(y, sm.add_constant(x), sm.robust.norms.HuberT()).fit(tol=1e-12)
    fit = suora.fit(x, y, method="huber")
    assert_allclose([fit.coef, fit.se], [expected.params, expected.bse], rtol=1e-3)


@pytest.mark.parametrize("n", [60, 20_000])
def test_mm_ignores_a_third_of_the_rows_and_repeats(n):
    x, y = points(n, 4)
    x[: n // 3], y[: n // 3] = x[: n // 3] + 30, -20
    fit = suora.fit(x, y, method="mm")
    assert abs(fit.slope - 1) < 3 * fit.se[1] < 0.4
    assert suora.fit(x, y, method="mm").slope == fit.slope


def test_york_with_equal_errors_is_deming():
    x, y = points(50, 5)
    york = suora.fit(x, y, method="york", x_error=0.5, y_error=np.ones(50))
    assert_allclose(york.coef, suora.fit(x, y, method="deming", ratio=4).coef)


@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover(method):
    random, covered = np.random.default_rng(6), []
    for _ in range(150 if method == "mm" else 500):
        x = random.uniform(1, 10, 60)
        seen = x + random.normal(0, 0.5, 60) * (method in METHODS[4:])
        options = {"x_error": 0.5, "y_error": 0.5} if method == "york" else {}
        table = suora.fit(seen, 2 + x + random.normal(0, 0.5, 60), method=method, **options).coefficients()
        covered.append((table["conf_low"].to_numpy() < [2, 1]) & (table["conf_high"].to_numpy() > [2, 1]))
    assert_allclose(np.mean(covered, axis=0), 0.955, atol=0.04)


@pytest.mark.filterwarnings("ignore:.*no scatter")
@pytest.mark.parametrize("method", METHODS)
def test_each_predicts_saves_reports_and_groups(method, tmp_path):
    x, y = points(80, 7)
    options = {"method": method} | ({"x_error": 0.3, "y_error": 1.0} if method == "york" else {})
    fit = suora.fit(x, y, **options)
    fit.save(tmp_path / "model.json")
    assert suora.load(tmp_path / "model.json").coefficients().equals(fit.coefficients())
    assert fit.predict(5)["fit"][0] == pytest.approx(fit.intercept + 5 * fit.slope)
    assert {"Least squares", "Identity"} & set(fit.plot().axes[0].get_legend_handles_labels()[1])
    fit.report(tmp_path / "report.html")
    with pytest.raises(suora.ModelError, match="least squares"):
        fit.anova()
    groups = suora.fit(np.tile(x, 2), np.append(y, y + 1), by=np.repeat([1, 2], 80), **options).coefficients()
    assert_allclose(
        groups["conf_high"],
        np.append(fit.coefficients()["conf_high"], fit.coefficients()["conf_high"] + np.array([1, 0])),
        rtol=1e-5,
    )


def test_failure_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr("suora.estimators.m_estimation.MAX_ITERATIONS", 2)
    with pytest.raises(suora.ModelError, match="converge"):
        suora.fit(*points(50, 8), method="huber")


def test_mm_has_the_errors_of_lmrob():
    fit = suora.fit(np.arange(1, 9), [1.1, 2.3, 2.8, 4.2, 4.9, 6.1, 7.3, 20], method="mm")
    assert_allclose(fit.se, [0.1397, 0.0277], rtol=2e-3)


@pytest.mark.parametrize("n", [200, 9000])
@pytest.mark.parametrize("wild", [1e7, 9.97e36])
@pytest.mark.parametrize("method", ["quantile", "huber", "mm", "theil-sen", "passing-bablok"])
def test_how_wild_a_row_is_changes_nothing(method, wild, n):
    def fit(size):
        x, y = points(n, 9)
        y[5] = size
        x[5] = x[5] if method in ("quantile", "huber") else -2 * size
        return suora.fit(x, y, method=method)

    assert_allclose([fit(wild).coef, fit(wild).se], [fit(5000).coef, fit(5000).se], rtol=2e-2)
    assert fit(wild).slope == pytest.approx(fit(5000).slope, rel=1e-3)


@pytest.mark.parametrize("method", ["huber", "mm"])
def test_mostly_zeros_have_no_errors(method):
    x, y = points(500, 10)
    with pytest.warns(suora.SuoraWarning, match="exactly on the fit"):
        fit = suora.fit(x, y * (np.arange(500) % 5 == 0), method=method)
    assert np.abs(fit.coef).max() < 1e-9 and np.isnan(fit.se).all()
