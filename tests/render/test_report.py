"""The report in a browser."""

import os
import shutil

import pandas as pd
import pytest
from helpers import EXAMPLES, mixed_table
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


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


def test_the_page_offers_no_prediction_from_a_condition(opened):
    assert opened(suora.fit("y ~ I(x * (x > 50))", DATA)).locator("#x").count() == 0
