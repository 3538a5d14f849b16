"""Worked solutions."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from scipy import stats
from textbook import CLASSICAL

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


@pytest.mark.parametrize("name", ["line", "several"])
def test_the_results_are_the_textbooks(name):
    case, options = CLASSICAL[name], {"level": 0.9, "alternative": "less", "null": {"x": 0.25}}
    at = {"x": np.array([5]), "z": np.array([2]), "g": np.array(["b"])}
    text = str(case.fit.explain(at=at, digits=8, table=True, **options))
    shown = np.array(re.findall(r"-?\d+\.\d+", text.replace("−", "-")), float)
    table, predicted = case.coefficients(**options), case.predictions(at, 0.9)
    results = [case.sigma, case.statistics["r2"], stats.t.isf(0.05, case.df), table["estimate"][1]]
    results += [predicted[column][0] for column in ("fit", "conf_low", "conf_high", "pred_low", "pred_high")]
    assert [value for value in results if not np.isclose(shown, value, 1e-6).any()] == []
    rounded = [table[column][1] for column in ("statistic", "conf_low", "conf_high")]
    assert [value for value in rounded if not np.isclose(shown, value, 2e-3).any()] == []
    assert round(stats.t.isf(0.05, 50), 3) in shown
    assert {round(table["p_value"][1], places) for places in (2, 3, 4)} & set(shown)
