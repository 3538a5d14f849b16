"""Terms that other terms determine."""

import numpy as np
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose

import suora


def test_single_precision_sums_are_aliased():
    a, b = np.random.default_rng(0).normal(size=(2, 50)).astype(np.float32)
    with pytest.warns(suora.SuoraWarning, match='"total" is determined by "a" and "b"'):
        suora.fit("y ~ a + b + total", {"a": a, "b": b, "total": a + b, "y": a * b})


def test_a_nested_category_is_aliased_and_still_predicts():
    data = mixed_table(3000)
    data["region"] = np.where(data["unit"] < 10, "north", "south")
    with pytest.warns(suora.SuoraWarning, match="unit"):
        fit = suora.fit("y ~ x * region + C(unit)", data)
    plain = suora.fit("y ~ x + x:region + C(unit)", data)
    assert fit.df_resid == plain.df_resid
    assert_allclose(fit.predict(data)["se_fit"], plain.predict(data)["se_fit"], rtol=1e-8)
