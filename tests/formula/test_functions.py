"""Each function of a predictor against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from textbook import SMALL

import suora

X, Y = SMALL["x"], SMALL["y"]
FUNCTIONS = {
    "log(x)": np.log,
    "log2(x)": np.log2,
    "log10(x)": np.log10,
    "log1p(x)": lambda x: np.log(1 + x),
    "exp(x)": np.exp,
    "sqrt(x)": np.sqrt,
    "abs(x - 5)": lambda x: np.abs(x - 5),
    "sin(x)": np.sin,
    "cos(pi * x / 7)": lambda x: np.cos(np.pi * x / 7),
    "boxcox(x, 0)": np.log,
    "boxcox(x, -0.5)": lambda x: (x**-0.5 - 1) / -0.5,
    "center(x)": lambda x: x - X.mean(),
    "scale(x)": lambda x: (x - X.mean()) / X.std(ddof=1),
    "x**3": lambda x: x**3,
    "I(2^x)": lambda x: 2.0**x,
    "I(-x)": lambda x: -x,
}


@pytest.mark.parametrize("term", FUNCTIONS)
@pytest.mark.filterwarnings("ignore:.*outside:suora.SuoraWarning")
def test_in_the_fit_and_in_new_rows(term):
    function, new = FUNCTIONS[term], np.array([3.0, 9])
    fit, line = suora.fit(f"y ~ {term}", SMALL), np.polyfit(function(X), Y, 1)
    assert_allclose(fit.coef, line[::-1])
    assert_allclose(fit.predict(new)["fit"], np.polyval(line, function(new)))


def test_scale_learns_from_the_rows_used_and_without_weights():
    used = (X > 1) & ~np.isnan(SMALL["gappy"])
    x = (X[used] - X[used].mean()) / X[used].std(ddof=1)
    expected = suora.fit(np.column_stack([x, SMALL["z"][used]]), Y[used], weights=SMALL["w"][used])
    assert_allclose(suora.fit("y ~ scale(x) + gappy", SMALL, where="x > 1", weights="w").coef, expected.coef)


@pytest.mark.parametrize("term", ["log(x)", "log1p(x)", "sqrt(x)", "boxcox(x, 0.5)", "I(1/(x + 2))"])
def test_a_value_outside_the_domain_is_an_error_with_its_row(term):
    with pytest.raises(suora.DataError, match="row 17"):
        suora.fit(f"y ~ {term}", SMALL | {"x": np.where(np.arange(60) == 17, -2, X)})
