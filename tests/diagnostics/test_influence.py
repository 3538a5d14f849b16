"""Influence against leaving a row out."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora

DATA = mixed_table(50)


def test_influence_is_what_leaving_a_row_out_does():
    fit = suora.fit("y ~ x + g", DATA, weights="w")
    table, without = fit.influence(dfbetas=True).row(7, named=True), fit.refit(exclude=[7])
    change = fit.coef - without.coef
    assert table["cooks_d"] == pytest.approx(change @ np.linalg.solve(fit.vcov, change) / 4)
    assert table["student_residual"] == pytest.approx(table["std_residual"] * fit.sigma / without.sigma)
    assert_allclose([table[f"dfbetas_{term}"] for term in fit.terms], change / (fit.se * without.sigma / fit.sigma))
