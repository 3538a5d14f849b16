"""Which rows are fitted."""

import numpy as np
from helpers import mixed_table

import suora

DATA = mixed_table(80)


def test_where_skips_rows_whose_truth_is_unknown():
    data = DATA | {"z": np.where(np.arange(80) < 5, np.nan, DATA["z"])}
    fit = suora.fit("y ~ x", data, where="not z < 2 and g in ('a', 'c') or h == 'v'")
    assert fit.n == np.sum((data["z"] >= 2) & (data["g"] != "b") | (data["h"] == "v"))
