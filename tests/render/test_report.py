"""The report in a browser."""

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, mixed_table
from numpy.testing import assert_allclose

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}
DATA["near_x"] = DATA["x"] + DATA["z"]
pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
RESULTS = ["fit", "conf_low", "conf_high", "pred_low", "pred_high"]


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a fit's report on a phone, and afterwards requires that nothing went wrong or was fetched."""
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))

    def opened(fit):
        fit.report(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        return page

    yield opened
    assert events == []


def entered(page, row):
    """Types the row into the calculator, and gives what it computes at full precision."""
    for name, value in row.items():
        if (field := page.get_by_label(name, exact=True)).count():
            field.select_option(value) if field.evaluate("e => e.tagName") == "SELECT" else field.fill(str(value))
    return page.evaluate("predict(asked.map(input => input.selectedIndex ?? numberIn(input)))")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {}),
        ("log(y) ~ poly(scale(x), 3) + g", {"vcov": "HC1"}),
        ("100/y ~ log(x):h + z - 1", {}),
        ("boxcox(y, 0.5) ~ boxcox(x, 2)", {"weights": "1/x^2"}),
        ("sqrt(y) ~ spline(x, 4) * h + hinge(z, 2) + I(z > 1.5 and x < 55)", {}),
        ("y ~ years(day) + month(day) + weekday(day)", {}),
        ("y ~ x + I(2*x) + g * h", {"where": "g != 'b' or h != 'v'"}),
        ("y ~ x * h", {"method": "quantile", "q": 0.3}),
        ("y ~ log(x) + g", {"cluster": "unit"}),
        ("y ~ h | x ~ w + near_x", {}),
        ("y ~ x + h", {"by": "g", "method": "huber"}),
    ],
    ids=str,
)
def test_the_calculator_predicts_as_the_fit_does(opened, formula, options):
    fit = suora.fit(formula, DATA, **options)
    page = opened(fit)
    for x, z, g, h, day in [
        (53.5, 1.2, "a", "u", "2020-05-17"),
        (44, 2.7, "b", "v", "2021-02-01"),
        (75, 2, "c", "v", "2023-11-30"),
    ]:
        row = {"x": x, "z": z, "g": g, "h": h, "day": day}
        found = entered(page, row | {"Group": g})
        expected = fit.predict({name: [value] for name, value in row.items()}).row(0, named=True)
        assert_allclose(
            [found[name] for name in RESULTS],
            [expected[name] for name in RESULTS],
            1e-4 if "cluster" in options else 1e-9,
        )
        assert bool(found["caveats"]) == expected["extrapolated"]
        assert page.is_visible("#caveats") or np.isfinite([expected[name] for name in RESULTS]).all()


def test_what_is_typed_is_read_as_meant_or_gets_a_hint(opened):
    fit = suora.fit("bmi ~ steps", EXAMPLES / "health.csv")
    page = opened(fit)
    page.fill("#field-0", "8,5")
    assert float(page.inner_text("#fit")) == pytest.approx(fit.predict(8.5)["fit"][0], rel=1e-3)
    for text, hint in (("1,234", "1234 or 1.234"), ("eight", "Type a number"), ("", "Type a number")):
        page.fill("#field-0", text)
        assert hint in page.inner_text("#field-0-hint") and page.inner_text("#fit") == "none"
    page.fill("#field-0", "12")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    assert float(page.inner_text("#fit")) == pytest.approx(
        fit.predict(float(page.input_value("#field-0")))["fit"][0], rel=1e-3
    )


def test_only_the_slider_slides_and_its_keys_do_not_stick(opened):
    page = opened(suora.fit("y ~ x", DATA))
    values = [page.input_value("#field-0")]
    page.locator("img").first.drag_to(page.locator("h1"))
    assert page.input_value("#field-0") == values[0]
    for _ in range(5):
        page.locator("[type=range]").press("ArrowRight")
        values.append(page.input_value("#field-0"))
    assert (np.diff(np.array(values, float)) > 0).all()


