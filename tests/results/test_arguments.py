"""The arguments of fit."""

import numpy as np
import pytest

import suora


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"x": [1, 2, 3], "y": [1, 2]}, suora.DataError, "equally long"),
        ({"x": [], "y": []}, suora.ModelError, "0 rows"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "weights": [1, -1, 1]}, suora.DataError, "row 1"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "weights": [1, 1, 1, 1]}, suora.DataError, "4 weights"),
        ({"x": [1, 2, np.inf], "y": [1, 2, 4]}, suora.DataError, '"x" is infinite on row 2'),
        ({"x": [1, 2, "<3", 4], "y": [1, 2, 4, 5]}, suora.DataError, "na="),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "exclude": [3]}, suora.DataError, "0 to 2"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "q": 0.3}, suora.ModelError, "quantile"),
        ({"x": [1, 2, 3], "y": [1, 2, 4], "wieghts": 1}, suora.SuoraError, '"weights"'),
    ],
)
def test_bad_input_is_refused_clearly(arguments, error, words):
    with pytest.raises(error, match=words):
        suora.fit(**arguments)
