"""Inference against statsmodels and SciPy, over every kind of source, and its coverage in simulation."""

import json
import pickle

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from helpers import mixed_table
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.anova import anova_lm

import suora

FRAME = pd.DataFrame(mixed_table(400))
FRAME.loc[[3, 399], "x"] = np.nan
COMPLETE = FRAME.dropna()
NEW = COMPLETE.head(5)


@pytest.fixture(
    params=["dict", "pandas", "polars", "lazy", "arrow", "reader", "csv", "csv stream", "parquet stream", "dask"]
)
def data(request, tmp_path, monkeypatch):
    frame = pl.from_pandas(FRAME)
    monkeypatch.setattr("suora.data.frames.BATCH_ROWS", 64)
    if "stream" in request.param:
        monkeypatch.setattr("suora.data.stream.KEEP_BELOW", 0)
    kind = request.param.split()[0]
    if kind in ("csv", "parquet"):
        for k, part in enumerate(frame.iter_slices(35)):
            getattr(part, f"write_{kind}")(tmp_path / f"part{k}.{kind}")
        return tmp_path / f"*.{kind}"
    return {
        "dict": lambda: frame.to_dict(as_series=False),
        "pandas": lambda: FRAME,
        "polars": lambda: frame,
        "lazy": frame.lazy,
        "arrow": frame.to_arrow,
        "reader": lambda: pa.RecordBatchReader.from_batches(frame.to_arrow().schema, frame.to_arrow().to_batches(50)),
        "dask": lambda: dask.dataframe.from_pandas(FRAME, npartitions=11),
    }[kind]()


def peer(formula="y ~ g + x + g:x + z", **options):
    return smf.wls(formula, COMPLETE, weights=COMPLETE["w"]).fit(use_t=True, **options)


def in_our_order(values, fit):
    return values.rename(lambda name: name.replace("[T.", "["))[list(fit.terms)]


def test_everything_agrees_with_statsmodels(data):
    fit, theirs = suora.fit("y ~ g * x + z", data, weights="1/z^2"), peer()
    assert (fit.n, fit.n_dropped) == (398, 2)
    for ours, other in ((fit.coef, theirs.params), (fit.se, theirs.bse), (fit.p, theirs.pvalues)):
        assert_allclose(ours, in_our_order(other, fit), rtol=1e-8)
    assert_allclose(
        [fit.r2, fit.adj_r2, fit.f, fit.loglik], [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.llf]
    )
    assert_allclose(fit.residuals[COMPLETE.index], theirs.resid, atol=1e-9)
    bands = theirs.get_prediction(NEW, weights=NEW["w"]).summary_frame()
    assert_allclose(fit.predict(NEW)[["fit", "se_fit", "conf_low", "conf_high", "pred_low", "pred_high"]], bands)
    marginal = anova_lm(theirs, typ=2)["F"][["g", "x", "z", "g:x"]]
    assert_allclose(np.array(fit.anova("marginal")["statistic"])[:-1], marginal)
    assert fit.hypothesis("g[b] = g[c]", "2*x + z = 0.5")["statistic"][0] == pytest.approx(
        theirs.f_test("g[T.b] = g[T.c], 2*x + z = 0.5").fvalue
    )
    assert [check.verdict for check in fit.check()].count("problem") == 0


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"vcov": "HC1"}, {"cov_type": "HC1"}),
        ({"vcov": "HC3"}, {"cov_type": "HC3"}),
        ({"vcov": "HAC", "lags": 4}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 4, "use_correction": True}}),
        ({"cluster": "unit"}, {"cov_type": "cluster", "cov_kwds": {"groups": COMPLETE["unit"]}}),
    ],
    ids=["HC1", "HC3", "HAC", "cluster"],
)
def test_robust_errors_agree_with_statsmodels(data, ours, theirs):
    fit, other = suora.fit("y ~ g * x + z", data, weights="w", **ours), peer(**theirs)
    assert_allclose([fit.se, fit.p], [in_our_order(other.bse, fit), in_our_order(other.pvalues, fit)], rtol=1e-7)
    assert_allclose([fit.f, fit.f_p], [other.fvalue, other.f_pvalue], rtol=1e-7)


