"""One fit for each group."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.stats.anova import anova_lm
from textbook import ERRORS, LINES, Case, assert_columns, sample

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
    assert dict(zip(fits, fits._estimate.is_exact, strict=True)) == {g: g in ("perfect", "flat") for g in parts}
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


PARTS = {
    key: sample(400, k) | {"key": np.full(400, key), "unit": np.arange(400) % 200 + 200 * k}
    for k, key in enumerate("pqr")
}
PARTS["q"]["y"] += 0.05 * PARTS["q"]["x"]
WHOLE = {name: np.column_stack([part[name] for part in PARTS.values()]).ravel() for name in PARTS["p"]}
MODELS = {name: ("y ~ x + z", "Intercept x z", own | {"weights": "w"}) for name, own in ERRORS.items()}
MODELS |= {
    "classical": ("y ~ x + g", "Intercept x g[b] g[c]", {}),
    "logged": ("log(y) ~ x + gappy", "Intercept x gappy", {"weights": "w"}),
    "origin": ("y ~ x + z - 1", "x z", {}),
}


@pytest.fixture(scope="module", params=MODELS)
def grouped(request):
    """The fits of interleaved groups, and the textbook's of each group alone."""
    formula, terms, options = MODELS[request.param]
    return suora.fit(formula, WHOLE, by="key", **options), [
        Case(formula, terms, options, part) for part in PARTS.values()
    ]


def stacked(tables):
    return {name: np.hstack([table[name] for table in tables]) for name in tables[0]}


def test_the_tables_hold_each_groups_own_numbers(grouped):
    fits, cases = grouped
    options = {"level": 0.8, "alternative": "less", "null": {"x": 0.25}}
    assert (len(fits), list(fits), list(fits.terms)) == (3, list(PARTS), cases[0].terms)
    expected = stacked([case.coefficients(**options) for case in cases])
    assert_columns(fits.coefficients(**options), expected | {"key": np.repeat(list(PARTS), cases[0].p)})
    assert_columns(fits.statistics(), stacked([case.statistics for case in cases]) | {"key": list(PARTS)})
    assert_columns(fits["q"].coefficients(), cases[1].coefficients())


@pytest.mark.filterwarnings("ignore:.*HC:suora.SuoraWarning")
def test_each_row_is_predicted_by_its_own_group(grouped):
    fits, cases = grouped
    row = {"x": np.array([5]), "z": np.array([2]), "gappy": np.array([2]), "g": np.array(["b"])}
    table = fits.predict(stacked([row] * 3) | {"key": list("rqp")}, level=0.8, scale="model", weights=4)
    assert_columns(table, stacked([case.predictions(row, 0.8, 4) for case in cases[::-1]]))


def test_equal_slopes_are_tested_by_wald(grouped):
    fits, cases = grouped
    first, df_resid = int(cases[0].intercept), sum(case.df_resid for case in cases)
    pooled = sum(case.sse for case in cases) / df_resid
    blocks = [case.vcov * (pooled / case.sigma**2 if case.errors == "classical" else 1) for case in cases]
    contrast = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(cases[0].p)[first:])
    gap, df = contrast @ np.hstack([case.coef for case in cases]), len(contrast)
    f = gap @ np.linalg.solve(contrast @ linalg.block_diag(*blocks) @ contrast.T, gap) / df
    if cases[0].errors == "cluster":
        assert fits.test_slopes()["statistic"].item() == pytest.approx(f, rel=0.02)
    else:
        expected = {"statistic": f, "df": df, "df_resid": df_resid, "p_value": stats.f.sf(f, df, df_resid)}
        assert_columns(fits.test_slopes(), expected)


def test_the_options_of_invert_reach_each_group():
    data = stacked([case.data | {"key": [name] * 18} for name, case in LINES.items()])
    options = {"level": 0.8, "replicates": 2, "interval": "wald", "factor": 10}
    table = suora.fit("y ~ x", data, by="key").invert({"key": ["rising", "falling"], "y": [40, 20]}, **options)
    alone = pl.concat([LINES["falling"].fit.invert(20, **options), LINES["rising"].fit.invert(40, **options)])
    assert_columns(table.sort("key"), alone.to_dict(as_series=False))


def test_a_groups_fit_can_be_refitted_and_an_absent_one_is_a_key_error():
    fits = suora.fit("y ~ x", WHOLE, by="key", where="x > 1")
    part = {name: values[PARTS["q"]["x"] > 1] for name, values in PARTS["q"].items()}
    assert_allclose(fits["q"].refit("y ~ z").coef, np.polyfit(part["z"], part["y"], 1)[::-1])
    with pytest.raises(KeyError):
        fits["s"]


@pytest.mark.parametrize("method", ["huber", "theil-sen"])
def test_a_group_that_a_method_cannot_fit_stops_no_other(method):
    data = {name: np.append(values, values[:2]) for name, values in PARTS["p"].items()}
    table = suora.fit("y ~ x", data | {"key": ["p"] * 400 + ["q"] * 2, "x": np.arange(402)}, by="key", method=method)
    alone, table = suora.fit(np.arange(400), PARTS["p"]["y"], method=method), table.statistics()
    assert_columns(table, {"sigma": [alone.sigma, np.nan]})
    assert table["note"].is_null().to_list() == [True, False]


def test_slopes_cannot_be_compared_if_only_one_group_was_fitted():
    fits = suora.fit("y ~ x", {"g": list("abbbb"), "x": [1, 1, 2, 3, 4], "y": [4, 1, 2, 3, 5]}, by="g")
    with pytest.raises(suora.ModelError, match="two groups"):
        fits.test_slopes()


@pytest.mark.parametrize(
    "keys", [pl.Series([0, 1]), pl.Series(["East", "east"]), pl.Series(["b", None], dtype=pl.Enum(["a", "b"]))]
)
def test_each_kind_of_key_picks_its_own_rows(keys):
    x, y = PARTS["p"]["x"], PARTS["p"]["y"]
    fits = suora.fit("y ~ x", {"key": keys.gather(np.arange(400) % 2), "x": x, "y": y}, by="key")
    assert list(fits) == keys.to_list()
    assert_allclose(fits.coefficients()["estimate"], np.hstack([np.polyfit(x[k::2], y[k::2], 1)[::-1] for k in (0, 1)]))
    assert_allclose(fits[keys[0]].refit("x ~ y").coef, np.polyfit(y[::2], x[::2], 1)[::-1])


def test_levels_count_towards_the_limit_on_groups():
    rows = np.arange(12_000)
    with pytest.raises(suora.ModelError, match="too many"):
        suora.fit("y ~ C(level)", {"key": rows, "level": rows % 100, "y": np.sin(rows)}, by="key")


@pytest.mark.parametrize("options", [{"cluster": "unit"}, {"method": "quantile"}, {"vcov": "HAC", "lags": 2}], ids=str)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 1"])
def test_groups_taken_in_turn_have_their_own_errors(formula, options):
    fits = suora.fit(formula, mixed_table(603), by="g", **options)
    assert fits.coefficients()["std_error"].to_list() == pytest.approx([se for key in fits for se in fits[key].se])
