"""Solving for x, checked by predicting at the answer."""

import warnings

import numpy as np
import polars as pl
import pytest
from helpers import EXAMPLES
from numpy.testing import assert_allclose
from scipy import stats
from textbook import LINES, Case, assert_columns, band, each, standards

import suora

pytestmark = pytest.mark.filterwarnings("ignore:The .* rest on a model that fails a check")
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


def inverted(case, reading, level=0.95, replicates=1, weight=1):
    """The estimate, its error, Wald's interval and Fieller's, in closed form."""
    (a, b), v, t = case.coef, case.vcov, stats.t.isf((1 - level) / 2, case.df)
    x, scatter = (reading - a) / b, case.sigma**2 / (replicates * weight)
    se = np.sqrt(scatter + v[0, 0] + 2 * x * v[0, 1] + x * x * v[1, 1]) / abs(b)
    quadratic = b * b * np.array([1, -2 * x, x * x]) - t * t * np.array([v[1, 1], 2 * v[0, 1], v[0, 0] + scatter])
    return x, se, {"wald": (x - t * se, x + t * se), "inversion": np.sort(np.roots(quadratic))}


@each(LINES)
@pytest.mark.parametrize("interval", ["inversion", "wald"])
@pytest.mark.parametrize(("options", "factor"), [({}, 1), ({"level": 0.8, "replicates": 3}, 20)])
def test_a_line_in_closed_form(case, interval, options, factor):
    reading = case.y[9]
    x, se, ends = inverted(case, reading, **options)
    expected = dict(
        zip(
            ("estimate", "std_error", "conf_low", "conf_high"), factor * np.array([x, se, *ends[interval]]), strict=True
        )
    )
    table = case.fit.invert(reading, interval=interval, factor=factor, **options)
    assert_columns(table, expected | {"y": reading, "extrapolated": [False]})


@pytest.mark.parametrize(("weights", "weight"), [(0.3, 0.3), ([0.3], 0.3), ("10/y", 0.25)])
def test_the_weight_of_a_reading(weights, weight):
    case = Case("y ~ x", "Intercept x", {"weights": "inverse"}, standards())
    x, se, ends = inverted(case, 40, weight=weight)
    expected = {"estimate": x, "std_error": se, "conf_low": ends["inversion"][0], "conf_high": ends["inversion"][1]}
    assert_columns(case.fit.invert(40, weights=weights), expected)


def test_the_error_on_a_curve_is_divided_by_its_slope_there():
    case = Case("y ~ x + square", "Intercept x square", data=standards())
    at = band(case, 7)
    expected = {"estimate": 7, "std_error": at["se_pred"] / (case.coef[1] + 14 * case.coef[2])}
    assert_columns(suora.fit("y ~ poly(x, 2)", case.data).invert(at["fit"]), expected)


def test_replicates_are_averaged_on_the_scale_of_the_model():
    case, readings = Case("log(y) ~ x", "Intercept x", data=standards()), [36, 39, 45]
    x, se, _ = inverted(case, np.log(readings).mean(), replicates=3)
    table = case.fit.invert({"id": ["s"] * 3, "y": readings}, sample="id")
    cv = 100 * np.std(readings, ddof=1) / 40
    assert_columns(table, {"id": ["s"], "y": 40, "n": 3, "cv": cv, "estimate": x, "std_error": se})


@pytest.mark.parametrize("blank_sd", [None, 0.4])
def test_below_loq_turns_at_the_limit(blank_sd):
    fit = LINES["rising"].fit
    limit = fit.detection_limits(blank_sd=blank_sd)["quantification_limit"][0]
    with warnings.catch_warnings(action="ignore", category=suora.SuoraWarning):
        table = fit.invert(
            {"y": fit.intercept + fit.slope * limit * np.array([0.99, 1.01])}, blank_sd=blank_sd, factor=5
        )
    assert table["below_loq"].to_list() == [True, False]


def test_a_flat_line_has_an_interval_without_ends():
    with pytest.warns(suora.SuoraWarning):
        table = suora.fit([1, 2, 3, 4, 5], [2, 5, 1, 4, 3.5]).invert(3)
    assert_columns(table, {"conf_low": -np.inf, "conf_high": np.inf})


def test_recovery_is_each_standard_calculated_back():
    x, y = X - 1, DATA["y"]
    slope, intercept = np.polyfit(x, y, 1, w=np.sqrt(1 / X))
    found = (y - intercept) / slope
    expected = {"x": x, "y": y, "estimate": found, "recovery": 100 * found / np.where(x > 0, x, np.nan)}
    assert_columns(suora.fit(x, y, weights=1 / X).recovery(), expected)


def test_a_given_weight_overrides_that_of_the_model():
    case = Case("y ~ x", "Intercept x", {"weights": "inverse"}, standards())
    table = suora.fit("y ~ x", case.data, weights="1/x").invert(40, weights=3)
    assert_columns(table, {"std_error": inverted(case, 40, weight=3)[1]})


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_a_logarithm_is_inverted_in_any_unit_and_close_to_zero(unit):
    x, y = X * unit, 3 + 2 * np.log(X) + 0.01 * np.sin(np.arange(18))
    case, at = Case("y ~ x", "Intercept x", data={"x": np.log(x), "y": y}), unit * np.array([5, 1e-6])
    readings = case.coef[0] + case.coef[1] * np.log(at)
    expected = {"estimate": at, "std_error": at * [inverted(case, reading)[1] for reading in readings]}
    assert_columns(suora.fit("y ~ log(x)", {"x": x, "y": y}).invert(readings), expected, 1e-6)


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_a_curve_through_two_standards_is_inverted_without_an_error():
    table = suora.fit("y ~ log10(x)", {"x": [1, 100], "y": [3, 7]}).invert(5)
    assert_columns(table, {"estimate": 10, "std_error": np.nan})


def test_the_weights_of_a_samples_readings_give_the_variance_of_their_mean():
    fit = suora.fit("y ~ x", DATA)
    found = fit.invert({"y": [8, 9, 10, 11], "s": list("aabb")}, sample="s", weights=[1, 3, 2, 2])
    assert_allclose(found["std_error"], fit.invert([8.5, 10.5], weights=[3, 4])["std_error"])


@pytest.mark.parametrize("option", ["weights", "replicates"])
def test_a_list_of_the_wrong_length_is_named(option):
    with pytest.raises(suora.DataError, match=f"{option}= has 2 values for 3 readings"):
        suora.fit("y ~ x", DATA).invert([8, 9, 10], **{option: [1, 2]})
