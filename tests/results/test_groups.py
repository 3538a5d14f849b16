"""One fit for each group."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from numpy.testing import assert_allclose
from statsmodels.stats.anova import anova_lm

import suora

FRAME = pl.DataFrame(mixed_table(30_000))


def test_only_the_groups_that_need_it_are_solved_exactly():
    x = np.arange(20.0)
    e = np.random.default_rng(0).normal(size=20)
    parts = {
        "plain": (x, x + e),
        "far": (x + 1e9, x + e),
        "tight": (x, x + 1e-3 * e),
        "perfect": (x, x + 1e-10 * e),
        "flat": (x, 0 * x + 0.1),
    }
    data = pl.concat(pl.DataFrame({"g": g, "x": u, "y": v}) for g, (u, v) in parts.items())
    fits = suora.fit("y ~ x", data, by="g")
    assert dict(zip(fits, fits._model.solution.exact, strict=True)) == {g: g in ("perfect", "flat") for g in parts}
    assert_allclose(
        fits.coefficients()["std_error"], np.concatenate([suora.fit(*parts[g]).se for g in fits]), rtol=1e-9
    )


def test_groups_that_cannot_be_fitted_say_why():
    data = {
        "g": ["a", None, None, None, "b", "b", "b", "c"],
        "x": [1, 1, 2, 4, 5, 5, 5, None],
        "y": [1, 2, 3, 9, 4, 5, 6, 7],
    }
    table = suora.fit("y ~ x", data, by="g").statistics()
    assert table["g"].to_list() == ["a", "b", "c", None]
    assert table["note"].to_list() == ["fewer rows than terms", "no predictor varies", "fewer rows than terms", None]
    assert table["r2"].is_nan().to_list() == [True, True, True, False]


def test_keys_from_a_file_are_numbers_unless_that_would_merge_them(tmp_path):
    (tmp_path / "data.csv").write_text(
        "k,id,x,y\n" + "".join(f"{k},{i},{x},{x * x}\n" for k, i in ((10, "07"), (9, "7")) for x in range(4))
    )
    assert list(suora.fit("y ~ x", tmp_path / "data.csv", by="k")) == [9, 10]
    assert list(suora.fit("y ~ x", tmp_path / "data.csv", by="id")) == ["07", "7"]
    fits = suora.fit("y ~ x", tmp_path / "data.csv", by=["k", "id"])
    assert fits[9, "7"].n == 4 and fits.predict({"k": [10], "id": ["07"], "x": [1]})["fit"][0] == pytest.approx(2)


def test_groups_predict_invert_and_test_their_slopes():
    frame = FRAME.head(600).to_pandas()
    fits = suora.fit("y ~ x + h", frame, by="g")
    new = frame[frame["g"] == "b"].head(4)
    pd.testing.assert_frame_equal(fits.predict(new), fits["b"].predict(new))
    expected = anova_lm(*(smf.ols(formula, frame).fit() for formula in ("y ~ g + x + h", "y ~ g * (x + h)")))
    assert fits.test_slopes()["statistic"][0] == pytest.approx(expected["F"][1])
    lines = suora.fit("y ~ x", frame, by="g")
    assert lines.invert({"g": ["c"], "y": [26]})["estimate"][0] == pytest.approx(lines["c"].invert(26)["estimate"][0])


@pytest.mark.filterwarnings("ignore::suora.SuoraWarning")
def test_an_unfitted_group_predicts_nothing_and_stops_no_other():
    fits = suora.fit("y ~ x", {"g": list("aaabbbb"), "x": [1, 1, 1, 1, 2, 3, 4], "y": [4, 5, 6, 1, 2, 3, 5]}, by="g")
    assert np.isnan(fits.predict({"g": ["a"], "x": [1]})["fit"][0])
    assert_allclose(fits.invert({"g": ["a", "b"], "y": [3, 3]})["estimate"], [np.nan, 35 / 13])
