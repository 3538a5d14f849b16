"""The engine against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import assert_digits, mixed_table, rational_fit
from hypothesis import given, settings
from hypothesis import strategies as st

import suora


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
    assert fit._estimate.is_exact == is_exact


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


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_squares_that_cannot_be_stored_are_refused(size):
    with pytest.raises(suora.DataError, match="units"):
        suora.fit(np.array([1.0, 2, 4, 8]) * size, [1, 3, 2, 5])


def test_whole_numbers_keep_the_digits_that_a_double_would_lose():
    steps = np.array([1, 5, 6, 300, 701, 2500, 4099])
    x, y = 2**60 + 1001 * steps, steps + 1e-9 * np.sin(steps)
    assert_digits(suora.fit(x, y), rational_fit([[1] * 7, x.tolist()], y), 8)


def test_a_group_keeps_its_digits_when_its_last_column_is_nearly_aliased():
    x, y = generated(0, 60, 0, 1e-5, 1)
    fits = suora.fit("y ~ a + b", {"a": x[:, 0], "b": x[:, 1], "y": y, "key": ["p", "q"] * 30}, by="key")
    errors = [rational_fit([[1] * 30, *x[k::2, :2].T], y[k::2])[1] for k in (0, 1)]
    np.testing.assert_allclose(fits.coefficients()["std_error"], np.hstack(errors), rtol=1e-10)
