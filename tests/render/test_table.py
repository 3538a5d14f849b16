"""Fits side by side, as in a paper."""

import pandas as pd
import pytest
from helpers import mixed_table
from textbook import CLASSICAL, SEVERAL, Case

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


def flowing(document):
    return " ".join(str(document).split())


def test_a_papers_table():
    small, large = suora.fit("y ~ x", DATA), suora.fit("y ~ x + g", DATA, vcov="HC1")
    text = flowing(suora.table(small, large, names=["A", "B"], labels={"x": "Dose"}, hide="g", digits=2))
    assert f"Dose {small.slope:.2f}*** {large.coef[1]:.2f}***" in text
    assert "g no yes" in text and "g[b]" not in text and "B: Standard errors: HC1" in text


@pytest.mark.parametrize(
    ("options", "cuts", "digits"),
    [({}, (0.05, 0.01, 0.001), 3), ({"stars": False, "digits": 5}, (), 5), ({"stars": [0.5, 1e-9]}, (0.5, 1e-9), 3)],
)
def test_every_number_and_star(options, cuts, digits):
    cases = [CLASSICAL["several"], Case("y ~ x + z + g", SEVERAL, {"vcov": "HC3", "weights": "w"})]
    text, tables = (
        flowing(suora.table(*(case.fit for case in cases), **options)),
        [case.coefficients() for case in cases],
    )
    for j, term in enumerate(cases[0].terms):
        estimates = [
            f"{own['estimate'][j]:.{digits}f}" + "*" * sum(own["p_value"][j] < cut for cut in cuts) for own in tables
        ]
        assert " ".join([term, *estimates, *(f"({own['std_error'][j]:.{digits}f})" for own in tables)]) in text
    assert "Observations 60 60" in text
    for name in ("r2", "adj_r2"):
        assert " ".join(["R²", *(f"{case.statistics[name]:.{digits}f}" for case in cases)]) in text
