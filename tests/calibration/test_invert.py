"""Solving for x, checked by predicting at the answer."""

import numpy as np
import polars as pl
import pytest
from helpers import EXAMPLES
from numpy.testing import assert_allclose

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


def test_readings_may_bring_their_own_weights():
    fit = suora.fit("y ~ x", DATA | {"w": np.tile([1, 2], 9)}, weights="w")
    assert fit.invert({"y": [9], "w": [2]})["conf_low"][0] == fit.invert(9, weights=2)["conf_low"][0]
