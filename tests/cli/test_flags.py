"""Each flag reaches the numbers. A run is slow, so each carries many."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import run
from textbook import CLASSICAL, LARGE, LINES, SMALL, Case, assert_columns, standards

import suora

SIDES = ("--level", 0.8, "--alternative", "less", "--null", "x=0.25")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in {"small": SMALL, "large": LARGE, "standards": standards()}.items():
        pl.DataFrame(data).fill_nan(None).write_csv(f"{name}.csv")


def output(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def result(*arguments):
    return json.loads(output(*arguments, "--format", "json"))


def assert_same(rows, table):
    assert_columns(rows, table.to_dict(as_series=False), 1e-12)


def test_fit_with_rows_weights_and_tests_chosen():
    model = ("-y", "y", "-x", "x", "-x", "gappy", "--weights", "w", "--vcov", "HAC", "--lags", 2)
    found = result("fit", "small.csv", *model, "--where", "g != 'a'", "--exclude-lines", "2-9,61", "--no-check", *SIDES)
    kept = (SMALL["g"] != "a") & ~np.isin(np.arange(60), [*range(8), 59])
    data = {name: values[kept] for name, values in SMALL.items()}
    case = Case("y ~ x + gappy", "Intercept x gappy", {"weights": "w", "vcov": "HAC", "lags": 2}, data)
    assert_columns(found["coefficients"], case.coefficients(0.8, "less", {"x": 0.25}))
    assert_columns([found], case.statistics)
    assert_columns(found["anova"], {"sum_sq": [case.statistics[name] for name in ("ssm", "sse", "sst")]})
    assert (found["formula"], found["checks"]) == (case.formula, [])


def test_a_clustered_fit_is_saved_plotted_and_predicts():
    case = Case("log(y) ~ x + z", "Intercept x z", {"weights": "w", "cluster": "unit"}, LARGE)
    flags = ("--weights", "w", "--cluster", "unit", "--save", "model.json", "--plot", "fit.svg")
    assert output("fit", "large.csv", case.formula, *flags, "--output", "fit.csv") == ""
    assert_columns(pl.read_csv("fit.csv"), case.coefficients())
    assert "<svg" in Path("fit.svg").read_text("utf-8")
    at = ("--at", "x=3", "--at", "x=5", "--at", "z=2")
    rows = result("predict", "model.json", *at, "--level", 0.8, "--scale", "model", "--new-weights", "1/x")
    new = {"x": np.array([3, 5]), "z": np.array([2, 2])}
    assert_columns(rows, case.predictions(new, 0.8, 1 / new["x"]))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "quantile", "q": 0.3},
        {"method": "deming", "ratio": 4},
        {"method": "york", "x_error": "z", "y_error": "w"},
    ],
    ids=lambda options: options["method"],
)
def test_the_options_of_estimators(options):
    flags = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    found = result("fit", "small.csv", "y ~ x", "--no-check", *flags)
    assert_same(found["coefficients"], suora.fit("y ~ x", SMALL, **options).coefficients())


def test_fit_by_two_columns():
    found = result("fit", "large.csv", "y ~ x", "--by", "g", "--by", "z", *SIDES)
    fits = suora.fit("y ~ x", LARGE, by=["g", "z"])
    assert_same(found["coefficients"], fits.coefficients(0.8, "less", {"x": 0.25}).drop("note"))
    assert_same(found["statistics"], fits.statistics().drop("note"))


def test_predict_a_file_by_group():
    pl.DataFrame({"g": ["c", "a"], "x": [3, 5]}).write_csv("new.csv")
    rows = result("predict", "small.csv", "log(y) ~ x", "--by", "g", "--new", "new.csv")
    lines = [np.polyfit(SMALL["x"][SMALL["g"] == g], np.log(SMALL["y"][SMALL["g"] == g]), 1) for g in "ca"]
    assert_columns(rows, {"g": ["c", "a"], "fit": np.exp([np.polyval(lines[0], 3), np.polyval(lines[1], 5)])})


def test_compare_on_common_rows():
    rows = result("compare", "small.csv", "y ~ x", "y ~ x + gappy", "--weights", "some", "--common-rows")
    case = CLASSICAL["gaps and zero weights"]
    f, p = case.wald(case.solver[2:])
    assert_columns(rows, {"n": [case.n] * 2, "statistic": [np.nan, f], "p_value": [np.nan, p]})


def test_compare_as_a_papers_table():
    text = output("compare", "small.csv", "y ~ x", "y ~ x + z + g", "--table")
    assert all(f"({CLASSICAL[name].se[1]:.3f})" in text for name in ("line", "several"))


def test_check_lists_the_tests_and_strict_passes_a_sound_model():
    assert_same(result("check", "standards.csv", "y ~ x", "--tests", "--strict"), LINES["rising"].fit.tests())


def test_influence_with_dfbetas_and_lines():
    rows = result("influence", "small.csv", "y ~ x + z + g", "--dfbetas")
    assert_same(rows, CLASSICAL["several"].fit.influence(dfbetas=True).with_columns(line=pl.col("row") + 2))


def test_explain():
    text = output("explain", "small.csv", "y ~ x", "--at", "x=5", "--digits", 7, "--table", *SIDES)
    expected = str(CLASSICAL["line"].fit.explain(5, 0.8, "less", {"x": 0.25}, 7, True))
    assert text.partition("Try:")[0].split() == expected.partition("Try:")[0].split()


def test_invert_readings():
    flags = ("--replicates", 3, "--interval", "wald", "--level", 0.8, "--factor", 2.5, "--blank-sd", 1)
    rows = result("invert", "standards.csv", "y ~ x", "--reading", 34, "--reading", 45, *flags)
    assert_same(rows, LINES["rising"].fit.invert([34, 45], 0.8, 3, "wald", factor=2.5))
    assert_columns(rows, {"below_loq": [True, False]})


def test_invert_a_file_with_its_own_names():
    samples = {"vial": ["u", "u", "v"], "times": [10, 10, 2], "y": [40, 41, 45]}
    pl.DataFrame(samples).write_csv("samples.csv")
    rows = result("invert", "standards.csv", "y ~ x", "--new", "samples.csv", "--sample", "vial", "--factor", "times")
    intercept, slope = LINES["rising"].coef
    assert_columns(
        rows, {"vial": ["u", "v"], "n": [2, 1], "estimate": (np.array([40.5, 45]) - intercept) / slope * [10, 2]}
    )


def test_control():
    rows = result("control", "standards.csv", "y ~ x", "--low", 35, "--high", 45, "--of", "mean", "--level", 0.8)
    assert_same(rows, LINES["rising"].fit.control(35, 45, 0.8, "mean"))


def test_limits():
    rows = result("limits", "standards.csv", "y ~ x", "--alpha", 0.01, "--k", 2, "--blank-sd", 0.07)
    assert_same(rows, LINES["rising"].fit.detection_limits(0.01, 2, 0.07))


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--residuals"], ["Residuals", "80%"]), (["--kind", "coefficients"], ["Coefficients", "80%"])],
    ids=["residuals", "kind"],
)
def test_plot(flags, words):
    output("plot", "small.csv", "y ~ x", "--level", 0.8, "-o", "plot.svg", *flags)
    picture = Path("plot.svg").read_text("utf-8")
    assert [word for word in words if word not in picture] == []


def test_report():
    output("report", "small.csv", "y ~ x", "--level", 0.8, "--title", "My heading")
    page = Path("small-report.html").read_text("utf-8")
    assert re.search("<h1[^>]*>My heading<", page)
    assert f"{CLASSICAL['line'].coefficients(0.8)['conf_low'][0]:.2f}" in page


def test_version():
    assert output("--version").split() == ["suora", suora.__version__]
