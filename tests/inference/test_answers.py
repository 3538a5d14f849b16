"""Effects, means, contrasts, subsets, validation and correlation, against plain refits and SciPy."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import stats

import suora

TABLE = pl.DataFrame(mixed_table(300)).with_columns(k=pl.format("k{}", pl.col("unit") % 4))
FORMULA = "y ~ log(x) * g + z + z^2 + h * g + k"
OPTIONS = [{}, {"vcov": "HC3"}, {"weights": "w"}, {"method": "huber"}, {"cluster": "unit"}]
pytestmark = pytest.mark.filterwarnings("ignore::suora.SuoraWarning")


def mean_fit(fit, table=TABLE, **changes):
    return fit.predict(table.with_columns(**changes))["fit"].mean()


@pytest.mark.parametrize("options", OPTIONS)
def test_effects_are_average_differences_of_predictions(options):
    fit = suora.fit(FORMULA, TABLE, **options)
    slopes = [(mean_fit(fit, **{n: TABLE[n] + 1e-4}) - mean_fit(fit, **{n: TABLE[n] - 1e-4})) / 2e-4 for n in "xz"]
    levels = [mean_fit(fit, g=pl.lit(level)) - mean_fit(fit, g=pl.lit("a")) for level in "bc"]
    assert_allclose(fit.effects(["x", "z", "g"])["estimate"], slopes + levels, rtol=1e-6)


@pytest.mark.parametrize("options", OPTIONS)
def test_an_effect_at_a_value_is_a_hypothesis(options):
    fit, columns = suora.fit(FORMULA, TABLE, **options), ["estimate", "std_error", "p_value", "conf_low"]
    assert_allclose(fit.effects("z", at={"z": 2})[columns], fit.hypothesis("z + 4*`z^2` = 0")[columns], rtol=1e-6)


def test_effects_of_a_stream_and_by_level(tmp_path):
    TABLE.write_parquet(tmp_path / "t.parquet", row_group_size=50)
    fit = suora.fit("y ~ x * g", pl.scan_parquet(tmp_path / "t.parquet"))
    slopes = [suora.fit("y ~ x", TABLE.filter(g=level)).slope for level in "abc"]
    assert_allclose(fit.effects("x", by="g")["estimate"], slopes, rtol=1e-7)


def test_means_weigh_all_other_levels_equally():
    fit = suora.fit(FORMULA, TABLE)
    grid = pl.DataFrame(product("abc", ["k0", "k1", "k2", "k3"]), ["g", "k"], orient="row")
    grid = grid.with_columns(x=TABLE["x"].mean(), z=TABLE["z"].mean())
    assert_allclose(fit.means("h")["estimate"], [mean_fit(fit, grid, h=pl.lit(level)) for level in "uv"])


def test_a_mean_of_an_empty_cell_is_withheld():
    fit = suora.fit("y ~ g * h", TABLE.filter((pl.col("g") != "b") | (pl.col("h") != "v")))
    with pytest.warns(suora.SuoraWarning, match="cannot be estimated"):
        assert fit.means("g")["estimate"].is_nan().to_list() == [False, True, False]


def test_tukey_and_dunnett():
    fit, samples = suora.fit("z ~ g", TABLE), [TABLE.filter(g=level)["z"].to_numpy() for level in "abc"]
    assert_allclose(fit.contrasts("g")["p_value"], stats.tukey_hsd(*samples).pvalue[np.triu_indices(3, 1)], rtol=1e-6)
    expected = stats.dunnett(*samples[1:], control=samples[0]).pvalue
    assert_allclose(fit.contrasts("g", against="a")["p_value"], expected, atol=2e-3)


def test_a_turning_point_by_the_delta_method():
    fit = suora.fit("y ~ z + z^2", TABLE)
    (_, b, c), found = fit.coef, fit.hypothesis("-z / (2 * `z^2`) = 0")
    gradient = np.array([0, -1 / (2 * c), b / (2 * c * c)])
    assert_allclose(
        found["estimate", "std_error"].row(0), [-b / (2 * c), (gradient @ fit.vcov @ gradient) ** 0.5], 1e-6
    )


def test_subsets_are_the_best_of_all_refits():
    terms = ["x", "z", "g", "h", "k", "w"]
    with pytest.warns(suora.SuoraWarning, match="too small"):
        found = suora.fit(f"y ~ {' + '.join(terms)}", TABLE).subsets()
    for size, row in enumerate(found.iter_rows(named=True), 1):
        best = min(
            (suora.fit(f"y ~ {' + '.join(own)}", TABLE) for own in combinations(terms, size)), key=lambda f: f.sse
        )
        assert (row["formula"], row["aic"]) == (best.formula, pytest.approx(best.aic))


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"method": "huber"}])
@pytest.mark.parametrize("response", ["y", "log(y)"])
def test_folds_equal_refits(response, options):
    formula, parts = f"{response} ~ x + g", []
    for fold in TABLE["k"].unique():
        parts.append(suora.fit(formula, TABLE.filter(pl.col("k") != fold), **options).predict(TABLE.filter(k=fold)))
    rows, found = pl.concat(parts), suora.fit(formula, TABLE, **options).validate(folds="k")
    missed = (rows["y"] - rows["fit"]).to_numpy()
    expected = [
        np.mean(missed**2) ** 0.5,
        np.abs(missed).mean(),
        rows["y"].is_between(rows["pred_low"], rows["pred_high"]).mean(),
    ]
    assert_allclose(found["rmse", "mae", "coverage"].row(0), expected, rtol=1e-7)


@pytest.mark.parametrize(("method", "peer"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
def test_correlations_take_the_complete_rows_of_each_pair(method, peer):
    table = TABLE["x", "z", "y"].with_columns(pl.when(pl.col("z") < 2.8).then("x"))
    for row in suora.correlate(table, method=method).iter_rows(named=True):
        assert_allclose([row["r"], row["p_value"]], peer(*table[row["x"], row["y"]].drop_nulls()), rtol=1e-8)


def test_a_partial_correlation_has_the_test_of_its_coefficient():
    assert_allclose(suora.correlate(TABLE, ["x", "y"], given="z")["p_value"], suora.fit("y ~ x + z", TABLE).p[1])


def test_type3_is_the_test_under_sum_contrasts():
    sums = TABLE.with_columns(s=(TABLE["h"] == "u") - 0.5, t=(TABLE["z"] > 2.4) - 0.5)
    assert_allclose(
        suora.fit("y ~ h * I(z > 2.4)", TABLE).anova("type3")["p_value"][:3], suora.fit("y ~ s * t", sums).p[1:]
    )


def test_lack_of_fit_is_the_test_against_a_mean_for_each_setting():
    line = suora.fit("y ~ unit", TABLE)
    compared = suora.compare(line, line.refit("y ~ C(unit)"))
    assert compared["test"][1] == "F(23, 275)"
    assert_allclose(line.anova("lack-of-fit")["p_value"][0], compared["p_value"][1])


def test_compared_models_are_named_by_the_options_in_which_they_differ():
    fit = suora.fit("y ~ x", TABLE, where="z > 1.1")
    names = suora.compare(fit, fit.refit(weights="w"), fit.refit(method="huber"))["model"]
    assert names.to_list() == ["y ~ x", "y ~ x, weights='w'", "y ~ x, method='huber'"]


def test_simultaneous_intervals_and_unseen_levels():
    fit, new = suora.fit("y ~ x + h", TABLE), {"x": [48, 52], "h": ["u", "v"]}
    found = fit.predict(new, simultaneous=True)
    assert_allclose(found["conf_high"] - found["fit"], found["se_fit"] * (3 * stats.f.ppf(0.95, 3, 297)) ** 0.5)
    assert_allclose(found["pred_high"], fit.predict(new, level=0.975)["pred_high"])
    with pytest.warns(suora.SuoraWarning, match="not fitted"):
        assert fit.predict(new | {"h": ["u", "other"]}, unseen="nan")["fit"].is_nan().to_list() == [False, True]
