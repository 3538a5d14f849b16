"""The power of the response that fits best."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import suora

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("n", [25, 30_000])
def test_boxcox_maximises_the_likelihood(n):
    x = RANDOM.uniform(1, 10, n)
    data = {"x": x, "y": (2 + x + 0.4 * RANDOM.normal(size=n)) ** 2}
    row = suora.fit("y ~ x", data).boxcox().row(0, named=True)

    def loglik(power):
        return suora.fit(f"boxcox(y, {float(power)!r}) ~ x", data).loglik

    best = optimize.minimize_scalar(lambda power: -loglik(power), bounds=(-2, 2), options={"xatol": 1e-8})
    assert (row["estimate"], row["power"]) == (pytest.approx(best.x, abs=1e-5), 0.5)
    assert_allclose(
        [-best.fun - loglik(row[end]) for end in ("conf_low", "conf_high")], stats.chi2.ppf(0.95, 1) / 2, rtol=1e-5
    )
