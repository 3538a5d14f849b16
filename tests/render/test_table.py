"""Fits side by side, as in a paper."""

import pandas as pd
from helpers import mixed_table

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


def flowing(document):
    return " ".join(str(document).split())


def test_a_papers_table():
    small, large = suora.fit("y ~ x", DATA), suora.fit("y ~ x + g", DATA, vcov="HC1")
    text = flowing(suora.table(small, large, names=["A", "B"], labels={"x": "Dose"}, hide="g", digits=2))
    assert f"Dose {small.slope:.2f}*** {large.coef[1]:.2f}***" in text
    assert "g no yes" in text and "g[b]" not in text and "B: Standard errors: HC1" in text
