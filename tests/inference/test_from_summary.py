"""Six numbers give the inference of the rows that they summarise."""

import numpy as np
import pytest
from textbook import SMALL, Case, assert_columns

import suora

SIX = {"n": 30, "mean_x": 5, "mean_y": 20, "sd_x": 2, "sd_y": 4, "r": 0.5}


@pytest.mark.parametrize("sign", [1, -1])
def test_all_inference_follows(sign):
    x, y = SMALL["x"], sign * SMALL["y"]
    case, r = Case("y ~ x", "Intercept x", data={"x": x, "y": y}), np.corrcoef(x, y)[0, 1]
    fit = suora.from_summary(n=60, mean_x=x.mean(), mean_y=y.mean(), sd_x=x.std(ddof=1), sd_y=y.std(ddof=1), r=r)
    assert fit.r == pytest.approx(r)
    assert_columns(fit.coefficients(), case.coefficients())
    assert_columns(fit.statistics(), case.statistics)
    assert_columns(fit.predict([3, 30]), case.predictions({"x": np.array([3, 30])}))
    spread = {"mean": [y.mean(), x.mean()], "sd": np.std([y, x], 1, ddof=1), "cov": np.cov(y, x)[0], "cor": [1, r]}
    assert_columns(fit.descriptives(), spread)


@pytest.mark.parametrize("wrong", [{"n": 2}, {"n": 9.5}, {"sd_x": 0}, {"sd_y": -1}, {"r": 1.1}, {"mean_x": np.nan}])
def test_impossible_numbers_are_refused(wrong):
    with pytest.raises(suora.DataError):
        suora.from_summary(**SIX | wrong)
