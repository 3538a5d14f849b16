"""Limits of detection and quantification."""

import numpy as np
import pytest
from scipy import optimize, stats
from textbook import LINES, Case, assert_columns, band, each, standards

import suora

pytestmark = pytest.mark.filterwarnings("ignore:The .* rest on a model that fails a check")
RANDOM = np.random.default_rng(0)
X = np.repeat([1.0, 2, 4, 6, 8, 10], 3)
DATA = {"x": X, "y": (3 + 2 * X - 0.05 * X**2) * (1 + 0.02 * RANDOM.normal(size=18))}


def test_the_limit_of_quantification_has_a_third_as_its_uncertainty():
    fit = suora.fit("y ~ x", DATA)
    limit = fit.detection_limits()["quantification_limit"][0]
    row = fit.invert(fit.intercept + fit.slope * limit, interval="wald").row(0, named=True)
    assert row["conf_high"] - row["estimate"] == pytest.approx(limit / 3)


def limits(case, scatter, alpha=0.05, k=3):
    """`scatter` is the standard deviation of one reading at x."""
    slope = abs(case.coef[1])

    def u(x):
        return np.hypot(scatter(x), band(case, x)["se_fit"]) / slope

    decision = stats.t.isf(alpha, case.df) * u(0)
    return {
        "decision_limit": decision,
        "detection_limit": 2 * decision,
        "quantification_limit": optimize.brentq(lambda x: x - k * stats.t.isf(alpha / 2, case.df) * u(x), 0, 10),
        "ich_lod": 3.3 * scatter(0) / slope,
        "ich_loq": 10 * scatter(0) / slope,
    }


@each(LINES)
@pytest.mark.parametrize("options", [{}, {"alpha": 0.01, "k": 2}])
@pytest.mark.parametrize("blank_sd", [None, 0.07])
def test_each_limit_follows_its_formula(case, options, blank_sd):
    expected = limits(case, lambda _: blank_sd or case.sigma, **options)
    assert_columns(case.fit.detection_limits(blank_sd=blank_sd, **options), expected)


def test_under_weights_the_blank_is_the_least_that_the_scatter_can_be():
    case = Case("y ~ x", "Intercept x", {"weights": "inverse"}, standards())
    fit = case.fit.refit(weights="1/x")
    assert_columns(fit.detection_limits(blank_sd=0.02), limits(case, lambda x: max(0.02, case.sigma * np.sqrt(x))))
    with pytest.raises(suora.ModelError, match="blank_sd"):
        fit.detection_limits()
