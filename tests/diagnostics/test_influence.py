"""Influence against leaving a row out."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose
from textbook import CLASSICAL, assert_columns, each

import suora

DATA = mixed_table(50)


def test_influence_is_what_leaving_a_row_out_does():
    fit = suora.fit("y ~ x + g", DATA, weights="w")
    table, without = fit.influence(dfbetas=True).row(7, named=True), fit.refit(exclude=[7])
    change = fit.coef - without.coef
    assert table["cooks_d"] == pytest.approx(change @ np.linalg.solve(fit.vcov, change) / 4)
    assert table["student_residual"] == pytest.approx(table["std_residual"] * fit.sigma / without.sigma)
    assert_allclose([table[f"dfbetas_{term}"] for term in fit.terms], change / (fit.se * without.sigma / fit.sigma))


@each(CLASSICAL)
def test_every_column_for_every_row(case):
    coefs, sigmas = map(np.array, zip(*map(case.without, range(case.n)), strict=True))
    change, h = case.coef - coefs, case.leverage
    expected = {
        "fitted": case.x @ case.coef,
        "residual": case.y - case.x @ case.coef,
        "std_residual": case.E / (case.sigma * np.sqrt(1 - h)),
        "student_residual": case.E / (sigmas * np.sqrt(1 - h)),
        "leverage": h,
        "cooks_d": np.sum((change @ case.X.T) ** 2, axis=1) / (case.p * case.sigma**2),
        "dffits": np.sum(change * case.X, axis=1) / (sigmas * np.sqrt(h)),
    }
    assert case.fit.influence().columns == ["row", *expected]
    dfbetas = change / np.outer(sigmas, case.se / case.sigma)
    expected |= {f"dfbetas_{term}": values for term, values in zip(case.live, dfbetas.T, strict=True)}
    table = case.fit.influence(dfbetas=True)
    assert table["row"].to_list() == list(range(60))
    for name, values in expected.items():
        assert_allclose(table[name], case.by_row(values), 1e-7, 1e-12, err_msg=name)


def test_a_row_with_leverage_1_has_no_standardised_residual():
    table = suora.fit("y ~ x + alone", DATA | {"alone": np.arange(50) == 0}).influence().head(1)
    assert_columns(table, {"leverage": 1, "fitted": DATA["y"][0], "std_residual": np.nan, "cooks_d": np.nan})
