"""Two-stage least squares against its textbook formulas."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def simulated(strength=1.0, n=240, seed=0):
    random = np.random.default_rng(seed)
    z1, z2, c, u, v = random.normal(size=(5, n))
    x = strength * (z1 + z2) + c + u + v
    columns = {"z1": z1, "z2": z2, "c": c + 1000, "x": x, "y": 1 + 2 * x + c + u, "g": np.arange(n) % 40}
    return pl.DataFrame(columns | {"w": random.uniform(0.5, 2, n)})


TABLE, FORMULA = simulated(), "y ~ c | x ~ z1 + z2"


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("vcov", ["classical", "HC0", "CR1"])
def test_the_textbook_formulas(weights, vcov, tmp_path):
    root = np.sqrt(TABLE["w"].to_numpy() if weights else np.ones(240))[:, None]
    x, z = (root * TABLE.select(pl.lit(1.0), *own).to_numpy() for own in (["c", "x"], ["c", "z1", "z2"]))
    pull = np.linalg.pinv(z @ np.linalg.lstsq(z, x)[0])
    coef = pull @ (y := root[:, 0] * TABLE["y"].to_numpy())
    e, g = y - x @ coef, TABLE["g"].to_numpy()
    middle = {
        "classical": np.eye(240) * (e @ e) / 237,
        "HC0": np.diag(e**2),
        "CR1": np.equal.outer(g, g) * np.outer(e, e) * 40 / 39 * 239 / 237,
    }
    fit = suora.fit(FORMULA, TABLE, weights=weights, vcov=vcov, cluster="g" if vcov == "CR1" else None)
    assert_allclose(fit.residuals, e / root[:, 0], atol=1e-7)
    fit.save(tmp_path / "model.json")
    for own in (fit, suora.load(tmp_path / "model.json")):
        assert_allclose([own.coef, own.se**2], [coef, np.diag(pull @ middle[vcov] @ pull.T)], rtol=1e-6)
        assert_allclose(own.predict(TABLE["x", "c"])["fit"], x @ coef / root[:, 0], atol=1e-7)


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"cluster": "g", "vcov": "CR1"}], ids=str)
def test_the_first_stage_and_the_weak_interval_are_plain_f_tests(options, tmp_path):
    table = simulated(0.22)
    with pytest.warns(suora.SuoraWarning, match="weak"):
        suora.fit(FORMULA, table, **options).save(tmp_path / "model.json")
    fit = suora.load(tmp_path / "model.json")

    def p_value(response):
        return suora.fit("r ~ c + z1 + z2", table.with_columns(r=response), **options).hypothesis("z1", "z2")[
            "p_value"
        ][0]

    assert fit.first_stage()["p_value"][0] == pytest.approx(p_value(pl.col("x")))
    low, high, p = fit.coefficients(0.9)["conf_low", "conf_high", "p_value"].row(2)
    assert_allclose([p_value(pl.col("y") - b * pl.col("x")) for b in (low, high, 0)], [0.1, 0.1, p], rtol=1e-6)


def test_absorbed_effects_beside_instruments():
    absorbed, written = (suora.fit(f"y ~ c {own} | x ~ z1 + z2", TABLE) for own in ("| g", "+ C(g)"))
    assert_allclose([absorbed.coef[-1], absorbed.se[-1]], [written.coef[-1], written.se[-1]], rtol=1e-8)
    assert_allclose(absorbed.tests()["p_value"][0], written.tests()["p_value"][0], rtol=1e-7)
    assert suora.fit(absorbed.formula, TABLE).formula == absorbed.formula == "y ~ c | g | x ~ z1 + z2"


def test_the_check_of_instruments():
    def verdict(table, formula=FORMULA):
        return suora.fit(formula, table).check()["instruments"].verdict

    assert [verdict(simulated(strength)) for strength in (1, 0.05)] == ["ok", "problem"]
    assert verdict(TABLE.with_columns(pl.col("y") + pl.col("z1"))) == "problem"
    alike = TABLE.with_columns(twin=pl.col("x") + pl.col("w"))
    assert verdict(alike, "y ~ c | x + twin ~ z1 + z2") == "problem"
    assert sum(verdict(simulated(seed=seed)) == "problem" for seed in range(50)) <= 2


@pytest.mark.parametrize(
    "formula",
    ["y ~ c | x + w ~ z1", "y ~ c | x ~ c", "y ~ x | x ~ z1", "y ~ c | x ~ I(2*c)", "y ~ c | x ~ 1", "y ~ c | g | g"],
)
def test_what_is_not_identified_is_refused(formula):
    with pytest.raises(suora.SuoraError):
        suora.fit(formula, TABLE)
