"""The arguments of fit."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from textbook import CLASSICAL, SMALL, Case, assert_columns

import suora


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"x": [1, 2, 3], "y": [1, 2]}, suora.DataError, "equally long"),
        ({"x": [], "y": []}, suora.ModelError, "0 rows"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "weights": [1, -1, 1]}, suora.DataError, "row 1"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "weights": [1, 1, 1, 1]}, suora.DataError, "4 weights"),
        ({"x": [1, 2, np.inf], "y": [1, 2, 4]}, suora.DataError, '"x" is infinite on row 2'),
        ({"x": [1, 2, "<3", 4], "y": [1, 2, 4, 5]}, suora.DataError, "na="),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "exclude": [3]}, suora.DataError, "0 to 2"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "q": 0.3}, suora.ModelError, "quantile"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "wieghts": 1}, suora.SuoraError, '"weights"'),
    ],
)
def test_bad_input_is_refused_clearly(arguments, error, words):
    with pytest.raises(error, match=words):
        suora.fit(**arguments)


X, Y, BOTH = SMALL["x"], SMALL["y"], {name: SMALL[name] for name in "xz"}


@pytest.mark.parametrize(
    ("x", "terms"),
    [
        (np.column_stack([X, SMALL["z"]]), ("x1", "x2")),
        (BOTH, ("x", "z")),
        (pd.DataFrame(BOTH), ("x", "z")),
        (pl.DataFrame(BOTH), ("x", "z")),
    ],
    ids=["array", "dict", "pandas", "polars"],
)
def test_values_without_an_intercept_and_with_weights(x, terms):
    fit, case = suora.fit(x=x, y=Y, intercept=False, weights=SMALL["w"]), CLASSICAL["weighted origin"]
    assert fit.terms == terms
    assert_allclose([fit.coef, fit.se], [case.coef, case.se])


def test_the_keyword_takes_the_intercept_from_a_formula_too():
    assert_allclose(suora.fit("y ~ x + z", SMALL, intercept=False).coef, CLASSICAL["origin"].coef)


def test_refit_keeps_changes_and_takes_away_options():
    fit = suora.fit("y ~ z", SMALL, weights="w", vcov="HC3", exclude=[0]).refit("y ~ x", vcov=None, exclude=[1])
    rest = {name: values[2:] for name, values in SMALL.items()}
    assert_columns(fit.coefficients(), Case("y ~ x", "Intercept x", {"weights": "w"}, rest).coefficients())


def test_pandas_in_gives_pandas_out_with_its_index():
    frame, case = pd.DataFrame(SMALL, index=np.arange(60)[::-1] * 2), CLASSICAL["line"]
    fit = suora.fit("y ~ x", frame)
    assert fit.influence()["leverage"][118] == pytest.approx(case.leverage[0])
    assert fit.predict(frame)["fit"][118] == pytest.approx(case.x[0] @ case.coef)
    with pytest.raises(suora.DataError, match="index"):
        suora.fit(frame["x"], frame["y"].sort_index())


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"vcov": "HC9"}, "vcov"),
        ({"method": "lasso"}, "method"),
        ({"lags": 2}, "lags"),
        ({"vcov": "HAC", "lags": -1}, "lags"),
        ({"ratio": 2}, "ratio"),
        ({"method": "deming", "ratio": 0}, "ratio"),
        ({"method": "york", "x_error": 1}, "y_error"),
        ({"method": "theil-sen", "weights": "w"}, "weights"),
    ],
)
def test_an_option_that_cannot_apply_is_not_ignored(options, name):
    with pytest.raises(suora.SuoraError, match=name):
        suora.fit("y ~ x", SMALL, **options)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("coefficients", {"level": 95}),
        ("coefficients", {"alternative": "bigger"}),
        ("anova", {"kind": "III"}),
        ("predict", {"scale": "log", "new": 3}),
        ("invert", {"interval": "exact", "y": 13}),
        ("invert", {"replicates": 0, "y": 13}),
        ("invert", {"factor": -1, "y": 13}),
        ("control", {"of": "median", "low": 12}),
        ("control", {"low": 14, "high": 12}),
        ("detection_limits", {"alpha": 0.95}),
        ("explain", {"digits": 0}),
    ],
)
def test_a_senseless_keyword_of_a_method_is_named(method, options):
    with pytest.raises(suora.SuoraError, match=rf"\b{next(iter(options))}\b"):
        getattr(CLASSICAL["line"].fit, method)(**options)
