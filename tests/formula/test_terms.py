"""The formula language."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora

DATA = mixed_table(80)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ x:z + z + x", "Intercept z x x:z"),
        ("y ~ x * z - x:z - 1", "x z"),
        ("y ~ (x + z):w", "Intercept x:w z:w"),
        ("y ~ poly(x, 2) + x**2 + I(x^2)", "Intercept x x^2"),
        ("y ~ g * h", "Intercept g[b] g[c] h[v] g[b]:h[v] g[c]:h[v]"),
        ("y ~ 0 + g + h", "g[a] g[b] g[c] h[v]"),
        ("y ~ g:x", "Intercept g[a]:x g[b]:x g[c]:x"),
        ("y ~ x + g:x", "Intercept x x:g[b] x:g[c]"),
        ("y ~ C(g, ref='c')", "Intercept g[a] g[b]"),
        ("log(y) ~ . - g - h - unit - w", "Intercept x z"),
        ("Y ~ I(1/X)", "Intercept 1/x"),
    ],
)
def test_terms(formula, terms):
    fit = suora.fit(formula, DATA)
    assert fit.terms == tuple(terms.split())
    assert_allclose(suora.fit(fit.formula, DATA).fitted, fit.fitted)


def test_arithmetic_follows_the_usual_precedence():
    x, z = DATA["x"], DATA["z"]
    fit = suora.fit("y ~ I(-x^2 / 2 / z - (x - z) * 2^-1 + sin(pi * z))", DATA)
    assert_allclose(fit.coef, suora.fit(-(x**2) / 2 / z - (x - z) / 2 + np.sin(np.pi * z), DATA["y"]).coef)


def test_dot_leaves_out_what_keywords_name():
    assert suora.fit("y ~ . - g - h", DATA, weights="w", cluster="unit").terms == ("Intercept", "x", "z")


@pytest.mark.parametrize("name", ["आयु", "e\u0301te\u0301", "pi", "true"])
def test_a_column_may_have_combining_marks_or_the_name_of_a_constant(name):
    fit = suora.fit(f"y ~ log({name})", {name: DATA["x"], "y": DATA["y"]})
    assert fit.slope == pytest.approx(np.polyfit(np.log(DATA["x"]), DATA["y"], 1)[0])


def test_the_written_formula_keeps_just_the_brackets_that_matter():
    assert suora.fit("y ~ I((2)^z) + I((-2)^2 * x)", DATA).formula == "y ~ I(2^z) + I((-2)^2 * x)"


def test_a_polynomial_of_degree_1_is_a_line():
    assert_allclose(suora.fit("y ~ poly(x, 1)", DATA).coef, np.polyfit(DATA["x"], DATA["y"], 1)[::-1])
