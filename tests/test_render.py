"""Sentences, worked solutions, tables, plots and the report in a browser."""

import os
import re
import shutil

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, mixed_table
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright

import suora
from suora.render.plots.figures import KINDS

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


def flowing(document):
    return " ".join(str(document).split())


def test_the_slope_is_said_in_words():
    fit = suora.from_summary(n=50, mean_x=10, mean_y=100, sd_x=2, sd_y=8, r=-0.5)
    assert "Each 1 more x goes with 2.00 less y; 95% CI 0.99 to 3.01." in flowing(fit)


def test_logs_are_said_in_percent():
    fit = suora.fit("log10(y) ~ log(x) + z", DATA)
    per_percent, per_unit = 100 * (10 ** (fit.coef[1] * np.log(1.01)) - 1), 100 * (1 - 10 ** fit.coef[2])
    assert f"1% more x goes with {per_percent:.3g}% more y" in flowing(fit)
    assert f"1 more z goes with {per_unit:.2f}% less y" in flowing(fit)


def test_long_names_fit_80_columns_and_p_is_never_zero():
    name = "a very long name for a column, " * 3
    text = str(suora.fit(f"y ~ `{name}` * g", DATA | {name: DATA["x"] * 1e-7}).summary(check=False))
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"(?<![\d.<])0\.0000?(?!\d)", text)


@pytest.mark.parametrize("formula", ["y ~ x", "log(y) ~ log(x)"])
def test_each_step_of_the_worked_solution_computes(formula):
    worked = suora.fit(formula, DATA).explain(at=52, digits=9, null={formula[-6:].strip(" y~"): -1})
    steps = [part.text.split(" = ")[-2:] for part in worked.parts if type(part).__name__ == "Math"]
    spelling = str.maketrans({"−": "-", "·": "*", "²": "**2", "√": "sqrt", ",": ""})
    steps = [step for step in steps if len(step) == 2]
    sums = [
        (left.translate(spelling), right)
        for left, right in steps
        if re.fullmatch(r"(?:[-−\d.,()√·²/+ ]|(?<=\d)e)+", left)
    ]
    assert len(sums) >= 19
    for left, right in sums:
        assert eval(left, {"sqrt": np.sqrt}) == pytest.approx(float(right.replace(",", "")), rel=1e-6)


def test_several_predictors_get_the_matrix_form():
    worked = suora.fit("y ~ x + g", DATA, weights="w").explain(at={"x": 50, "g": "b", "w": 1})
    assert "b = (XᵀWX)⁻¹ XᵀWy" in str(worked)
    latex = worked.to_latex()
    assert latex.isascii() and latex.count("{") == latex.count("}")


def test_a_papers_table():
    small, large = suora.fit("y ~ x", DATA), suora.fit("y ~ x + g", DATA, vcov="HC1")
    text = flowing(suora.table(small, large, names=["A", "B"], labels={"x": "Dose"}, hide="g", digits=2))
    assert f"Dose {small.slope:.2f}*** {large.coef[1]:.2f}***" in text
    assert "g no yes" in text and "g[b]" not in text and "B: Standard errors: HC1" in text


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ g", "y ~ day + month(day)", "log(y) ~ `$x_{` * g", "y ~ x + z + h", "y ~ 1"]
)
def test_every_plot_draws_and_touches_no_global_state(formula):
    before = dict(matplotlib.rcParams)
    fit = suora.fit(formula, DATA | {"$x_{": DATA["x"], "g": np.char.add("_$\\", DATA["g"])})
    for kind in KINDS:
        figure = fit.plot(kind)
        figure.draw_without_rendering()
        assert figure.axes[0].has_data()
    assert dict(matplotlib.rcParams) == before


def test_the_drawn_curve_is_the_prediction():
    fit, ax = suora.fit("log(y) ~ log(x)", DATA), Figure().subplots()
    assert fit.plot(ax=ax) is ax.figure
    x, y = ax.lines[0].get_data()
    assert_allclose(y, fit.predict(x)["fit"])


def test_a_crowd_keeps_its_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    y[123_456] = 30
    drawn = np.concatenate([c.get_offsets() for c in suora.fit(x, y).plot().axes[0].collections])
    assert len(drawn) < 3000 and 30 in drawn[:, 1]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a fit's report on a phone, and afterwards requires that nothing went wrong or was fetched."""
    page, events = browser.new_page(viewport={"width": 380, "height": 800}), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))

    def opened(fit):
        fit.report(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        return page

    yield opened
    assert events == []


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {}),
        ("log(y) ~ poly(scale(x), 3)", {}),
        ("100/y ~ log(x) - 1", {}),
        ("boxcox(y, 0.5) ~ x", {"weights": "1/x^2"}),
        ("y ~ x", {"method": "huber"}),
    ],
)
def test_the_page_predicts_as_the_fit_does(opened, formula, options):
    fit = suora.fit(formula, DATA, **options)
    page, row = opened(fit), fit.predict(53.5).row(0, named=True)
    found = page.evaluate("predict(53.5)")
    assert_allclose(
        [found["fit"], *found["conf"], *found["pred"]],
        [row[name] for name in ("fit", "conf_low", "conf_high", "pred_low", "pred_high")],
    )
    page.fill("#x", "53.5")
    assert float(page.inner_text("#fit")) == pytest.approx(row["fit"], rel=1e-3) and page.is_hidden("#outside")
    page.fill("#x", "500")
    assert page.is_visible("#outside")


def test_dragging_a_date_moves_the_prediction(opened):
    fit = suora.fit("y ~ day", DATA)
    page = opened(fit)
    page.click("#plot", position={"x": 80, "y": 100})
    assert "2020-01" < page.input_value("#x") < "2020-08"
    assert float(page.inner_text("#fit")) == pytest.approx(fit.predict(page.input_value("#x"))["fit"][0], rel=1e-3)


def test_names_run_no_script_and_groups_have_a_report(opened):
    name = "</script><script>console.log(1)</script>"
    assert name in opened(suora.fit(f"y ~ `{name}`", DATA | {name: DATA["x"]})).inner_text("h1")
    assert "slopes differ" in opened(suora.fit("price ~ area", EXAMPLES / "houses.csv", by="district")).inner_text(
        ".lead"
    )
