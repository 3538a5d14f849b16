"""Linear constraints as text against the same as a matrix."""

import numpy as np
import pytest
from scipy import stats
from textbook import CLASSICAL, ROBUST, assert_columns, each

import suora

SEVERAL = CLASSICAL["several"]


def expected(case, rows, null, level=0.95):
    rows = np.array([[row.get(term, 0) for term in case.live] for row in rows])
    f, p = case.wald(rows @ case.solver, null)
    found = {"statistic": f, "df": len(rows), "df_resid": case.df, "p_value": p}
    if len(rows) > 1:
        return found
    estimate, se = rows[0] @ case.coef, np.sqrt(rows[0] @ case.vcov @ rows[0])
    low, high = stats.t.interval(level, case.df, estimate, se)
    return found | {"estimate": estimate, "std_error": se, "conf_low": low, "conf_high": high}


@pytest.mark.parametrize(
    ("text", "row", "null"),
    [
        ("x", {"x": 1}, 0),
        ("x == 0.2", {"x": 1}, 0.2),
        ("z = -0.5", {"z": 1}, -0.5),
        ("-z = x", {"z": -1, "x": -1}, 0),
        ("-(x - z) = -1", {"x": -1, "z": 1}, -1),
        ("g[b] = g[c] + 1", {"g[b]": 1, "g[c]": -1}, 1),
        ("Intercept + 9*x - z*2 = 13", {"Intercept": 1, "x": 9, "z": -2}, 13),
        ("(`g[b]` + g[c])/4 = 2*(x + 0.1)", {"g[b]": 0.25, "g[c]": 0.25, "x": -2}, 0.2),
    ],
)
def test_each_way_to_write_a_constraint(text, row, null):
    assert_columns(SEVERAL.fit.hypothesis(text), expected(SEVERAL, [row], null))


@pytest.mark.parametrize("texts", [["x = g[b] = g[c]"], ["x = g[b]", "x = g[c]", "g[b] = g[c]"]])
def test_chained_and_redundant_constraints(texts):
    assert_columns(SEVERAL.fit.hypothesis(*texts), expected(SEVERAL, [{"x": 1, "g[b]": -1}, {"x": 1, "g[c]": -1}], 0))


@each(CLASSICAL | ROBUST)
def test_each_model(case):
    first, last = case.live[0], case.live[-1]
    one = case.fit.hypothesis(f"{first} - 2*{last} = 1", level=0.8)
    assert_columns(one, expected(case, [{first: 1, last: -2}], 1, 0.8))
    both = case.fit.hypothesis(f"{first} = 11", f"{last} = 0.1")
    assert_columns(both, expected(case, [{first: 1}, {last: 1}], [11, 0.1]))


@pytest.mark.parametrize("texts", [["x / 0 = 0"], ["1 = 1"], ["x = 1", "x = 2"], ["twice = 0"], []])
def test_what_cannot_be_tested_is_refused(texts):
    with pytest.raises(suora.SuoraError):
        CLASSICAL["aliased"].fit.hypothesis(*texts)
