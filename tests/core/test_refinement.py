"""The exact tier's solve for many terms, against elimination in sixty digits."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose, assert_array_equal

import suora

pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def both_ways(monkeypatch, *args, **options):
    monkeypatch.setattr("suora.core.solve.DECIMAL_TERMS", 0)
    refined = suora.fit(*args, **options)
    monkeypatch.setattr("suora.core.solve.DECIMAL_TERMS", 1000)
    eliminated = suora.fit(*args, **options)
    assert_array_equal(np.isnan(refined.coef), np.isnan(eliminated.coef))
    assert refined.notes == eliminated.notes
    gap = np.abs(refined.coef - eliminated.coef)
    assert not (gap > 1e-11 * np.fmax(np.abs(eliminated.coef), eliminated.se)).any()
    assert_allclose(refined.se, eliminated.se, rtol=1e-10)
    return refined, eliminated


@pytest.mark.parametrize(
    "terms",
    [
        "poly(year, 4) + C(k)",
        "size + x + C(sector) + C(k)",
        "C(k) + size + poly(year, 3)",
        "year * C(k) + size",
        "0 + C(k) + year + I(year^2) + size",
        "C(k) + epoch:C(sector) + C(sector)",
        "C(sector) * C(j) * year + C(k)",
    ],
)
def test_categories_with_aliased_and_nearly_aliased_terms(monkeypatch, terms):
    k, rng = np.arange(400) % 45, np.random.default_rng(0)
    data = mixed_table(400) | {"k": k, "sector": k % 4, "size": np.sqrt(k), "j": rng.poisson(1.5, 400)}
    data |= {"year": rng.uniform(1990, 2020, 400), "epoch": 1.7e9 + rng.normal(size=400)}
    refined, eliminated = both_ways(monkeypatch, f"y ~ {terms}", data, weights="w")
    assert refined._estimate.is_exact
    for table in (lambda fit: fit.anova("sequential")["sum_sq"], lambda fit: fit.predict(data)["se_fit"]):
        assert_allclose(table(refined), table(eliminated), rtol=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_numbers_of_any_size_offset_and_closeness(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    width = rng.integers(4, 40)
    x = rng.normal(size=(width + rng.integers(5, 200), width))
    for j in rng.choice(np.arange(2, width), 2):
        x[:, j] = x[:, rng.choice(j, 2)] @ [1, 2] + rng.choice([0, 1e-9, 1e-7, 1e-5]) * x[:, j]
    y = x @ rng.normal(size=width) + rng.choice([1, 1e-6]) * rng.normal(size=len(x))
    x = (x + rng.choice([0, 0, 1e3], width)) * 10.0 ** rng.integers(-30, 30, width)
    assert both_ways(monkeypatch, x, y + rng.choice([0, 1e6]))[0]._estimate.is_exact


@pytest.mark.parametrize("slopes", [0, 1])
def test_an_exact_relation_leaves_no_dust(slopes):
    x = np.random.default_rng(1).integers(-50, 50, (200, 40)).astype(float)
    x[:, 7] = x[:, 2] - x[:, 3]
    truth = np.arange(40) % 7 * slopes
    fit = suora.fit(x, 3 + x @ truth)
    assert fit.sigma == 0
    assert_allclose(fit.coef, np.r_[3, np.where(np.arange(40) == 7, np.nan, truth)], rtol=1e-14)


def test_the_later_term_is_the_aliased_one():
    k = np.arange(400) % 45
    fit = suora.fit("y ~ size + C(k) + x", mixed_table(400) | {"k": k, "size": np.sqrt(k)})
    assert np.flatnonzero(np.isnan(fit.coef)).tolist() == [len(fit.terms) - 2]


def test_terms_at_the_edge_of_aliasing_are_solved_in_decimals(monkeypatch):
    rng = np.random.default_rng(0)
    data = {"a": np.arange(84) % 7, "year": rng.integers(2000, 2012, 84), "y": rng.normal(size=84)}
    both_ways(monkeypatch, "y ~ C(a) * poly(year, 8)", data)


@pytest.mark.parametrize("kind", ["sequential", "marginal"])
def test_a_perfect_fit_finds_no_effect_in_rounding(kind):
    a, b = np.arange(80) % 7, np.random.default_rng(0).integers(6, size=80)
    table = suora.fit("y ~ C(b) * C(a)" if kind == "marginal" else "y ~ C(a) * C(b)", {"a": a, "b": b, "y": a}).anova(
        kind
    )
    assert table.filter(table["source"].str.contains("b"))["sum_sq"].to_list() == [0, 0]


@pytest.mark.parametrize("levels", [3, 8])
def test_a_perfect_fit_has_no_significant_dust(levels):
    a, x = np.arange(100) % levels, np.random.default_rng(0).uniform(10, 20, 100)
    fit = suora.fit("y ~ C(a) * poly(x, 5)", {"a": a, "x": x, "y": a})
    assert_allclose(fit.coef, np.pad(np.arange(levels), (0, 5 * levels)), rtol=1e-12)
