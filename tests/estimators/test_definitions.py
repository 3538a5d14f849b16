"""The estimates, errors and options of the other estimators against their definitions."""

import numpy as np
import pytest
from helpers import all_slopes, points
from numpy.testing import assert_allclose
from scipy import optimize, stats
from textbook import assert_columns

import suora

X, Y = points(60, 11)
DESIGN, W = np.column_stack([np.ones(60), X]), np.random.default_rng(0).uniform(0.5, 2, 60)
LEAST_SQUARES_ONLY = ["r2", "adj_r2", "sst", "ssm", "sse", "f", "f_p", "loglik", "aic", "bic"]


def assert_inference(fit, coef, vcov, df, rtol=1e-7):
    """The table, a constraint and the band all follow from the estimates and their covariance."""
    se, at, t = np.sqrt(np.diag(vcov)), np.array([1, 5]), stats.t.isf(0.1, df)
    assert_allclose(fit.vcov, vcov, rtol)
    expected = {"estimate": coef, "std_error": se, "conf_low": coef - t * se, "conf_high": coef + t * se}
    expected |= {"statistic": (coef - 1) / se, "p_value": 2 * stats.t.sf(np.abs(coef - 1) / se, df)}
    assert_columns(fit.coefficients(0.8, null={"Intercept": 1, "x": 1}), expected, rtol)
    mean, error = at @ coef, np.sqrt(at @ vcov @ at)
    assert_columns(fit.hypothesis("Intercept + 5*x"), {"estimate": mean, "std_error": error}, rtol)
    assert_columns(fit.predict(5, 0.8, weights=1), {"fit": mean, "se_fit": error, "conf_high": mean + t * error}, rtol)


def deming(x, y, ratio):
    """The first principal axis, once the errors of x and y are alike."""
    axis = np.linalg.eigh(np.cov(x, y / np.sqrt(ratio)))[1][:, -1]
    slope = np.sqrt(ratio) * axis[1] / axis[0]
    return np.array([y.mean() - slope * x.mean(), slope])


@pytest.mark.filterwarnings("ignore:.*no scatter")
@pytest.mark.parametrize("ratio", [None, 0.2, 4])
def test_deming_and_its_jackknife(ratio):
    left_out = np.array([deming(np.delete(X, k), np.delete(Y, k), ratio or 1) for k in range(60)])
    fit = suora.fit(X, Y, method="deming", ratio=ratio)
    assert_inference(fit, deming(X, Y, ratio or 1), 59 * np.cov(left_out.T, ddof=0), 58)


@pytest.mark.filterwarnings("ignore:.*no scatter")
def test_york_is_least_squares_in_the_line_and_the_true_x_together():
    data = {"x": X, "y": Y, "sx": W / 4, "sy": W[::-1]}

    def misfit(unknown):
        return np.append((X - unknown[2:]) / data["sx"], (Y - unknown[0] - unknown[1] * unknown[2:]) / data["sy"])

    best = optimize.least_squares(misfit, [1, 1, *X], "3-point", xtol=1e-14, ftol=1e-14, gtol=1e-14)
    fit = suora.fit("y ~ x", data, method="york", x_error="sx", y_error="sy")
    assert_inference(fit, best.x[:2], np.linalg.inv(best.jac.T @ best.jac)[:2, :2], np.inf, 1e-5)
    assert f"{2 * best.cost / 58:.3g}" in " ".join(fit.notes)


@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
def test_huber_solves_its_equations(weights):
    fit, root = suora.fit(X, Y, method="huber", weights=weights), np.ones(60) if weights is None else np.sqrt(W)
    design, e = DESIGN * root[:, None], root * (Y - DESIGN @ fit.coef)
    scale = np.median(np.abs(e)) / 0.6745
    psi, inside = np.clip(e / scale, -1.345, 1.345), np.abs(e / scale) <= 1.345
    assert_allclose(psi @ design, 0, atol=1e-6)
    assert fit.sigma == pytest.approx(scale)
    factor = (1 + 2 * inside.var(ddof=1) / (60 * inside.mean() ** 2)) * scale / inside.mean()
    vcov = factor**2 * (psi @ psi) / 58 * np.linalg.inv(design.T @ design)
    assert_inference(fit, fit.coef, vcov, 58)


def s_scale(coef):
    def excess(scale):
        u = np.minimum(np.abs(Y - DESIGN @ coef) / (1.54764 * scale), 1)
        return np.sum(1 - (1 - u * u) ** 3) / 58 - 0.5

    return optimize.brentq(excess, 0.01, 100)


