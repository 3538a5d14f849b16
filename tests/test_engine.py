"""The engine against exact fractions, and what must not change its answer."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from helpers import assert_digits, mixed_table, rational_fit
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import suora
from suora.core import products
from suora.data.memory import MemorySource


def generated(seed, n, offset, closeness, noise):
    random = np.random.default_rng(seed)
    a = random.normal(size=n)
    x = np.column_stack([a + offset, a + closeness * random.normal(size=n), random.uniform(size=n)])
    return x, 2 + x @ [1.5, -2, 3] + noise * random.normal(size=n)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(8, 40), st.floats(0, 5), st.floats(-6, 0), st.floats(-8, 1))
def test_small_fits_have_twelve_digits_on_either_side_of_the_switch(seed, n, offset, closeness, noise):
    x, y = generated(seed, n, 10**offset, 10**closeness, 10**noise)
    assert_digits(suora.fit(x=x, y=y), rational_fit([[1] * n, *x.T], y), 12)


@pytest.mark.parametrize(
    ("closeness", "noise", "is_exact"),
    [(1, 1, False), (0.02, 1, False), (1, 1e-3, False), (1e-4, 1, True), (1, 1e-8, True)],
)
def test_large_fits_have_ten_digits_and_pay_for_exactness_only_if_they_must(closeness, noise, is_exact):
    x, y = generated(1, 9000, 1e4, closeness, noise)
    fit = suora.fit(x=x, y=y)
    assert_digits(fit, rational_fit([[1] * len(y), *x.T], y), 10)
    assert fit._model.solution.exact == is_exact


def test_high_powers_are_not_rounded():
    random = np.random.default_rng(2)
    x, y = random.uniform(3, 9, 70), random.normal(size=70)
    powers = [[Fraction(value) ** k for value in x] for k in range(11)]
    assert_digits(suora.fit("y ~ poly(x, 10)", {"x": x, "y": y}), rational_fit(powers, y), 12)


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ g + g:x", "y ~ 0 + g + g:x"])
def test_categories_and_weights_are_exact_too(formula, offset):
    data = mixed_table(60)
    data["x"] = data["x"] + offset
    fit = suora.fit(formula, data, weights="w")

    def column(term):
        factors = [data["g"] == part[2] if part[0] == "g" else data.get(part, np.ones(60)) for part in term.split(":")]
        return np.prod(factors, axis=0).astype(float)

    assert_digits(fit, rational_fit(map(column, fit.terms), data["y"], data["w"]), 12)


def test_integers_beyond_doubles_keep_their_last_digits():
    random = np.random.default_rng(3)
    x, y = 1_700_000_000_000_000_001 + random.integers(0, 10**7, 50), random.normal(size=50)
    assert_digits(suora.fit(x=x, y=y), rational_fit([[1] * 50, x.tolist()], y), 11)


@pytest.mark.parametrize("rows", [1, 7, 100])
@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"vcov": "HAC", "lags": 9}, {"cluster": "unit"}])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ center(x) * g + h", "y ~ poly(x, 4) + g"])
def test_block_size_changes_nothing(monkeypatch, formula, options, rows):
    data = mixed_table(150)
    data["x"][[0, 77]] = np.nan
    whole = suora.fit(formula, data, weights="w", **options)
    pieces = MemorySource.pieces
    monkeypatch.setattr("suora.estimators.passes.ALONE", 0)
    monkeypatch.setattr(MemorySource, "pieces", lambda source, _=0: pieces(source, rows))
    cut = suora.fit(formula, data, weights="w", **options)
    assert_allclose([cut.coef, cut.se], [whole.coef, whole.se], rtol=1e-8)
    assert_allclose(cut.residuals, whole.residuals, atol=1e-8)


def test_row_order_and_units_change_nothing():
    data = mixed_table(300)
    order = np.random.default_rng(1).permutation(300)
    moved = {name: values[order] for name, values in data.items()}
    moved |= {"x": moved["x"] * 1e-40, "y": moved["y"] * 1e25, "w": moved["w"] * 1e9}
    first, second = (suora.fit("y ~ x * g + z", own, weights="w") for own in (data, moved))
    assert_allclose([*second.t, second.r2], [*first.t, first.r2], rtol=1e-11)


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_squares_that_cannot_be_stored_are_refused(size):
    with pytest.raises(suora.DataError, match="units"):
        suora.fit(np.array([1.0, 2, 4, 8]) * size, [1, 3, 2, 5])


def test_single_precision_sums_are_aliased():
    a, b = np.random.default_rng(0).normal(size=(2, 50)).astype(np.float32)
    with pytest.warns(suora.SuoraWarning, match='"total" is determined by "a" and "b"'):
        suora.fit("y ~ a + b + total", {"a": a, "b": b, "total": a + b, "y": a * b})


def test_a_nested_category_is_aliased_and_still_predicts():
    data = mixed_table(3000)
    data["region"] = np.where(data["unit"] < 10, "north", "south")
    with pytest.warns(suora.SuoraWarning, match="unit"):
        fit = suora.fit("y ~ x * region + C(unit)", data)
    plain = suora.fit("y ~ x + x:region + C(unit)", data)
    assert fit.df_resid == plain.df_resid
    assert_allclose(fit.predict(data)["se_fit"], plain.predict(data)["se_fit"], rtol=1e-8)


def big_slope(seed):
    x = np.random.default_rng(seed).normal(size=(400_000, 3))
    return suora.fit(x=x[:, :2], y=x.sum(axis=1)).coef.tolist()


def test_threads_get_the_same_answer_and_blas_is_left_alone():
    expected = [big_slope(seed) for seed in range(4)]
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(big_slope, range(4))), expected, rtol=1e-14)
    assert big_slope(0) == expected[0]
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit():
    expected = big_slope(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(big_slope, [0]).get(60) == expected


@pytest.mark.parametrize("change", [0.01, np.nan])
@pytest.mark.parametrize("column", [0, 1])
def test_changed_rows_are_noticed(column, change):
    data = np.random.default_rng(0).normal(size=(2, 100_000))
    data[1] += data[0]
    fit = suora.fit(*data)
    data[column, 500] += change
    with pytest.raises(suora.DataError, match="changed"):
        fit.influence()


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
@pytest.mark.parametrize(
    "terms", ["poly(x, 4) + C(k)", "size + x + C(sector) + C(k)", "C(k) + size + poly(x, 3)", "x * C(k) + size"]
)
def test_solving_the_largest_category_first_changes_nothing(monkeypatch, terms):
    k = np.arange(400) % 45
    data = mixed_table(400) | {"k": k, "sector": k % 4, "size": np.sqrt(k)}
    quick = suora.fit(f"y ~ {terms}", data, weights="w")
    monkeypatch.setattr("suora.core.reordering.MANY", 1000)
    plain = suora.fit(f"y ~ {terms}", data, weights="w")
    assert quick._model.solution.exact and quick.notes == plain.notes
    assert_allclose([quick.coef, quick.se], [plain.coef, plain.se], rtol=1e-12)
    for table in (lambda fit: fit.anova("sequential")["sum_sq"], lambda fit: fit.predict(data)["se_fit"]):
        assert_allclose(table(quick), table(plain), rtol=1e-8)


@pytest.mark.parametrize("rows", [2048, 5001])
def test_products_in_panels_are_the_plain_ones(rows):
    z = np.random.default_rng(0).normal(size=(6, rows + 8))[:, :rows]
    assert_allclose(products.cross(z), z @ z.T, atol=1e-10)
    assert_allclose(products.applied(z[:4, :6], z), z[:4, :6] @ z, atol=1e-12)
