"""Transforms of the response, and undoing them."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import optimize, stats
from textbook import SMALL, Case, assert_columns

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()
NEW = COMPLETE.head(5)


@pytest.mark.parametrize(
    ("response", "undo"),
    [
        ("log10(y)", lambda u: 10**u),
        ("1/y", lambda u: 1 / u),
        ("boxcox(y, 0.5)", lambda u: (1 + u / 2) ** 2),
        ("2 - y/10", lambda u: 20 - 10 * u),
    ],
)
def test_a_transformed_response_is_undone(response, undo):
    fit = suora.fit(f"{response} ~ x", FRAME)
    model, original = (
        fit.predict(NEW, scale=scale)[["pred_low", "fit", "pred_high"]].to_numpy() for scale in ("model", "original")
    )
    assert_allclose(original, np.sort(undo(model)))


def test_a_linear_change_of_the_response_keeps_the_likelihood():
    assert suora.fit("y/1000 + 1 ~ x", FRAME).aic == pytest.approx(suora.fit("y ~ x", FRAME).aic)


def test_a_response_that_cannot_be_undone_says_so():
    fit = suora.fit("y/z ~ x", FRAME)
    with pytest.warns(suora.SuoraWarning, match="cannot be undone"):
        fit.predict(50)
    assert np.isnan(fit.aic)


Y = SMALL["y"]
TRANSFORMS = {
    "log(y)": np.log,
    "log2(y)": np.log2,
    "log10(y)": np.log10,
    "log1p(y)": lambda y: np.log(1 + y),
    "exp(y/10)": lambda y: np.exp(y / 10),
    "sqrt(y)": np.sqrt,
    "boxcox(y, 0)": np.log,
    "boxcox(y, 0.5)": lambda y: 2 * (np.sqrt(y) - 1),
    "boxcox(y, -1)": lambda y: 1 - 1 / y,
    "center(y)": lambda y: y - Y.mean(),
    "scale(y)": lambda y: (y - Y.mean()) / Y.std(ddof=1),
    "-y": lambda y: -y,
    "y - 3": lambda y: y - 3,
    "3 - y": lambda y: 3 - y,
    "2*y + 3": lambda y: 2 * y + 3,
    "100/y": lambda y: 100 / y,
    "y^2": lambda y: y**2,
    "y^-0.5": lambda y: y**-0.5,
    "scale(log(y + 1))": lambda y: (np.log(y + 1) - np.log(Y + 1).mean()) / np.log(Y + 1).std(ddof=1),
}


def steepness(transform, y):
    return np.abs(transform(y + 1e-4) - transform(y - 1e-4)) / 2e-4


@pytest.mark.parametrize("response", TRANSFORMS)
def test_each_transform_is_undone_in_predictions(response):
    transform, new = TRANSFORMS[response], {"x": np.array([3.0, 8])}
    model = Case("y ~ x", "Intercept x", data=SMALL | {"y": transform(Y)}).predictions(new)
    undo = np.vectorize(lambda value: optimize.brentq(lambda y: transform(y) - value, 1, 40))
    expected = {"fit": undo(model["fit"])}
    expected |= {name: model[name] / steepness(transform, expected["fit"]) for name in ("se_fit", "se_pred")}
    for ends in (["conf_low", "conf_high"], ["pred_low", "pred_high"]):
        expected |= zip(ends, np.sort([undo(model[end]) for end in ends], axis=0), strict=True)
    fit = suora.fit(f"{response} ~ x", SMALL)
    assert_columns(fit.predict(new), expected)
    assert_columns(fit.predict(new, scale="model"), model)


@pytest.mark.parametrize("response", TRANSFORMS)
def test_the_likelihood_is_that_of_the_column(response):
    transform = TRANSFORMS[response]
    residuals = Case("y ~ x", "Intercept x", data=SMALL | {"y": transform(Y)}).E
    density = stats.norm.pdf(residuals, 0, residuals.std()) * steepness(transform, Y)
    assert suora.fit(f"{response} ~ x", SMALL).loglik == pytest.approx(np.log(density).sum())


@pytest.mark.parametrize(
    ("response", "values"),
    [("abs(y - 12)", np.abs(Y - 12)), ("(y - 12)^2", (Y - 12) ** 2), ("sin(y)", np.sin(Y)), ("cos(y)", np.cos(Y))],
    ids=range(4),
)
def test_a_transform_that_folds_stays_on_its_own_scale(response, values):
    fit = suora.fit(f"{response} ~ x", SMALL)
    with pytest.warns(suora.SuoraWarning):
        assert fit.predict(3)["fit"][0] == pytest.approx(np.polyval(np.polyfit(SMALL["x"], values, 1), 3))
    assert np.isnan(fit.aic)