def test_mm_has_the_least_s_scale_and_solves_its_equations():
    fit = suora.fit(X, Y, method="mm")
    least = optimize.minimize(s_scale, [1, 1], method="Nelder-Mead", options={"fatol": 1e-10}).fun
    assert fit.sigma == pytest.approx(least)
    u = (Y - DESIGN @ fit.coef) / (4.685061 * least)
    assert_allclose(u * np.maximum(1 - u * u, 0) ** 2 @ DESIGN, 0, atol=1e-6)


@pytest.mark.parametrize("q", [None, 0.25])
def test_weights_multiply_the_loss_of_a_quantile(q):
    i, _ = np.triu_indices(60, 1)
    slopes = all_slopes(X, Y)
    lines = np.column_stack([Y[i] - slopes * X[i], slopes])
    e = Y - lines @ DESIGN.T
    best = lines[np.argmin(e * ((q or 0.5) - (e < 0)) @ W)]
    assert_allclose(suora.fit(X, Y, method="quantile", q=q, weights=W).coef, best)


def test_theil_sen_tests_any_slope_by_kendall_and_has_a_scale():
    fit = suora.fit(X, Y, method="theil-sen")
    expected = stats.kendalltau(X, Y - 0.9 * X, method="asymptotic", alternative="greater").pvalue
    assert fit.coefficients(alternative="greater", null={"x": 0.9})["p_value"][1] == pytest.approx(expected)
    line = stats.theilslopes(Y, X)
    assert fit.se[1] == pytest.approx((line.high_slope - line.low_slope) / (2 * stats.norm.ppf(0.975)))
    assert fit.sigma == pytest.approx(stats.median_abs_deviation(Y - line.slope * X) / 0.6745)


def test_the_intercept_of_passing_bablok_follows_its_slope():
    table = suora.fit(X, Y, method="passing-bablok").coefficients(0.9)
    intercept, slope = table["estimate", "conf_low", "conf_high"].to_numpy()
    assert_allclose(intercept, [np.median(Y - b * X) for b in slope[[0, 2, 1]]])


@pytest.mark.parametrize("method", ["huber", "mm", "theil-sen"])
def test_a_scale_gives_the_interval_for_a_new_observation(method):
    fit = suora.fit(X, Y, method=method)
    se = np.sqrt([1, 5] @ fit.vcov @ [1, 5] + fit.sigma**2)
    assert_columns(fit.predict(5), {"se_pred": se, "pred_low": fit.coef @ [1, 5] - stats.t.isf(0.025, 58) * se})


@pytest.mark.parametrize("method", ["quantile", "huber", "mm", "theil-sen", "deming", "passing-bablok"])
def test_what_the_others_share_with_least_squares_and_what_they_lack(method):
    fit = suora.fit(X, Y, method=method)
    assert_allclose(fit.residuals, Y - DESIGN @ fit.coef, atol=1e-12)
    assert fit.coefficients()["std_estimate"][1] == pytest.approx(fit.slope * X.std() / Y.std())
    assert_columns(fit.statistics(), {"n": 60, "df_resid": 58} | dict.fromkeys(LEAST_SQUARES_ONLY, np.nan))
    for name in LEAST_SQUARES_ONLY:
        with pytest.raises(suora.ModelError):
            getattr(fit, name)


@pytest.mark.parametrize("q", [0.5, 0.3])
def test_a_quantile_has_powells_sandwich_in_the_window_of_hall_and_sheather(q):
    design = np.column_stack([np.ones(801), np.linspace(0, 9, 801)])
    y = design[:, 1] + np.random.default_rng(0).normal(size=801)
    fit, z = suora.fit(design[:, 1], y, method="quantile", q=q), stats.norm.ppf(q)
    e = y - design @ fit.coef
    band = (1.96**2 * 1.5 * stats.norm.pdf(z) ** 2 / (2 * z**2 + 1) / len(e)) ** (1 / 3)
    window = np.ptp(stats.norm.ppf([q - band, q + band])) * min(e.std(ddof=1), stats.iqr(e) / 1.34)
    density = stats.norm.pdf(e, scale=window / np.sqrt(12)) * np.where(np.abs(e) < 1e-9, 0.5, 1)
    bread = np.linalg.inv(design.T * density @ design)
    assert_allclose(fit.vcov, q * (1 - q) * bread @ design.T @ design @ bread)


def test_ties_narrow_the_interval_of_theil_sen():
    x = np.arange(60) // 25
    table, line = suora.fit(x, Y, method="theil-sen").coefficients(), stats.theilslopes(Y, x)
    assert_allclose([table["conf_low"][1], table["conf_high"][1]], [line.low_slope, line.high_slope])
