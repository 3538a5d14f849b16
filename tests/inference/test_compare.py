"""Comparing fits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from statsmodels.stats.anova import anova_lm

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()


def test_compare_finds_nesting_and_the_leave_one_out_error():
    frame = COMPLETE.head(40).assign(k=np.arange(40) % 4)
    table = suora.compare(*(suora.fit(formula, frame) for formula in ("y ~ k", "y ~ C(k)", "y ~ x")))
    assert table["p_value"][1] == pytest.approx(
        anova_lm(smf.ols("y ~ k", frame).fit(), smf.ols("y ~ C(k)", frame).fit())["Pr(>F)"][1]
    )
    assert np.isnan(table["p_value"][2])
    lines = [np.polyfit(np.delete(frame["x"], k), np.delete(frame["y"], k), 1) for k in range(40)]
    errors = [y - np.polyval(line, x) for line, x, y in zip(lines, frame["x"], frame["y"], strict=True)]
    assert table["loo_rmse"][2] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_compare_can_keep_to_common_rows():
    table = suora.compare(suora.fit("y ~ z", FRAME), suora.fit("y ~ z + x", FRAME), common_rows=True)
    assert table["n"].tolist() == [398, 398]
    assert table["p_value"][1] == pytest.approx(suora.fit("y ~ z + x", FRAME).p[2])
