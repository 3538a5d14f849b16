"""A fit notices when its rows are no longer those it was made from."""

import numpy as np
import pytest

import suora


@pytest.mark.parametrize("change", [0.01, np.nan])
@pytest.mark.parametrize("column", [0, 1])
def test_changed_rows_are_noticed(column, change):
    data = np.random.default_rng(0).normal(size=(2, 100_000))
    data[1] += data[0]
    fit = suora.fit(*data)
    data[column, 500] += change
    with pytest.raises(suora.DataError, match="changed"):
        fit.influence()
