"""The range of x that keeps the response within limits."""

import numpy as np
import pytest
from helpers import EXAMPLES
from scipy import optimize
from textbook import LINES, Case, assert_columns, band, each, standards

import suora


def test_a_shelf_life_is_where_the_one_sided_bound_meets_the_limit():
    fit = suora.fit("assay ~ month", EXAMPLES / "stability.csv")
    low, high, _ = fit.control(low=95, of="mean").row(0)
    assert low == -np.inf
    assert fit.predict(high, level=0.9)["conf_low"][0] == pytest.approx(95)


def crossing(case, end, limit, level=0.95):
    return optimize.brentq(lambda x: band(case, x, level)[end] - limit, -50, 50)


@each(LINES)
@pytest.mark.parametrize(("of", "ends"), [("observation", "pred"), ("mean", "conf")])
def test_two_limits_are_met_by_the_two_sided_band(case, of, ends):
    low, high = np.quantile(case.y, [0.3, 0.7])
    x = sorted([crossing(case, f"{ends}_low", low, 0.8), crossing(case, f"{ends}_high", high, 0.8)])
    assert_columns(case.fit.control(low, high, 0.8, of), {"x_low": x[0], "x_high": x[1], "extrapolated": [False]})


def test_one_limit_is_one_sided_and_an_end_beyond_the_data_is_flagged():
    case = LINES["rising"]
    with pytest.warns(suora.SuoraWarning):
        table = case.fit.control(high=60)
    assert_columns(table, {"x_low": -np.inf, "x_high": crossing(case, "pred_high", 60, 0.9), "extrapolated": [True]})


def test_the_limits_are_on_the_scale_of_the_column():
    case = Case("log(y) ~ x", "Intercept x", data=standards())
    expected = {"x_low": crossing(case, "pred_low", np.log(35)), "x_high": crossing(case, "pred_high", np.log(45))}
    assert_columns(case.fit.control(35, 45), expected)


def test_limits_narrower_than_the_band_leave_nothing():
    with pytest.warns(suora.SuoraWarning):
        assert LINES["rising"].fit.control(40, 40.1).height == 0
