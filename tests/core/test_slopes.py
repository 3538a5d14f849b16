"""Order statistics of pairwise slopes against sorting them all."""

import numpy as np
import pytest
from helpers import all_slopes, points
from numpy.testing import assert_allclose

from suora.core.slopes import Slopes


@pytest.mark.parametrize("decimals", [None, 1, 0])
@pytest.mark.parametrize("n", [7, 300, 2500])
def test_any_order_statistic_of_the_slopes_is_found(n, decimals):
    x, y = points(n, n, decimals)
    every = all_slopes(x, y)
    every = np.sort(every[np.isfinite(every)])
    ranks = [0, len(every) - 1, *np.random.default_rng(0).integers(len(every), size=5).tolist()]
    assert_allclose(Slopes(x, y).select(ranks), every[ranks], rtol=1e-11, atol=1e-13)