@pytest.mark.parametrize(
    ("formula", "weights"),
    [("signal ~ conc", "1/conc^2"), ("log(signal) ~ log(conc)", None), ("signal ~ conc + conc^2", None)],
)
def test_a_calibration_is_read_backward(opened, formula, weights):
    fit = suora.fit(formula, EXAMPLES / "standards.csv", weights=weights)
    page = opened(fit)
    page.click("#backward summary")
    for reading in (0.03, 0.42, 1.3):
        page.fill("#reading", str(reading))
        expected = fit.invert(reading).row(0, named=True)
        found = [page.inner_text("#estimate"), *page.inner_text("#behind").split(" to ")]
        assert_allclose(
            np.array(found, float), [expected[name] for name in ("estimate", "conf_low", "conf_high")], 1e-3
        )
        assert ("outside" in page.inner_text("#reading-hint")) == expected["extrapolated"]


def test_the_findings_lead_and_nothing_is_out_of_sight(opened):
    fit = suora.fit("price ~ area + rooms + district", EXAMPLES / "houses.csv", weights="1/area", vcov="HC3")
    page = opened(fit)
    assert "; p < 0.001)" in page.inner_text(".lead") and page.locator("#status").bounding_box()["y"] < 200
    assert page.locator("figcaption", has_text="How the fit changes").count() == 3
    is_hidden = "[...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth + 1)"
    assert not page.evaluate(is_hidden)
    assert page.evaluate("document.querySelector('img').naturalWidth") < 390
    assert "Wald test" in page.inner_text("main") and str(EXAMPLES) not in page.content()
    assert "equal variance" not in opened(fit.refit(vcov=None)).inner_text("main")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(26, 26, 26)"
    page.set_viewport_size({"width": 680, "height": 900})
    page.emulate_media(media="print")
    assert not page.evaluate(is_hidden)


def test_every_group_is_checked(opened):
    x = np.tile(np.arange(30.0), 20)
    table = {"x": x, "g": np.repeat(np.arange(20), 30), "y": x + np.random.default_rng(1).normal(size=600)}
    table["y"] += (table["g"] > 16) * (x - 15) ** 2 / 5
    page = opened(suora.fit("y ~ x", table, by="g"))
    assert "problem with linearity" in page.inner_text("#status") and "3 of 20 groups" in page.inner_text("main")


def test_another_method_is_not_given_the_distances_of_least_squares(opened):
    assert "Cook" not in opened(suora.fit("y ~ x", DATA, method="quantile")).inner_text("main")


def test_names_run_no_script(opened):
    name = "</script><script>console.log(1)</script>"
    assert name in opened(suora.fit(f"y ~ `{name}` + g", DATA | {name: DATA["x"], "g": [name, "b"] * 60})).inner_text(
        "h1"
    )


def test_a_model_without_a_calculator_says_why(opened):
    assert "absorbed level" in opened(suora.fit("y ~ x | unit", DATA)).inner_text("#calculator")


def test_a_blank_has_no_weight_and_so_no_interval_of_its_own(opened):
    page = opened(suora.fit("signal ~ conc", EXAMPLES / "standards.csv", weights="1/conc^2"))
    found = entered(page, {"conc": 0})
    assert np.isnan(found["pred_low"]) and "no usable weight" in " ".join(found["caveats"])


@pytest.mark.parametrize(("slope", "caveat"), [(1, "below the limit of quantification"), (0.02, "has no end")])
def test_a_reading_has_the_caveats_of_invert(opened, slope, caveat):
    x = np.arange(1.0, 11)
    page = opened(fit := suora.fit(x, slope * x + 0.3 * (-1) ** x))
    page.click("#backward summary")
    page.fill("#reading", str(fit.predict([1.5])["fit"][0]))
    assert caveat in page.inner_text("#reading-hint")
