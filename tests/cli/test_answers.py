"""Each question to a model has a command that gives Python's numbers."""

import json

import pytest
from helpers import EXAMPLES, run

import suora

HOUSES, FORMULA = EXAMPLES / "houses.csv", "log(price) ~ area * district"
pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def rows(*arguments):
    done = run(*arguments, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        ("effects --of area --within district", lambda fit: fit.effects("area", "district")),
        ("means --of district --at area=100", lambda fit: fit.means("district", at={"area": 100})),
        ("contrasts --of district --against east", lambda fit: fit.contrasts("district", against="east")),
        ("anova --kind type3", lambda fit: fit.anova("type3")),
        ("hypothesis --test area=0.01", lambda fit: fit.hypothesis("area=0.01")),
        ("subsets --keep district", lambda fit: fit.subsets("district")),
        ("validate --folds street", lambda fit: fit.validate(folds="street")),
    ],
)
def test_commands_agree_with_python(words, ask):
    command, *flags = words.split()
    expected = ask(suora.fit(FORMULA, HOUSES)).fill_nan(None).to_dicts()
    assert rows(command, HOUSES, FORMULA, *flags) == [pytest.approx(row) for row in expected]


def test_correlate_with_its_picture(tmp_path):
    found = rows("correlate", HOUSES, "area", "price", "--given", "rooms", "--plot", tmp_path / "r.png")
    assert found == suora.correlate(HOUSES, ["area", "price"], given="rooms").to_dicts()
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("typed", ["x=1,2,3.5; y=2,4,5", "x = 1, 2, 3.5; y = 2, 4, 5;", "x=1 2 3,5;y=2 4 5"])
def test_typed_data(typed):
    assert rows("fit", typed)["coefficients"][1]["estimate"] == pytest.approx(suora.fit([1, 2, 3.5], [2, 4, 5]).slope)


def test_typed_columns_of_unequal_length():
    assert '"x" has 3 and "y" has 2' in run("fit", "x=1,2,3; y=2,4").stderr


def test_from_summary():
    words = ["--n", 30, "--mean-x", 5, "--mean-y", 20, "--sd-x", 2, "--sd-y", 4, "--cov", 6, "-x", "dose"]
    assert rows("from-summary", *words, "--at", "dose=7")[0]["fit"] == pytest.approx(23)


def test_a_worked_solution_as_a_page(tmp_path):
    typed = f"x={','.join(map(str, range(1, 17)))}; y={','.join(str(k * k + k % 3) for k in range(1, 17))}"
    run("explain", typed, "log(y) ~ x", "--at", 8, "--null", "Intercept=1", "-o", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    median = suora.fit("log(y) ~ x", {"x": range(1, 17), "y": [k * k + k % 3 for k in range(1, 17)]}).predict(8)
    assert all(part in page for part in ("test of the intercept", f"y is {median['fit'].item():.2f}", ">16.00<"))


def test_a_dilution_may_have_an_exponent():
    plain, diluted = (rows("invert", EXAMPLES / "standards.csv", "--reading", 0.42, "--factor", f) for f in (1, "1e3"))
    assert diluted[0]["estimate"] == pytest.approx(1000 * plain[0]["estimate"])


def test_a_worked_solution_is_not_passed_off_as_json(tmp_path):
    summary = "--n 30 --mean-x 5 --mean-y 20 --sd-x 2 --sd-y 4 --r 0.5 --explain"
    done = run("from-summary", *summary.split(), "-o", tmp_path / "a.json")
    assert done.returncode and "not as json" in done.stderr and not (tmp_path / "a.json").exists()
