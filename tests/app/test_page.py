"""The page's main uses, in a browser."""

import shlex

import pytest
import xlsxwriter
from helpers import EXAMPLES, run
from playwright.sync_api import expect

import suora
from suora.app.work import State, Upload

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
expect.set_options(timeout=20_000)


@pytest.fixture
def page(browser, address):
    """On a phone. Nothing may go wrong in it, or be fetched from elsewhere."""
    context = browser.new_context(
        viewport={"width": 390, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, events = context.new_page(), []
    context.on("console", lambda message: events.append(message.text))
    context.on("weberror", lambda error: events.append(error.error))
    context.on("request", lambda request: request.url.startswith((address, "data:")) or events.append(request.url))
    page.set_default_timeout(20_000)
    page.goto(address)
    yield page
    context.close()
    assert events == []


def step(page, act):
    with page.expect_navigation():
        act()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def press(page, name, role="button"):
    step(page, page.get_by_role(role, name=name, exact=role == "link").first.click)


def paste(page, text):
    page.fill("#cells", text)
    press(page, "Use these cells")


def choose(page, y, *xs):
    step(page, lambda: page.select_option("#y", label=y))
    for x in xs:
        step(page, page.get_by_role("checkbox", name=x, exact=True).check)


def write(page, formula):
    page.fill("#formula", formula)
    step(page, lambda: page.press("#formula", "Enter"))


def test_from_a_file_to_a_finding_a_remedy_and_back(page):
    step(page, lambda: page.set_input_files("[type=file]", EXAMPLES / "cars.csv"))
    expect(page.locator("h1")).to_have_text("60 rows of 2 columns")
    choose(page, "mpg", "mph")
    expect(page.locator("#status")).to_contain_text("problem with linearity")
    press(page, "Do this")
    assert (page.input_value("#formula"), page.input_value("#form-0")) == ("mpg ~ log(mph)", "log")
    page.reload()
    expect(page.locator("#status")).not_to_contain_text("Read with care")
    press(page, "Earlier models", "link")
    expect(page.locator(".models li")).to_have_count(2)
    press(page, "Undo", "link")
    assert page.input_value("#formula") == "mpg ~ mph"


def test_controls_write_the_formula_and_an_error_loses_nothing(page):
    press(page, "House prices")
    step(page, lambda: page.select_option("#scale", "log"))
    step(page, lambda: page.select_option("#form-2", "square"))
    page.click("#pairs summary")
    step(page, page.get_by_label("district with area").check)
    assert page.input_value("#formula") == "log(price) ~ district + area + area^2 + district:area + district:area^2"
    page.click("#more summary")
    step(page, lambda: page.select_option("#cluster", "street"))
    write(page, "price ~ aera")
    expect(page.locator("#model [role=alert]")).to_contain_text('Did you mean "area"?')
    assert (page.input_value("#formula"), page.input_value("#cluster")) == ("price ~ aera", "street")
    write(page, "price ~ hinge(area, 80)")
    step(page, lambda: page.select_option("#by", "district"))
    assert page.input_value("#formula") == "price ~ hinge(area, 80)"
    expect(page.locator(".lead")).to_contain_text("slopes")


def test_each_question_of_the_reader_is_a_choice(page):
    rows = "".join(f"0{k % 9 + 1}/0{k // 9 + 1}/2024\t{-999 if k == 5 else k + k % 3}\n" for k in range(1, 25))
    paste(page, f"day\tlevel\n{rows}")
    press(page, "Day first: yes")
    press(page, "Marks for missing: -999")
    expect(page.locator(".rows tbody tr").first).to_contain_text("2024-01-02")
    choose(page, "level", "day")
    expect(page.locator(".lead")).to_contain_text("for each day later")


def test_a_workbook_is_dropped_and_its_sheet_chosen(page, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, count in (("first", 5), ("second", 8)):
            sheet = book.add_worksheet(name)
            for k in range(count + 1):
                sheet.write_row(k, 0, [k, k * k] if k else ["x", "y"])
    drop = """bytes => { const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "book.xlsx"));
        dispatchEvent(new DragEvent("drop", { dataTransfer })); }"""
    step(page, lambda: page.evaluate(drop, list((tmp_path / "book.xlsx").read_bytes())))
    step(page, lambda: page.select_option("#sheet", "second"))
    expect(page.locator("h1")).to_have_text("8 rows of 2 columns")


def test_a_row_is_left_out_and_put_back_and_tabs_do_not_mix(page):
    press(page, "Steps and body mass")
    other, before = page.context.new_page(), page.inner_text(".lead")
    other.goto(page.url)
    page.click("#unusual summary")
    press(page, "Leave out")
    assert page.inner_text(".lead") != before
    other.reload()
    assert other.inner_text(".lead") == before
    press(page, "Put back line")
    assert page.inner_text(".lead") == before


def test_the_other_answers_are_pythons(page):
    fit = suora.fit("price ~ area + district", EXAMPLES / "houses.csv")
    press(page, "House prices")
    press(page, "Predict", "link")
    page.fill("#at-0", "80,5")
    press(page, "Predict")
    expect(page.locator("main")).to_contain_text(
        f"{fit.predict({'area': [80.5], 'district': ['centre']})['fit'][0]:.1f}"
    )
    shown = {
        "Compare means": f"{fit.contrasts('district')['estimate'][0]:.1f}",
        "Correlations": f"{suora.correlate(EXAMPLES / 'houses.csv')['r'][0]:.4f}",
        "Worked solution": "The normal equations",
        "Calibrate": "has one x",
    }
    for tab, text in shown.items():
        press(page, tab, "link")
        expect(page.locator("main")).to_contain_text(text)
    write(page, "price ~ area")
    page.fill("#readings", "300")
    press(page, "Read back")
    expect(page.locator("main")).to_contain_text(f"{fit.refit('price ~ area').invert(300)['estimate'][0]:.2f}")


def test_what_is_taken_away_repeats_the_analysis(page, tmp_path, monkeypatch, capsys):
    press(page, "A calibration")
    press(page, "Do this")
    press(page, "Take away", "link")
    for name in ("Save the report", "Save the data", "fit as png"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG") and "calculator" in (
        tmp_path / "report.html"
    ).read_text()
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "<table" in page.evaluate(
        "navigator.clipboard.read().then(([item]) => item.getType('text/html')).then(b => b.text())"
    )
    monkeypatch.chdir(tmp_path)
    exec(page.inner_text("#python"), {})
    slope = page.locator("#table-1 tbody tr").nth(1).locator("td").nth(1).inner_text()
    assert slope in capsys.readouterr().out and slope in run(*shlex.split(page.inner_text("#command"))[1:]).stdout


def test_the_keyboard_is_enough_and_keeps_its_place(page):
    paste(page, "a,b\n1,2\n2,4\n3,5\n4,9\n")
    page.focus("#y")
    step(page, lambda: page.keyboard.press("End"))
    expect(page.locator("#y")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    step(page, lambda: page.keyboard.press("Space"))
    expect(page.locator("#use-0")).to_be_focused()
    assert page.input_value("#formula") == "b ~ a"


def test_names_and_cells_stay_text(page):
    name = "<img src=x onerror=alert(1)>"
    paste(page, f"{name}\ty\tg\n" + "".join(f"{k}\t{k * k % 7}\t<b>{k % 2}</b>\n" for k in range(12)))
    choose(page, "y", name, "g")
    for tab in ("Findings", "Data", "Predict", "Compare means", "Correlations", "Worked solution", "Take away"):
        press(page, tab, "link")
        assert page.locator("main b, [onerror]").count() == 0
    assert name in page.inner_text("#python")


def opened_houses(page, formula):
    step(page, lambda: page.set_input_files("[type=file]", EXAMPLES / "houses.csv"))
    write(page, formula)


@pytest.mark.parametrize(
    ("formula", "column", "expected"),
    [
        ("log10(price) ~ poly(area, 3)", "rooms", "log10(price) ~ poly(area, 3) + rooms"),
        ("price ~ 0 + area", "rooms", "price ~ area + rooms - 1"),
        ("price ~ log2(area) + rooms | street", "rooms", "price ~ log2(area) | street"),
    ],
)
def test_a_tick_keeps_the_rest_of_a_typed_formula(page, formula, column, expected):
    opened_houses(page, formula)
    step(page, page.get_by_role("checkbox", name=column, exact=True).click)
    assert page.input_value("#formula") == expected


def test_what_was_typed_outlives_a_change_of_view_or_model(page):
    opened_houses(page, "price ~ rooms")
    page.fill("#formula", "price ~ area")
    press(page, "Predict", "link")
    assert page.input_value("#formula") == "price ~ area"
    page.fill("#at-0", "1,200")
    step(page, page.locator("#ask").click)
    expect(page.get_by_role("alert")).to_contain_text("no mark for thousands")
    assert page.get_by_role("button", name="Decimal mark").count() == 0
    write(page, "price ~ C(rooms) + area")
    assert page.input_value("[name='at:area']") == "1,200" and page.locator("select[name='at:rooms']").count() == 1


def test_correlations_are_of_the_chosen_rows(page):
    paste(page, "x\ty\n1\t2\n2\t4\n3\t6\n4\t8\n5\t-90\n")
    page.click("#more summary")
    page.fill("#where", "x < 5")
    step(page, lambda: page.press("#where", "Enter"))
    press(page, "Correlations", "link")
    expect(page.locator("main td[data-label=n]")).to_have_text("4")


def test_lines_left_out_of_one_sheet_are_not_left_out_of_another():
    state = State(Upload("book.xlsx", b""), "y ~ x", {"sheet": "a", "exclude_lines": [3]})
    assert state.changed({"sheet": "a"}).left_out == [3] and state.changed({"sheet": "b"}).left_out == []


def test_detection_limits_come_with_their_warning(page):
    step(page, lambda: page.set_input_files("[type=file]", EXAMPLES / "standards.csv"))
    write(page, "signal ~ conc")
    press(page, "Calibrate", "link")
    expect(page.locator("main")).to_contain_text("The limits rest on a model that fails a check")
