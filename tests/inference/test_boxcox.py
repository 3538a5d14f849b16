"""The power of the response that fits best."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from textbook import CLASSICAL, each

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


@each({name: CLASSICAL[name] for name in ("weighted", "origin", "aliased", "gaps and zero weights")})
def test_the_profile_written_out(case):
    def loglik(power):
        scaled = np.sqrt(case.w) * (case.y**power - 1) / power
        return -case.n / 2 * np.log(np.linalg.lstsq(case.X, scaled)[1][0]) + (power - 1) * np.log(case.y).sum()

    row = case.fit.boxcox(level=0.8).row(0, named=True)
    best = optimize.minimize_scalar(lambda power: -loglik(power), bounds=(-10, 10), options={"xatol": 1e-8})
    assert row["conf_low"] < row["estimate"] == pytest.approx(best.x, abs=1e-5)
    drops = [-best.fun - loglik(row[end]) for end in ("conf_low", "conf_high")]
    assert_allclose(drops, stats.chi2.ppf(0.8, 1) / 2, rtol=1e-5)
    assert row["conf_high"] > best.x
