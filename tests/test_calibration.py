"""Solving for x, checked by predicting at the answer."""

import numpy as np
import polars as pl
import pytest
from helpers import EXAMPLES
from numpy.testing import assert_allclose
from scipy import optimize, stats

import suora

RANDOM = np.random.default_rng(0)
X = np.repeat([1.0, 2, 4, 6, 8, 10], 3)
DATA = {"x": X, "y": (3 + 2 * X - 0.05 * X**2) * (1 + 0.02 * RANDOM.normal(size=18))}


@pytest.mark.parametrize("weights", [None, "1/(10 + x)"])
@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ x - 1", "y ~ poly(x, 2)", "y ~ log(x)", "log(y) ~ log(x)", "1/y ~ I(1/x)"]
)
@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_the_ends_are_where_the_prediction_interval_meets_the_reading(formula, weights):
    fit = suora.fit(formula, DATA, weights=weights)
    row = fit.invert(9).row(0, named=True)
    at = fit.predict([row["conf_low"], row["estimate"], row["conf_high"]])
    assert_allclose([at["pred_high"][0], at["fit"][1], at["pred_low"][2]], 9, rtol=1e-9)


def test_intervals_cover_95_percent():
    random, covered = np.random.default_rng(1), 0
    for _ in range(600):
        fit = suora.fit("y ~ x", {"x": X, "y": X * (1 + 0.05 * random.normal(size=18))}, weights="1/x^2")
        row = fit.invert(np.mean(5 * (1 + 0.05 * random.normal(size=2))), replicates=2).row(0, named=True)
        covered += row["conf_low"] < 5 < row["conf_high"]
    assert covered / 600 == pytest.approx(0.95, abs=0.025)


def test_no_solution_and_two_are_said_plainly():
    fit = suora.fit("y ~ poly(x, 2)", {"x": X, "y": 30 - (X - 5) ** 2 + 0.1 * RANDOM.normal(size=18)})
    for reading, words in ((40, "never reaches"), (25, "twice")):
        with pytest.warns(suora.SuoraWarning, match=words):
            assert np.isnan(fit.invert(reading)["estimate"][0])
    assert fit.invert(8)["estimate"][0] == pytest.approx(5 + 22**0.5, abs=0.05)
    assert fit.control(low=20, high=27).height == 2


def test_samples_are_averaged_diluted_and_flagged():
    fit = suora.fit("signal ~ conc", EXAMPLES / "standards.csv", weights="1/conc^2")
    with pytest.warns(suora.SuoraWarning, match="outside"):
        table = fit.invert(EXAMPLES / "samples.csv", sample="sample", factor="dilution", blank_sd=0.0005)
    readings = pl.read_csv(EXAMPLES / "samples.csv").filter(sample="outflow")["signal"]
    row, alone = table.row(2, named=True), fit.invert(readings.mean(), replicates=2).row(0, named=True)
    assert_allclose(
        [row["estimate"], row["conf_low"], row["cv"]],
        [10 * alone["estimate"], 10 * alone["conf_low"], 100 * readings.std() / readings.mean()],
    )
    assert table["extrapolated"].to_list() == [False, False, False, True, True]
    assert table["below_loq"].to_list() == [False, False, False, False, True]
    assert_allclose(fit.recovery()["recovery"], 100, atol=6)


def test_a_shelf_life_is_where_the_one_sided_bound_meets_the_limit():
    fit = suora.fit("assay ~ month", EXAMPLES / "stability.csv")
    low, high, _ = fit.control(low=95, of="mean").row(0)
    assert low == -np.inf
    assert fit.predict(high, level=0.9)["conf_low"][0] == pytest.approx(95)


def test_the_limit_of_quantification_has_a_third_as_its_uncertainty():
    fit = suora.fit("y ~ x", DATA)
    limit = fit.detection_limits()["quantification_limit"][0]
    row = fit.invert(fit.intercept + fit.slope * limit, interval="wald").row(0, named=True)
    assert row["conf_high"] - row["estimate"] == pytest.approx(limit / 3)


@pytest.mark.parametrize("n", [25, 30_000])
def test_boxcox_maximises_the_likelihood(n):
    x = RANDOM.uniform(1, 10, n)
    data = {"x": x, "y": (2 + x + 0.4 * RANDOM.normal(size=n)) ** 2}
    row = suora.fit("y ~ x", data).boxcox().row(0, named=True)

    def loglik(power):
        return suora.fit(f"boxcox(y, {float(power)!r}) ~ x", data).loglik

    best = optimize.minimize_scalar(lambda power: -loglik(power), bounds=(-2, 2), options={"xatol": 1e-8})
    assert (row["estimate"], row["power"]) == (pytest.approx(best.x, abs=1e-5), 0.5)
    assert_allclose(
        [-best.fun - loglik(row[end]) for end in ("conf_low", "conf_high")], stats.chi2.ppf(0.95, 1) / 2, rtol=1e-5
    )


def test_readings_may_bring_their_own_weights():
    fit = suora.fit("y ~ x", DATA | {"w": np.tile([1, 2], 9)}, weights="w")
    assert fit.invert({"y": [9], "w": [2]})["conf_low"][0] == fit.invert(9, weights=2)["conf_low"][0]
