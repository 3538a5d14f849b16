"""Worked solutions."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table

import suora

DATA = mixed_table(120) | {"day": pd.date_range("2020-01-01", periods=120, freq="5D")}


@pytest.mark.parametrize("formula", ["y ~ x", "log(y) ~ log(x)"])
def test_each_step_of_the_worked_solution_computes(formula):
    worked = suora.fit(formula, DATA).explain(at=52, digits=9, null={formula[-6:].strip(" y~"): -1})
    steps = [part.text.split(" = ")[-2:] for part in worked.parts if type(part).__name__ == "Math"]
    spelling = str.maketrans({"−": "-", "·": "*", "²": "**2", "√": "sqrt", ",": ""})
    steps = [step for step in steps if len(step) == 2]
    sums = [
        (left.translate(spelling), right)
        for left, right in steps
        if re.fullmatch(r"(?:[-−\d.,()√·²/+ ]|(?<=\d)e)+", left)
    ]
    assert len(sums) >= 19
    for left, right in sums:
        assert eval(left, {"sqrt": np.sqrt}) == pytest.approx(float(right.replace(",", "")), rel=1e-6)


def test_several_predictors_get_the_matrix_form():
    worked = suora.fit("y ~ x + g", DATA, weights="w").explain(at={"x": 50, "g": "b", "w": 1})
    assert "b = (XᵀWX)⁻¹ XᵀWy" in str(worked)
    latex = worked.to_latex()
    assert latex.isascii() and latex.count("{") == latex.count("}")
