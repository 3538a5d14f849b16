"""The levels of categories."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from textbook import SMALL

import suora


def test_levels_follow_their_declared_or_numeric_order():
    y = np.arange(6.0) ** 2
    declared = ["low", "mid", "high"]
    for frame in (
        pd.DataFrame({"g": pd.Categorical(declared * 2, [*declared, "unused"]), "y": y}),
        pl.DataFrame({"g": pl.Series(declared * 2, dtype=pl.Enum(declared)), "y": y}),
    ):
        assert suora.fit("y ~ g", frame).terms[1:] == ("g[mid]", "g[high]")
    assert suora.fit("y ~ C(g)", {"g": ["10", "9", "100"] * 2, "y": y}).terms[1:] == ("g[10]", "g[100]")
    assert suora.fit("y ~ flag", {"flag": [True, False] * 3, "y": y}).terms[1] == "flag[true]"


def test_an_id_is_named_as_the_cause():
    with pytest.raises(suora.ModelError, match='"id" is a category'):
        suora.fit("y ~ id", {"id": [f"k{k}" for k in range(5000)], "y": np.arange(5000.0)})


def test_intervals_are_levels():
    frame = pd.DataFrame({"b": pd.cut(np.arange(6), 2), "y": [1, 3, 2, 5, 4, 7]})
    assert suora.fit("y ~ b", frame).slope == pytest.approx(10 / 3)


@pytest.mark.parametrize(
    ("term", "name", "levels"), [("C(g, ref='b')", "g", "bac"), ("C(x, ref=4)", "x", [4, 1, 2, 7, 11])]
)
def test_levels_are_differences_from_the_chosen_baseline(term, name, levels):
    first, *others = (SMALL["y"][SMALL[name] == level].mean() for level in levels)
    assert suora.fit(f"y ~ {term}", SMALL).coef == pytest.approx([first, *(np.array(others) - first)])
