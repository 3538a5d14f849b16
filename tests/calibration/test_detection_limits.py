"""Limits of detection and quantification."""

import numpy as np
import pytest

import suora

RANDOM = np.random.default_rng(0)
X = np.repeat([1.0, 2, 4, 6, 8, 10], 3)
DATA = {"x": X, "y": (3 + 2 * X - 0.05 * X**2) * (1 + 0.02 * RANDOM.normal(size=18))}


def test_the_limit_of_quantification_has_a_third_as_its_uncertainty():
    fit = suora.fit("y ~ x", DATA)
    limit = fit.detection_limits()["quantification_limit"][0]
    row = fit.invert(fit.intercept + fit.slope * limit, interval="wald").row(0, named=True)
    assert row["conf_high"] - row["estimate"] == pytest.approx(limit / 3)
