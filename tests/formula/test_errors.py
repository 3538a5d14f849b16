"""Formulas that cannot be read."""

import contextlib
import warnings

import pytest
from helpers import mixed_table
from hypothesis import given, settings
from hypothesis import strategies as st

import suora

DATA = mixed_table(80)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x + unti", 'Did you mean "unit"?\n  y ~ x + unti\n          ^'),
        ("y ~ (x + z)^2", "I((x + z)^2)"),
        ("y ~ lgo(x)", '"log"'),
        ("y ~ log(g)", "text"),
        ("y ~ x / z", "I(a/b)"),
        ("y ~ month(x)", "dates"),
        ("y ~ Temp (°C)", "`Temp (°C)`"),
        ("y ~ poly(x, 21)", "1 to 20"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested"),
        ("y ~ I(" + "+".join("x" * 2000) + ")", "chains"),
        ("y ~ x" + " " * 60_000, "characters"),
        ("y ~ " + "*".join(f"I(x + {k})" for k in range(30)), "terms"),
    ],
    ids=range(12),
)
def test_errors_say_what_to_do(formula, words):
    with pytest.raises(suora.FormulaError) as raised:
        suora.fit(formula, DATA | {"Temp (°C)": DATA["z"]})
    assert words in str(raised.value)


PIECES = [*"xzgy.+-*:^/()()~,012`>", "0.5", "ref=", "'a'", "==", "and", "not", "pi"]
PIECES += ["log(", "I(", "C(", "poly(", "scale(", "boxcox("]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.sampled_from(["y ~", "", "y ~ x +", "y ~ I("]),
    st.lists(st.sampled_from(PIECES), max_size=7),
    st.sampled_from(["", ")", "~ x"]),
)
def test_any_text_gives_a_fit_or_one_of_our_errors(start, pieces, end):
    with warnings.catch_warnings(), contextlib.suppress(suora.SuoraError):
        warnings.simplefilter("ignore", suora.SuoraWarning)
        assert suora.fit(" ".join([start, *pieces, end]), DATA).n == 80
