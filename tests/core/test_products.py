"""Matrix products in panels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from suora.core import products


@pytest.mark.parametrize("rows", [2048, 5001, 40_001])
@pytest.mark.parametrize("has_small_kernels", [False, True])
@pytest.mark.parametrize("count", [6, 12])
def test_products_in_panels_are_the_plain_ones(monkeypatch, count, rows, has_small_kernels):
    monkeypatch.setattr(products, "has_small_kernels", lambda: has_small_kernels)
    z = np.random.default_rng(0).normal(size=(count, rows + 8))[:, :rows]
    assert_allclose(products.cross(z), z @ z.T, atol=1e-10)
    assert_allclose(products.applied(z[:4, :count], z), z[:4, :count] @ z, atol=1e-12)
