"""Errors that allow for unequal variance, serial correlation and clusters."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose
from textbook import LARGE, ROBUST, SMALL, Case

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"cluster": "h"}])
def test_many_levels_agree_with_their_dummies(options):
    data = mixed_table(900) | {"h": np.arange(900) % 40, "unit": np.arange(900) % 70}
    fit = suora.fit("y ~ x + C(unit) + g", data, weights="w", **options)
    dummies = np.column_stack(
        [data["x"], *(data["unit"] == k for k in range(1, 70)), data["g"] == "b", data["g"] == "c"]
    )
    plain = suora.fit(
        x=dummies,
        y=data["y"],
        weights=data["w"],
        **(options | ({"cluster": data["h"]} if "cluster" in options else {})),
    )
    assert_allclose([fit.coef, fit.se], [plain.coef, plain.se], rtol=1e-8)
    assert_allclose(fit.influence(dfbetas=True).to_numpy(), plain.influence(dfbetas=True).to_numpy(), atol=1e-9)


def test_newey_west_follows_the_dates_not_the_rows():
    frame = COMPLETE.assign(day=pd.date_range("2020-01-01", periods=398))
    ordered, shuffled = (
        suora.fit("y ~ day", own, vcov="HAC", lags=5) for own in (frame, frame.sample(frac=1, random_state=0))
    )
    assert_allclose(shuffled.se, ordered.se)


def test_clusters_may_be_given_as_values():
    case = ROBUST["cluster"]
    assert_allclose(suora.fit(case.formula, LARGE, weights="w", cluster=LARGE["unit"].astype(str)).se, case.se)


def test_no_lags_leave_hc1():
    expected = Case("y ~ x", "Intercept x", {"vcov": "HC1"}).se
    assert_allclose(suora.fit("y ~ x", SMALL, vcov="HAC", lags=0).se, expected)


@pytest.mark.parametrize("kind", ["HC2", "HC3"])
def test_a_row_with_leverage_1_adds_nothing(kind):
    rest = Case("y ~ x", "Intercept x", {"vcov": kind}, {name: values[1:] for name, values in SMALL.items()})
    with pytest.warns(suora.SuoraWarning):
        fit = suora.fit("y ~ x + alone", SMALL | {"alone": np.arange(60) == 0}, vcov=kind)
    assert_allclose(fit.se[:2], rest.se)


def test_rows_with_leverage_1_are_counted_in_every_block():
    rows = np.arange(200_000)
    data = {"first": rows == 0, "last": rows == rows[-1], "y": np.sin(rows)}
    with pytest.warns(suora.SuoraWarning, match="first.* and .*last.* each rest on one row"):
        suora.fit("y ~ first + last", data, vcov="HC3")