def test_groups_agree_with_fits_of_their_own(data):
    fits = suora.fit("y ~ x + z", data, by=["g", "h"], weights="w", vcov="HC2")
    alone = [suora.fit("y ~ x + z", part, weights="w", vcov="HC2") for _, part in FRAME.groupby(["g", "h"])]
    assert_allclose(fits.coefficients()["std_error"], np.concatenate([one.se for one in alone]))
    for name in ("n_dropped", "f", "aic"):
        assert_allclose(fits.statistics()[name], [getattr(one, name) for one in alone])
    assert_allclose(fits["b", "v"].coef, alone[3].coef)


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"cluster": "h"}])
def test_many_levels_agree_with_their_dummies(options):
    data = mixed_table(900) | {"h": np.arange(900) % 40, "unit": np.arange(900) % 70}
    fit = suora.fit("y ~ x + C(unit) + g", data, weights="w", **options)
    dummies = np.column_stack(
        [data["x"], *(data["unit"] == k for k in range(1, 70)), data["g"] == "b", data["g"] == "c"]
    )
    plain = suora.fit(
        x=dummies,
        y=data["y"],
        weights=data["w"],
        **(options | ({"cluster": data["h"]} if "cluster" in options else {})),
    )
    assert_allclose([fit.coef, fit.se], [plain.coef, plain.se], rtol=1e-8)
    assert_allclose(fit.influence(dfbetas=True).to_numpy(), plain.influence(dfbetas=True).to_numpy(), atol=1e-9)


def test_newey_west_follows_the_dates_not_the_rows():
    frame = COMPLETE.assign(day=pd.date_range("2020-01-01", periods=398))
    ordered, shuffled = (suora.fit("y ~ day", own, vcov="HAC") for own in (frame, frame.sample(frac=1, random_state=0)))
    assert_allclose(shuffled.se, ordered.se)


def test_two_levels_give_the_pooled_t_test():
    fit, groups = suora.fit("y ~ h", FRAME), [FRAME["y"][FRAME["h"] == level] for level in "vu"]
    expected = stats.ttest_ind(*groups)
    assert_allclose([fit.t[1], fit.p[1]], [expected.statistic, expected.pvalue])
    assert_allclose(fit.coefficients().loc[1, ["conf_low", "conf_high"]].astype(float), expected.confidence_interval())


def test_intervals_cover_95_percent():
    random, covered = np.random.default_rng(0), []
    for _ in range(2000):
        x = random.uniform(0, 10, 8)
        fit = suora.fit(np.append(x, [0, 10]), 1 + 2 * np.append(x, [0, 10]) + random.normal(size=10))
        slope, row = fit.coefficients().row(1, named=True), fit.predict(7).row(0, named=True)
        pairs = ((slope, "conf", 2), (row, "conf", 15), (row, "pred", 15 + random.normal()))
        covered.append([own[f"{name}_low"] < truth < own[f"{name}_high"] for own, name, truth in pairs])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.015)


@pytest.mark.parametrize(
    ("response", "undo"),
    [
        ("log10(y)", lambda u: 10**u),
        ("1/y", lambda u: 1 / u),
        ("boxcox(y, 0.5)", lambda u: (1 + u / 2) ** 2),
        ("2 - y/10", lambda u: 20 - 10 * u),
    ],
)
def test_a_transformed_response_is_undone(response, undo):
    fit = suora.fit(f"{response} ~ x", FRAME)
    model, original = (
        fit.predict(NEW, scale=scale)[["pred_low", "fit", "pred_high"]].to_numpy() for scale in ("model", "original")
    )
    assert_allclose(original, np.sort(undo(model)))


def test_a_linear_change_of_the_response_keeps_the_likelihood():
    assert suora.fit("y/1000 + 1 ~ x", FRAME).aic == pytest.approx(suora.fit("y ~ x", FRAME).aic)


def test_a_response_that_cannot_be_undone_says_so():
    fit = suora.fit("y/z ~ x", FRAME)
    with pytest.warns(suora.SuoraWarning, match="cannot be undone"):
        fit.predict(50)
    assert np.isnan(fit.aic)


@pytest.mark.parametrize("options", [{}, {"cluster": "unit"}, {"method": "huber"}, {"weights": "1/z^2"}])
def test_saved_and_pickled_models_predict_the_same(data, options, tmp_path):
    fit = suora.fit("log(y) ~ scale(x) * g + z", data, **options)
    fit.save(tmp_path / "model.json")
    for copy in (suora.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.predict(NEW), fit.predict(NEW), check_exact=True)
        assert str(copy.summary(check=False)) == str(fit.summary(check=False))


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    path = tmp_path / "model.json"
    suora.fit("y ~ x", FRAME).save(path)
    text = path.read_text()
    newer = json.dumps(json.loads(text) | {"version": 99})
    for content, words in (
        (text[:200], "damaged"),
        (text.replace('"n": 398', '"n": 389'), "damaged"),
        (newer, "newer"),
        ("[]", "not a model"),
    ):
        path.write_text(content)
        with pytest.raises(suora.ModelError, match=words):
            suora.load(path)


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


def test_describe_agrees_with_pandas(data):
    ours = pd.DataFrame(
        {name: list(column) for name, column in dict(pl.DataFrame(suora.describe(data)).to_dict()).items()}
    )
    row = ours.set_index("variable").loc["x", ["n", "mean", "sd", "min", "q1", "median", "q3", "max"]]
    assert_allclose(row.astype(float), FRAME["x"].describe())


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
