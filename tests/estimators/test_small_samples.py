"""Errors for few clusters, short series and resampled rows, against their definitions and a known truth."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, signal, stats

import suora

RANDOM = np.random.default_rng(0)
G = np.repeat(np.arange(7), [1, 2, 3, 5, 8, 13, 28])
TABLE = pl.DataFrame({"g": G, "h": np.arange(60) % 6, "x": RANDOM.normal(size=60), "z": RANDOM.normal(size=7)[G]})
TABLE = TABLE.with_columns(y=pl.col("x") + RANDOM.normal(size=60))
X = np.column_stack([np.ones(60), TABLE["x"], TABLE["z"]])
PULL = np.linalg.pinv(X)
REST = np.eye(60) - X @ PULL
E = REST @ TABLE["y"].to_numpy()


def bell_mccaffrey(contrast):
    """The standard error and the degrees of freedom, with matrices of n by n."""
    adjusted = linalg.block_diag(*(linalg.inv(linalg.sqrtm(REST[np.ix_(k == G, k == G)])) for k in range(7)))
    weights = (np.arange(7)[:, None] == G) * (adjusted @ PULL.T @ contrast)
    values = np.linalg.eigvalsh(weights @ REST @ weights.T)
    return np.linalg.norm(weights @ E), values.sum() ** 2 / (values @ values)


@pytest.mark.parametrize("route", ["memory", "files", "saved"])
def test_cr2_of_coefficients_predictions_and_hypotheses(route, tmp_path):
    for k, part in enumerate(TABLE.iter_slices(11)):
        part.write_parquet(tmp_path / f"{k}.parquet")
    fit = suora.fit("y ~ x + z", tmp_path / "*.parquet" if route == "files" else TABLE, cluster="g")
    if route == "saved":
        fit.save(tmp_path / "model.json")
        fit = suora.load(tmp_path / "model.json")
    tables = [fit.coefficients(), fit.predict({"x": [0.5], "z": [0.25]}), fit.hypothesis("x = z")]
    widths = np.concatenate([table["conf_high"] - table["conf_low"] for table in tables])
    se, df = np.transpose([bell_mccaffrey(own) for own in [*np.eye(3), [1, 0.5, 0.25], [0, 1, -1]]])
    assert_allclose(widths, 2 * stats.t.ppf(0.975, df) * se, rtol=1e-8)


def test_two_way_clusters():
    g, h = (np.equal.outer(*[TABLE[name].to_numpy()] * 2) for name in "gh")
    meat = PULL @ ((g | h) * np.outer(E, E)) @ PULL.T
    fit = suora.fit("y ~ x + z", TABLE, cluster=["g", "h"])
    root = np.linalg.qr(X, mode="r")
    values, vectors = np.linalg.eigh(root @ meat @ root.T)
    clipped = np.linalg.solve(root, vectors * np.sqrt(np.maximum(values, 0)))
    assert_allclose(fit.se, np.linalg.norm(clipped, axis=1) * np.sqrt(6 / 5 * 59 / 57))


def test_what_rests_on_one_cluster_is_withheld():
    with pytest.warns(suora.SuoraWarning, match="on one cluster"):
        fit = suora.fit("y ~ x + treated", TABLE.with_columns(treated=1.0 * (pl.col("g") == 3)), cluster="g")
    assert np.isnan(fit.se).tolist() == [False, False, True]
    with pytest.warns(suora.SuoraWarning, match="no interval"):
        assert fit.predict({"x": [0, 0], "treated": [0, 1]})["conf_low"].is_nan().to_list() == [False, True]


def test_a_joint_test_with_few_clusters_holds_its_level():
    g = np.repeat(np.arange(8), 5)
    samples = ({name: RANDOM.normal(size=8)[g] + RANDOM.normal(size=40) for name in "xzy"} for _ in range(400))
    p = [suora.fit("y ~ x + z", own | {"g": g}, cluster="g").statistics()["f_p"].item() for own in samples]
    assert np.mean(np.array(p) < 0.05) <= 0.07


def test_rows_that_share_a_time_are_summed():
    apart = np.abs(np.subtract.outer(G, G))
    meat = PULL @ (np.maximum(1 - apart / 3, 0) * np.outer(E, E)) @ PULL.T
    fit = suora.fit("y ~ x + z", TABLE.sample(fraction=1, shuffle=True, seed=0), vcov="HAC", lags=2, time="g")
    assert_allclose(fit.se, np.sqrt(np.diag(meat) * 60 / 57))


def test_hac_intervals_cover_a_trend():
    x = np.arange(100.0)
    fits = (suora.fit(x, x + signal.lfilter([1], [1, -0.7], RANDOM.normal(size=100)), vcov="HAC") for _ in range(400))
    assert 0.89 < np.mean([fit.hypothesis("x = 1")["p_value"].item() > 0.05 for fit in fits]) < 0.985


def test_hac_errors_of_a_long_series_find_its_long_run_variance():
    y = signal.lfilter([1], [1, -0.5], RANDOM.normal(size=200_000))
    assert suora.fit("y ~ 1", {"y": y}, vcov="HAC").se[0] == pytest.approx(2 / 200_000**0.5, rel=0.1)


@pytest.mark.parametrize(("n", "width"), [(800, 2), (5000, 2), (2100, 25)])
def test_the_bootstrap_of_many_rows_is_the_sandwich(n, width):
    x = RANDOM.normal(size=(n, width))
    fit = suora.fit(x, x[:, 0] * RANDOM.normal(size=n), vcov="bootstrap", draws=1000)
    assert_allclose(fit.se, fit.refit(vcov="HC0", draws=None).se, rtol=0.1)
    assert (fit.refit().se == fit.se).all() and (fit.refit(seed=1).se != fit.se).all()


def test_the_bootstrap_of_another_estimator_resamples_clusters():
    copies = pl.concat([TABLE.with_row_index("unit")] * 4)
    once, copied = (
        suora.fit("y ~ x", data, method="huber", vcov="bootstrap", draws=100, cluster=cluster)
        for data, cluster in ((TABLE, None), (copies, "unit"))
    )
    assert_allclose(copied.se, once.se, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"method": "quantile", "q": 0.99}, "500 rows"),
        ({"method": "quantile"}, "ties"),
        ({"method": "theil-sen"}, "ties"),
    ],
)
def test_intervals_that_cannot_cover_are_withheld(options, reason):
    with pytest.warns(suora.SuoraWarning, match=reason):
        fit = suora.fit(TABLE["x"], np.round(0.6 * E), **options)
    assert np.isfinite(fit.coef).all() and fit.coefficients()["conf_low"].is_nan().all()


@pytest.mark.parametrize("method", ["huber", "mm"])
def test_ties_and_exact_lines_do_not_stop_a_resistant_fit(method):
    tied = suora.fit(TABLE["x"], np.round(0.6 * E), method=method)
    assert tied.sigma == 0.5 and (tied.se > 0.01).all()
    assert_allclose(suora.fit(G, 3 + 2 * G, method=method).coef, [3, 2])


def test_groups_keep_their_warnings_and_degrees_of_freedom():
    table = pl.concat([TABLE.with_columns(part=k, d=1.0 * (pl.col("g") >= 4 + 2 * k)) for k in (0, 1)])
    with pytest.warns(suora.SuoraWarning, match="In 1: .*one cluster"):
        fits = suora.fit("y ~ x + d", table, cluster="g", by="part")
    assert fits.statistics()["note"].is_null().to_list() == [True, False] and "CR2" in str(fits.summary(check=False))
    assert_allclose(fits.coefficients()["conf_low"][:3], fits[0].coefficients()["conf_low"])
    new = {"x": [0.1], "d": [0], "part": [0]}
    assert_allclose(fits.predict(new)["conf_low"], fits[0].predict(new)["conf_low"])


def test_two_slopes_with_few_clusters_are_compared_as_welch_would():
    fits = suora.fit("y ~ 0 + x", TABLE.with_columns(part=pl.col("h") > 1), cluster="h", by="part", vcov="CR1")
    (a, b), variances = fits.coefficients()["estimate"], fits.coefficients()["std_error"].to_numpy() ** 2
    test = fits.test_slopes().row(0, named=True)
    assert test["statistic"] == pytest.approx((a - b) ** 2 / variances.sum())
    assert test["df_resid"] == pytest.approx(variances.sum() ** 2 / (variances**2 / [1, 3]).sum())


@pytest.mark.parametrize(
    "options",
    [
        {"vcov": "HC1"},
        {"vcov": "HAC"},
        {"vcov": "HAC", "lags": 2},
        {"vcov": "HAC", "lags": 1, "time": "h"},
        {"vcov": "CR1", "cluster": "h"},
        {"cluster": ["h", "g"]},
        {"vcov": "bootstrap", "draws": 200},
        {"vcov": "bootstrap", "draws": 200, "cluster": "h"},
        {"vcov": "bootstrap", "draws": 200, "method": "huber"},
    ],
)
def test_no_kind_of_errors_sees_what_rests_on_one_row(options, tmp_path):
    table = TABLE.with_columns(pulse=1.0 * (pl.int_range(60) == 30))
    with pytest.warns(suora.SuoraWarning, match='"pulse" rests on'):
        suora.fit("y ~ x + pulse", table, **options).save(tmp_path / "model.json")
    fit = suora.load(tmp_path / "model.json")
    assert np.isnan(fit.se).tolist() == [False, False, True]
    with pytest.warns(suora.SuoraWarning):
        assert fit.predict({"x": [0, 0], "pulse": [0, 1]})["conf_low"].is_nan().to_list() == [False, True]
    assert np.isfinite(suora.fit("y ~ x + pulse", table.with_columns(pulse=pl.int_range(60) % 5), **options).se).all()


def test_a_group_withholds_what_it_would_alone():
    table = TABLE.with_columns(half=pl.int_range(60) // 30, pulse=pl.int_range(60).is_in([3, 40, 41, 42]) * 1.0)
    with pytest.warns(suora.SuoraWarning, match="in some groups"):
        fits = suora.fit("y ~ x + pulse", table, by="half", vcov="HC1")
    assert fits.coefficients()["std_error"].is_nan().arg_true().to_list() == [2]


@pytest.mark.parametrize("options", [{"vcov": "HAC", "time": "t"}, {"vcov": "bootstrap", "cluster": "t"}])
def test_dummies_of_the_units_leave_the_slope_its_error(options):
    table = TABLE.with_columns(t=pl.int_range(60) % 12)
    with pytest.warns(suora.SuoraWarning, match="each rest on"):
        fit = suora.fit("y ~ x + C(t)", table, **options)
    assert np.flatnonzero(np.isfinite(fit.se)).tolist() == [1]
    assert 0.5 < fit.se[1] / suora.fit("y ~ x + C(t)", table).se[1] < 2


def test_f_from_few_cosines_holds_its_level():
    random = np.random.default_rng(3)
    p = [suora.fit(random.normal(size=(60, 4)), random.normal(size=60), vcov="HAC").f_p for _ in range(300)]
    assert np.mean(np.array(p) < 0.05) < 0.1


@pytest.mark.parametrize("method", ["ols", "huber", "mm", "quantile", "theil-sen"])
def test_an_exact_line_through_zero_has_no_intercept(method):
    fit = suora.fit(np.arange(1.0, 41), np.arange(2.0, 82, 2), method=method)
    assert fit.coef.tolist() == [0, 2]
    assert not fit.p[0] < 0.05


@pytest.mark.parametrize("method", ["theil-sen", "passing-bablok"])
def test_three_rows_give_no_interval_from_ranks(method):
    with pytest.warns(suora.SuoraWarning, match="too few rows"):
        assert suora.fit([1, 2, 3], [1.1, 1.8, 3.15], method=method).coefficients()["conf_low"].is_nan().all()


@pytest.mark.parametrize(("spread", "wild"), [(0.3, 1), (2, 1), (0.2, 30)])
def test_weighted_demings_quick_jackknife_is_the_plain_one(monkeypatch, spread, wild):
    rng = np.random.default_rng(0)
    true = 100 * rng.lognormal(0, spread, 600)
    x, y = (true * scale * rng.lognormal(0, 0.08, 600) for scale in (1, 1.2))
    y[0] *= wild
    quick = suora.fit(x, y, method="weighted-deming", ratio=2)
    monkeypatch.setattr("suora.estimators.weighted_deming.REFITTED", 600)
    assert_allclose(quick.se, suora.fit(x, y, method="weighted-deming", ratio=2).se, rtol=0.02)
