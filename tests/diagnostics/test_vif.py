"""Variance inflation against Fox and Monette's determinants."""

import numpy as np
import pytest
from textbook import CLASSICAL, assert_columns

import suora


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("several", {"x": [0], "z": [1], "g": [2, 3]}),
        ("weighted", {"x": [0], "g": [1, 2], "z": [3], "x:g": [4, 5]}),
        ("aliased", {"x": [0], "twice": [], "z": [1], "g": [2, 3], "z:g": [4, 5]}),
    ],
)
def test_generalised_vif(name, columns):
    case = CLASSICAL[name]
    cov = np.cov(case.x[:, 1:].T, aweights=case.w)

    def inflation(own):
        others = np.delete(np.delete(cov, own, 0), own, 1)
        return np.linalg.det(cov[np.ix_(own, own)]) * np.linalg.det(others) / np.linalg.det(cov)

    expected = [inflation(own) if own else np.inf for own in columns.values()]
    assert_columns(case.fit.vif(), {"term": list(columns), "vif": expected})


def test_it_needs_an_intercept():
    with pytest.raises(suora.ModelError, match="intercept"):
        CLASSICAL["origin"].fit.vif()
