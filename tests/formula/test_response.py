"""Transforms of the response, and undoing them."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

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
