"""The range of x that keeps the response within limits."""

import numpy as np
import pytest
from helpers import EXAMPLES

import suora


def test_a_shelf_life_is_where_the_one_sided_bound_meets_the_limit():
    fit = suora.fit("assay ~ month", EXAMPLES / "stability.csv")
    low, high, _ = fit.control(low=95, of="mean").row(0)
    assert low == -np.inf
    assert fit.predict(high, level=0.9)["conf_low"][0] == pytest.approx(95)
