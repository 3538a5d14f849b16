"""What must not change the answer."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora
from suora.data.memory import MemorySource


@pytest.mark.parametrize("rows", [1, 7, 100])
@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"vcov": "HAC", "lags": 9}, {"cluster": "unit"}])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ center(x) * g + h", "y ~ poly(x, 4) + g"])
def test_block_size_changes_nothing(monkeypatch, formula, options, rows):
    data = mixed_table(150)
    data["x"][[0, 77]] = np.nan
    whole = suora.fit(formula, data, weights="w", **options)
    pieces = MemorySource.pieces
    monkeypatch.setattr("suora.estimators.summarising.FEW_VALUES", 0)
    monkeypatch.setattr(MemorySource, "pieces", lambda source, _=0: pieces(source, rows))
    cut = suora.fit(formula, data, weights="w", **options)
    assert_allclose([cut.coef, cut.se], [whole.coef, whole.se], rtol=1e-8)
    assert_allclose(cut.residuals, whole.residuals, atol=1e-8)


def test_row_order_and_units_change_nothing():
    data = mixed_table(300)
    order = np.random.default_rng(1).permutation(300)
    moved = {name: values[order] for name, values in data.items()}
    moved |= {"x": moved["x"] * 1e-40, "y": moved["y"] * 1e25, "w": moved["w"] * 1e9}
    first, second = (suora.fit("y ~ x * g + z", own, weights="w") for own in (data, moved))
    assert_allclose([*second.t, second.r2], [*first.t, first.r2], rtol=1e-11)
